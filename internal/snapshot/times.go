package snapshot

import (
	"fmt"
	"math"
	"time"

	"statemig/internal/javaio"
)

// Java's dates and times decode to ISO 8601 text. Each has a first field whose lowest value means null.
//
//	Date, SqlDate, SqlTime = i64 millis
//	SqlTimestamp           = i64 millis, i32 nanos of the second
//	Instant                = i64 seconds, i32 nanos
//	LocalDate              = i32 year, u8 month, u8 day
//	LocalTime              = u8 hour, u8 minute, u8 second, i32 nanos
//	LocalDateTime          = LocalDate, LocalTime
type timeLayout struct {
	size   int
	format string
	// read also gives the value's hashCode in Java.
	read   func(d *javaio.Decoder) (t time.Time, hash int32, null bool)
	append func(out []byte, t time.Time) []byte
}

var (
	millisLayout = timeLayout{
		size: 8, format: time.RFC3339Nano,
		read: func(d *javaio.Decoder) (time.Time, int32, bool) {
			millis := d.I64()
			return time.UnixMilli(millis), hashLong(millis), millis == math.MinInt64
		},
		append: func(out []byte, t time.Time) []byte { return javaio.AppendI64(out, t.UnixMilli()) },
	}
	sqlTimestampLayout = timeLayout{
		size: 12, format: time.RFC3339Nano,
		read: func(d *javaio.Decoder) (time.Time, int32, bool) {
			t, hash, null := millisLayout.read(d)
			return time.Unix(t.Unix(), int64(d.I32())), hash, null
		},
		append: func(out []byte, t time.Time) []byte {
			return javaio.AppendI32(millisLayout.append(out, t), t.Nanosecond())
		},
	}
	instantLayout = timeLayout{
		size: 12, format: time.RFC3339Nano,
		read: func(d *javaio.Decoder) (time.Time, int32, bool) {
			seconds, nanos := d.I64(), d.I32()
			return time.Unix(seconds, int64(nanos)), hashLong(seconds) + 51*nanos, seconds == math.MinInt64
		},
		append: func(out []byte, t time.Time) []byte {
			return javaio.AppendI32(javaio.AppendI64(out, t.Unix()), t.Nanosecond())
		},
	}
	localDateLayout = timeLayout{
		size: 6, format: time.DateOnly,
		read: func(d *javaio.Decoder) (time.Time, int32, bool) {
			year, month, day := d.I32(), int32(d.U8()), int32(d.U8())
			hash := year&^0x7ff ^ (year<<11 + month<<6 + day)
			return time.Date(int(year), time.Month(month), int(day), 0, 0, 0, 0, time.UTC), hash, year == math.MinInt32
		},
		append: func(out []byte, t time.Time) []byte {
			return append(javaio.AppendI32(out, t.Year()), byte(t.Month()), byte(t.Day()))
		},
	}
	localTimeLayout = timeLayout{
		size: 7, format: "15:04:05.999999999",
		read: func(d *javaio.Decoder) (time.Time, int32, bool) {
			hour, minute, second := int64(d.U8()), int64(d.U8()), int64(d.U8())
			t := time.Unix(hour*3600+minute*60+second, int64(d.I32()))
			return t, hashLong(t.UnixNano()), hour == 0x80
		},
		append: func(out []byte, t time.Time) []byte {
			return javaio.AppendI32(append(out, byte(t.Hour()), byte(t.Minute()), byte(t.Second())), t.Nanosecond())
		},
	}
	localDateTimeLayout = timeLayout{
		size: 13, format: "2006-01-02T15:04:05.999999999",
		read: func(d *javaio.Decoder) (time.Time, int32, bool) {
			date, dateHash, null := localDateLayout.read(d)
			clock, clockHash, _ := localTimeLayout.read(d)
			return date.Add(time.Duration(clock.UnixNano())), dateHash ^ clockHash, null
		},
		append: func(out []byte, t time.Time) []byte {
			return localTimeLayout.append(localDateLayout.append(out, t), t)
		},
	}
)

func (l timeLayout) leaf(kind Kind) *codec {
	c := fixedLeaf(kind, baseSnapshot(kind), l.size)
	c.decode = func(_ *Node, d *javaio.Decoder) any {
		if t, _, null := l.read(d); !null {
			return t.UTC().Format(l.format)
		}
		return nil
	}
	c.encode = encoder(func(out []byte, n *Node, text string) ([]byte, error) {
		t, err := time.Parse(l.format, text)
		if err != nil {
			return nil, fmt.Errorf("%w, which is written like %s", mismatch(n, text), time.Unix(0, 0).UTC().Format(l.format))
		}
		return l.append(out, t), nil
	})
	c.hash = func(_ *Node, d *javaio.Decoder) int32 {
		_, hash, _ := l.read(d)
		return hash
	}
	return c
}

func timeCodecs() []*codec {
	return []*codec{
		millisLayout.leaf("Date"), millisLayout.leaf("SqlDate"), millisLayout.leaf("SqlTime"),
		sqlTimestampLayout.leaf("SqlTimestamp"), instantLayout.leaf("Instant"),
		localDateLayout.leaf("LocalDate"), localTimeLayout.leaf("LocalTime"), localDateTimeLayout.leaf("LocalDateTime"),
	}
}
