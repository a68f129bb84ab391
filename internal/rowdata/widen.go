package rowdata

import (
	"encoding/binary"
	"math"
	"math/bits"
)

// Widen compiles a lossless change of a type that is not nested; nullability is not its concern. ok is
// false if values could be lost. The conversion is nil when the bytes stay the same.
func Widen(from, to *Type) (c *Conversion, ok bool) {
	switch {
	case from.WithNotNull(to.NotNull).Equal(to):
		return nil, true
	case from.Kind >= TinyInt && from.Kind < to.Kind && to.Kind <= BigInt:
		fromWidth, toWidth := from.width(), to.width()
		return widenInSlot(func(slot uint64) uint64 { return truncate(signExtend(slot, fromWidth), toWidth) }), true
	case from.Kind == Float && to.Kind == Double:
		return widenInSlot(func(slot uint64) uint64 { return math.Float64bits(float64(math.Float32frombits(uint32(slot)))) }), true
	case from.Kind != to.Kind:
		return nil, false
	case from.Kind == VarChar || from.Kind == VarBinary:
		return nil, to.Length >= from.Length
	case from.Kind == Decimal && to.Scale >= from.Scale && to.Precision-to.Scale >= from.Precision-from.Scale:
		return widenDecimal(from, to), true
	case from.isTimestamp() && to.Precision >= from.Precision:
		if from.storage() == to.storage() {
			return nil, true
		}
		return &Conversion{leaf: func(out []byte, base int, millis uint64, _ []byte) ([]byte, uint64, error) {
			out, slot := appendWideTimestamp(out, base, millis, 0)
			return out, slot, nil
		}}, true
	}
	return nil, false
}

func widenInSlot(convert func(uint64) uint64) *Conversion {
	return &Conversion{leaf: func(out []byte, _ int, slot uint64, _ []byte) ([]byte, uint64, error) {
		return out, convert(slot), nil
	}}
}

func widenDecimal(from, to *Type) *Conversion {
	if from.Scale == to.Scale && from.storage() == to.storage() {
		return nil
	}
	factor := readInt128(TwosComplement(pow10(to.Scale - from.Scale)))
	limit := readInt128(TwosComplement(pow10(to.Precision - to.Scale + from.Scale)))
	toWide := to.storage() == wideDecimal
	return &Conversion{leaf: func(out []byte, base int, slot uint64, variable []byte) ([]byte, uint64, error) {
		v := int128{hi: uint64(int64(slot) >> 63), lo: slot}
		if variable != nil {
			v = readInt128(variable)
		}
		if !v.absBelow(limit) {
			return nil, 0, malformed("a stored decimal has more digits than %s", from)
		}
		if v = v.times(factor); !toWide {
			return out, v.lo, nil
		}
		var buf [wideDecimalSize]byte
		out, slot = appendWideDecimal(out, base, v.shortest(&buf))
		return out, slot, nil
	}}
}

// int128 is two's complement, wide enough for 38 digits.
type int128 struct{ hi, lo uint64 }

func readInt128(bigEndian []byte) int128 {
	sign := uint64(int64(int8(bigEndian[0])) >> 63)
	v := int128{sign, sign}
	for _, b := range bigEndian {
		v = int128{hi: v.hi<<8 | v.lo>>56, lo: v.lo<<8 | uint64(b)}
	}
	return v
}

func (v int128) times(w int128) int128 {
	hi, lo := bits.Mul64(v.lo, w.lo)
	return int128{hi: hi + v.hi*w.lo + v.lo*w.hi, lo: lo}
}

func (v int128) absBelow(limit int128) bool {
	if int64(v.hi) < 0 {
		v = v.times(int128{math.MaxUint64, math.MaxUint64})
	}
	return v.hi < limit.hi || v.hi == limit.hi && v.lo < limit.lo
}

func (v int128) shortest(buf *[wideDecimalSize]byte) []byte {
	binary.BigEndian.PutUint64(buf[:], v.hi)
	binary.BigEndian.PutUint64(buf[8:], v.lo)
	b := buf[:]
	for len(b) > 1 && int8(b[0]) == int8(b[1])>>7 {
		b = b[1:]
	}
	return b
}
