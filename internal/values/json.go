package values

import (
	"encoding/base64"
	"fmt"
	"math"
	"slices"
	"strconv"
	"time"
	"unicode/utf8"

	"statemig/internal/rowdata"
	"statemig/internal/snapshot"
)

// Members that JSON has besides a value's own.
const (
	// kindMember holds the kind of a row that is not an insert.
	kindMember = "$kind"
	// classMember holds the class of a POJO that is a subclass of the declared one.
	classMember = "$class"
	// base64Member holds the bytes of a string that is not valid Unicode.
	base64Member = "$base64"
)

const (
	dateTimeLayout = "2006-01-02T15:04:05.999999999"
	timeLayout     = "15:04:05.999"
	secondsPerDay  = 86400
)

// AppendJSON appends a value as JSON, losing nothing: numbers have all their digits.
func (s *Shape) AppendJSON(out []byte, value any) []byte {
	s, value = s.Refine(value)
	switch v := value.(type) {
	case nil:
		return append(out, "null"...)
	case bool:
		return strconv.AppendBool(out, v)
	case int64:
		if s.Kind == Date || s.Kind == Time {
			return AppendString(out, s.CalendarText(v))
		}
		return strconv.AppendInt(out, v, 10)
	case float32:
		return AppendFloat(out, float64(v), 32)
	case float64:
		return AppendFloat(out, v, 64)
	case string:
		return AppendString(out, v)
	case []byte:
		return AppendBase64(out, v)
	case rowdata.DecimalValue:
		return append(out, v.String()...)
	case rowdata.TimestampValue:
		return AppendTime(out, TimeOf(v), s.Kind == Instant)
	case rowdata.MapValue:
		return s.appendMap(out, v)
	case snapshot.Object:
		return s.appendObject(out, v)
	}
	if s.Kind == Record {
		return s.appendRecord(out, value)
	}
	items, ok := value.([]any)
	if !ok || s.Kind != List {
		return AppendString(out, fmt.Sprint(value))
	}
	out = append(out, '[')
	for i, item := range items {
		out = s.Element.AppendJSON(Comma(out, i), item)
	}
	return append(out, ']')
}

// Comma appends the comma that goes before item i of an array or object.
func Comma(out []byte, i int) []byte {
	if i > 0 {
		return append(out, ',')
	}
	return out
}

func (s *Shape) appendRecord(out []byte, record any) []byte {
	out = append(out, '{')
	fields := s.FieldsOf(record)
	for i, field := range fields {
		out = s.Fields[i].Shape.AppendJSON(AppendName(Comma(out, i), s.Fields[i].Name), field)
	}
	if row, ok := record.(rowdata.RowValue); ok && row.Kind != rowdata.Insert {
		out = AppendString(AppendName(Comma(out, len(fields)), kindMember), row.Kind.String())
	}
	return append(out, '}')
}

func (s *Shape) appendObject(out []byte, object snapshot.Object) []byte {
	out = append(out, '{')
	for i, member := range object.Members {
		out = s.OfMember(member).AppendJSON(AppendName(Comma(out, i), member.Name), member.Value)
	}
	if object.Class != "" {
		out = AppendString(AppendName(Comma(out, len(object.Members)), classMember), object.Class)
	}
	return append(out, '}')
}

// appendMap writes an object when the keys are text, and otherwise an array of keys and values.
func (s *Shape) appendMap(out []byte, m rowdata.MapValue) []byte {
	notText := func(key any) bool {
		text, ok := key.(string)
		return !ok || !utf8.ValidString(text)
	}
	if s.Key.Kind == String && !slices.ContainsFunc(m.Keys, notText) {
		out = append(out, '{')
		for i, key := range m.Keys {
			out = s.Element.AppendJSON(AppendName(Comma(out, i), key.(string)), m.Values[i])
		}
		return append(out, '}')
	}
	out = append(out, '[')
	for i, key := range m.Keys {
		out = s.Key.AppendJSON(append(Comma(out, i), `{"key":`...), key)
		out = append(s.Element.AppendJSON(append(out, `,"value":`...), m.Values[i]), '}')
	}
	return append(out, ']')
}

// CalendarText spells a Date or a Time as ISO 8601 does.
func (s *Shape) CalendarText(v int64) string {
	if s.Kind == Date {
		return time.Unix(v*secondsPerDay, 0).UTC().Format(time.DateOnly)
	}
	return time.UnixMilli(v).UTC().Format(timeLayout)
}

// TimeOf takes a timestamp as UTC.
func TimeOf(v rowdata.TimestampValue) time.Time {
	return time.UnixMilli(v.Millis).Add(time.Duration(v.Nanos)).UTC()
}

// TimestampOf is the reverse of TimeOf.
func TimestampOf(t time.Time) rowdata.TimestampValue {
	return rowdata.TimestampValue{Millis: t.UnixMilli(), Nanos: t.Nanosecond() % 1e6}
}

// AppendTime appends an ISO 8601 string, with a Z for an instant.
func AppendTime(out []byte, t time.Time, instant bool) []byte {
	if out = t.UTC().AppendFormat(append(out, '"'), dateTimeLayout); instant {
		out = append(out, 'Z')
	}
	return append(out, '"')
}

// AppendFloat appends the shortest number that reads back the same, or a string where JSON has no number.
func AppendFloat(out []byte, v float64, bits int) []byte {
	switch size := math.Abs(v); {
	case math.IsNaN(v):
		return append(out, `"NaN"`...)
	case math.IsInf(v, 1):
		return append(out, `"Infinity"`...)
	case math.IsInf(v, -1):
		return append(out, `"-Infinity"`...)
	case size != 0 && (size < 1e-6 || size >= 1e21):
		return strconv.AppendFloat(out, v, 'e', -1, bits)
	}
	return strconv.AppendFloat(out, v, 'f', -1, bits)
}

// AppendBase64 appends bytes as a string.
func AppendBase64(out, data []byte) []byte {
	return append(base64.StdEncoding.AppendEncode(append(out, '"'), data), '"')
}

// AppendString appends text as a string, or as {"$base64": …} if it is not valid UTF-8.
func AppendString(out []byte, text string) []byte {
	if !utf8.ValidString(text) {
		return append(AppendBase64(AppendName(append(out, '{'), base64Member), []byte(text)), '}')
	}
	return appendQuoted(out, text)
}

// AppendName appends a member's name and the colon.
func AppendName(out []byte, name string) []byte { return append(appendQuoted(out, name), ':') }

// appendQuoted escapes more than JSON needs: also what would steer a terminal or break a line.
func appendQuoted(out []byte, text string) []byte {
	out = append(out, '"')
	for _, r := range text {
		switch {
		case r == '"' || r == '\\':
			out = append(out, '\\', byte(r))
		case r == '\n':
			out = append(out, `\n`...)
		case r == '\t':
			out = append(out, `\t`...)
		case r < ' ' || r >= 0x7f && r < 0xa0 || r == '\u2028' || r == '\u2029':
			out = fmt.Appendf(out, `\u%04x`, r)
		default:
			out = utf8.AppendRune(out, r)
		}
	}
	return append(out, '"')
}
