package rowdata

import (
	"encoding/binary"
	"fmt"
	"math"
	"math/big"
)

// Encode appends a decoded row, array or map in binary form, as Flink's serializers lay it out. style
// is for the NULLs of the outermost row. Values must have the Go types that Decode gives; nullability
// and lengths are not enforced, as Flink does not (see Fits).
func Encode(out []byte, t *Type, value any, style NullStyle) ([]byte, error) {
	t = t.physical()
	switch v := value.(type) {
	case RowValue:
		if (t.Kind == Row || t.Kind == Structured) && len(v.Fields) == len(t.Fields) {
			return encodeRow(out, t, v, style)
		}
	case []any:
		if t.Kind == Array {
			return encodeArray(out, t.Element, v)
		}
	case MapValue:
		if (t.Kind == Map || t.Kind == Multiset) && len(v.Keys) == len(v.Values) {
			keyType, valueType := t.Entry()
			start := len(out)
			out, err := encodeArray(append(out, zeros[:4]...), keyType, v.Keys)
			if err != nil {
				return nil, err
			}
			binary.LittleEndian.PutUint32(out[start:], uint32(len(out)-start-4))
			return encodeArray(out, valueType, v.Values)
		}
	case []byte:
		if t.Kind == Raw || t.Kind == Variant || t.Kind == Bitmap {
			return append(out, v...), nil
		}
	}
	return nil, mismatch(t, value)
}

func mismatch(t *Type, value any) error { return fmt.Errorf("%v is not a value of type %s", value, t) }

func encodeRow(out []byte, t *Type, row RowValue, style NullStyle) ([]byte, error) {
	base, header := len(out), rowHeaderSize(len(t.Fields))
	out = append(out, make([]byte, FixedSize(len(t.Fields)))...)
	out[base] = byte(row.Kind)
	for i, value := range row.Fields {
		var slot uint64
		var err error
		if value == nil {
			setBit(out[base+1:], i)
			out, slot = appendNull(out, base, t.Fields[i].Type.storage(), style)
		} else if out, slot, err = encodeValue(out, base, t.Fields[i].Type, value); err != nil {
			return nil, err
		}
		putSlot(out[base+header+i*slotSize:], slotSize, slot)
	}
	return out, nil
}

func beginArray(out []byte, n, width int) []byte {
	out = binary.LittleEndian.AppendUint32(out, uint32(n))
	return append(out, make([]byte, padded(arrayHeaderSize(n)+n*width)-4)...)
}

func encodeArray(out []byte, element *Type, values []any) ([]byte, error) {
	base, header, width := len(out), arrayHeaderSize(len(values)), element.width()
	out = beginArray(out, len(values), width)
	for i, value := range values {
		var slot uint64
		var err error
		if value == nil {
			setBit(out[base+4:], i)
		} else if out, slot, err = encodeValue(out, base, element, value); err != nil {
			return nil, err
		}
		putSlot(out[base+header+i*width:], width, slot)
	}
	return out, nil
}

// encodeValue appends a value's variable bytes to the container at out[base] and returns its slot.
func encodeValue(out []byte, base int, t *Type, value any) (_ []byte, slot uint64, err error) {
	t = t.physical()
	if t.storage() == byRef {
		start := len(out)
		if out, err = Encode(out, t, value, Plain); err != nil {
			return nil, 0, err
		}
		out, slot = closeVariable(out, base, start)
		return out, slot, nil
	}
	if err := checkLeaf(t, value); err != nil {
		return nil, 0, err
	}
	switch v := value.(type) {
	case bool:
		if v {
			slot = 1
		}
	case int64:
		slot = truncate(v, t.width())
	case float32:
		slot = uint64(math.Float32bits(v))
	case float64:
		slot = math.Float64bits(v)
	case string:
		out, slot = appendShortOrRef(out, base, []byte(v))
	case []byte:
		out, slot = appendShortOrRef(out, base, v)
	case DecimalValue:
		if slot = uint64(v.Unscaled.Int64()); t.storage() == wideDecimal {
			out, slot = appendWideDecimal(out, base, TwosComplement(v.Unscaled))
		}
	case TimestampValue:
		if slot = uint64(v.Millis); t.storage() == wideTimestamp {
			out, slot = appendWideTimestamp(out, base, slot, v.Nanos)
		}
	}
	return out, slot, nil
}

func appendShortOrRef(out []byte, base int, value []byte) ([]byte, uint64) {
	if len(value) > maxInline {
		return appendVariable(out, base, value)
	}
	var slot [slotSize]byte
	copy(slot[:], value)
	slot[maxInline] = 0x80 | byte(len(value))
	return out, binary.LittleEndian.Uint64(slot[:])
}

func pow10(n int) *big.Int { return new(big.Int).Exp(big.NewInt(10), big.NewInt(int64(n)), nil) }

// checkLeaf refuses what the type's slot cannot hold.
func checkLeaf(t *Type, value any) error {
	ok := false
	switch v := value.(type) {
	case bool:
		ok = t.Kind == Boolean
	case float32:
		ok = t.Kind == Float
	case float64:
		ok = t.Kind == Double
	case string:
		ok = t.Kind == Char || t.Kind == VarChar
	case []byte:
		ok = t.Kind == Binary || t.Kind == VarBinary
	case DecimalValue:
		ok = t.Kind == Decimal && v.Scale == t.Scale && v.Unscaled.CmpAbs(pow10(t.Precision)) < 0
	case TimestampValue:
		ok = t.isTimestamp() && v.Nanos >= 0 && v.Nanos < 1e6 && (v.Nanos == 0 || t.storage() == wideTimestamp)
	case int64:
		switch t.Kind {
		case TinyInt, SmallInt, Int, BigInt, Date, Time, YearMonthInterval, DayTimeInterval:
			ok = signExtend(uint64(v), t.width()) == v
		}
	}
	if !ok {
		return mismatch(t, value)
	}
	return nil
}

func (t *Type) isTimestamp() bool {
	return t.Kind == Timestamp || t.Kind == TimestampLTZ || t.Kind == TimestampTZ
}
