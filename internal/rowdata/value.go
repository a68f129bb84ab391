package rowdata

import (
	"encoding/binary"
	"fmt"
	"math"
	"math/big"
	"strings"
)

// Decoded values, for everything off the fast path. By type:
//
//	NULL                         nil
//	BOOLEAN                      bool
//	integers, intervals          int64 (months, or milliseconds)
//	DATE, TIME                   int64 (days since 1970, milliseconds of the day)
//	FLOAT, DOUBLE                float32, float64
//	CHAR, VARCHAR                string
//	binary, RAW, VARIANT, BITMAP []byte
//	DECIMAL, timestamps          DecimalValue, TimestampValue
//	ARRAY                        []any
//	MAP, MULTISET                MapValue
//	ROW, structured              RowValue

// RowKind is a row's place in a changelog.
type RowKind uint8

// The row kinds, as stored.
const (
	Insert RowKind = iota
	UpdateBefore
	UpdateAfter
	Delete
)

func (k RowKind) String() string { return [...]string{"+I", "-U", "+U", "-D"}[k&3] }

// RowValue is a decoded row.
type RowValue struct {
	Kind   RowKind
	Fields []any
}

// MapValue is a decoded map, in stored order.
type MapValue struct{ Keys, Values []any }

// TimestampValue is milliseconds since 1970 and the nanoseconds within that millisecond.
type TimestampValue struct {
	Millis int64
	Nanos  int
}

// DecimalValue is Unscaled / 10^Scale.
type DecimalValue struct {
	Unscaled *big.Int
	Scale    int
}

func (d DecimalValue) String() string {
	if d.Scale < 0 || d.Scale > 1000 {
		return fmt.Sprintf("%sE%+d", d.Unscaled, -d.Scale)
	}
	digits := new(big.Int).Abs(d.Unscaled).String()
	if d.Scale > 0 {
		digits = strings.Repeat("0", max(0, d.Scale+1-len(digits))) + digits
		digits = digits[:len(digits)-d.Scale] + "." + digits[len(digits)-d.Scale:]
	}
	if d.Unscaled.Sign() < 0 {
		return "-" + digits
	}
	return digits
}

// FromTwosComplement reads what BigInteger.toByteArray wrote.
func FromTwosComplement(b []byte) *big.Int {
	n := new(big.Int).SetBytes(b)
	if len(b) > 0 && b[0] >= 0x80 {
		n.Sub(n, new(big.Int).Lsh(big.NewInt(1), uint(8*len(b))))
	}
	return n
}

// TwosComplement is BigInteger.toByteArray: the shortest big-endian form.
func TwosComplement(n *big.Int) []byte {
	if n.Sign() >= 0 {
		return n.FillBytes(make([]byte, n.BitLen()/8+1))
	}
	b := TwosComplement(new(big.Int).Not(n))
	for i := range b {
		b[i] = ^b[i]
	}
	return b
}

// Decode reads a binary row, array or map. Byte values alias data.
func Decode(t *Type, data []byte) (any, error) {
	switch t = t.physical(); t.Kind {
	case Row, Structured:
		var c container
		if err := c.openRow(data, len(t.Fields)); err != nil {
			return nil, err
		}
		fields, err := c.decodeAll(func(i int) *Type { return t.Fields[i].Type })
		return RowValue{Kind: RowKind(data[0]), Fields: fields}, err
	case Array:
		return decodeArray(t.Element, data)
	case Map, Multiset:
		keyType, valueType := t.Entry()
		keys, values, err := splitMap(data)
		var m MapValue
		if err == nil {
			m.Keys, err = decodeArray(keyType, keys)
		}
		if err == nil {
			m.Values, err = decodeArray(valueType, values)
		}
		return m, err
	default:
		return data, nil
	}
}

func decodeArray(element *Type, data []byte) ([]any, error) {
	c, err := openArray(data, element.width())
	if err != nil {
		return nil, err
	}
	return c.decodeAll(func(int) *Type { return element })
}

func (c *container) decodeAll(typeOf func(int) *Type) ([]any, error) {
	values := make([]any, c.n)
	for i := range values {
		if c.isNull(i) {
			continue
		}
		t, slot := typeOf(i).physical(), c.slot(i)
		variable, ok := c.variable(t.storage(), slot)
		if !ok {
			return nil, c.badSlot(i)
		}
		var err error
		if values[i], err = decodeValue(t, slot, variable); err != nil {
			return nil, err
		}
	}
	return values, nil
}

func decodeValue(t *Type, slot uint64, variable []byte) (any, error) {
	switch t.storage() {
	case byRef:
		return Decode(t, variable)
	case wideDecimal:
		return DecimalValue{FromTwosComplement(variable), t.Scale}, nil
	case wideTimestamp:
		return TimestampValue{int64(binary.LittleEndian.Uint64(variable)), int(uint32(slot))}, nil
	case shortOrRef:
		if slot&inlineMark != 0 {
			variable = binary.LittleEndian.AppendUint64(nil, slot)[:slot>>56&0x7f]
		}
		if t.Kind == Char || t.Kind == VarChar {
			return string(variable), nil
		}
		return variable, nil
	}
	switch t.Kind {
	case Boolean:
		return byte(slot) != 0, nil
	case Float:
		return math.Float32frombits(uint32(slot)), nil
	case Double:
		return math.Float64frombits(slot), nil
	case Decimal:
		return DecimalValue{big.NewInt(int64(slot)), t.Scale}, nil
	case Timestamp, TimestampLTZ, TimestampTZ:
		return TimestampValue{Millis: int64(slot)}, nil
	default:
		return signExtend(slot, t.width()), nil
	}
}

func signExtend(slot uint64, width int) int64 {
	shift := 64 - 8*width
	return int64(slot<<shift) >> shift
}

// truncate keeps the low bytes: slots are padded with zeros, never with the sign.
func truncate(v int64, width int) uint64 { return uint64(v) & (math.MaxUint64 >> (64 - 8*width)) }
