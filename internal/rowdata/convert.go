package rowdata

import (
	"encoding/binary"
	"errors"
)

// ErrKeyCollision means that a conversion made two keys of one map equal.
var ErrKeyCollision = errors.New("two keys of one map become equal")

// Conversion rewrites values of one type as another. It is compiled once, allocates nothing and may
// be shared by goroutines. A nil Conversion stands for bytes that do not change.
type Conversion struct {
	// nested appends a converted row, array or map.
	nested func(out, src []byte) ([]byte, error)
	// leaf converts any other value, appending variable bytes to the container at out[base].
	leaf func(out []byte, base int, slot uint64, variable []byte) ([]byte, uint64, error)
}

// Append converts a binary row, array or map.
func (c *Conversion) Append(out, src []byte) ([]byte, error) {
	if c == nil {
		return append(out, src...), nil
	}
	return c.nested(out, src)
}

// cell moves one non-null value between containers.
type cell struct {
	from    storage
	convert *Conversion
}

func (m cell) move(out []byte, base int, src *container, i int) ([]byte, uint64, error) {
	slot := src.slot(i)
	variable, ok := src.variable(m.from, slot)
	switch {
	case !ok:
		return nil, 0, src.badSlot(i)
	case m.convert != nil && m.convert.leaf != nil:
		return m.convert.leaf(out, base, slot, variable)
	case m.convert != nil:
		start := len(out)
		out, err := m.convert.nested(out, variable)
		if err != nil {
			return nil, 0, err
		}
		out, slot = closeVariable(out, base, start)
		return out, slot, nil
	case m.from == wideDecimal:
		out, slot = appendWideDecimal(out, base, variable)
	case m.from == wideTimestamp:
		out, slot = appendWideTimestamp(out, base, binary.LittleEndian.Uint64(variable), int(uint32(slot)))
	case m.from == byRef || m.from == shortOrRef && slot&inlineMark == 0:
		out, slot = appendVariable(out, base, variable)
	}
	return out, slot, nil
}

// ConvertArray converts each element of an array. from and to are the element types.
func ConvertArray(from, to *Type, element *Conversion) *Conversion {
	if element == nil {
		return nil
	}
	mover, fromWidth, toWidth := cell{from.storage(), element}, from.width(), to.width()
	return &Conversion{nested: func(out, data []byte) ([]byte, error) {
		src, err := openArray(data, fromWidth)
		if err != nil {
			return nil, err
		}
		base, header := len(out), arrayHeaderSize(src.n)
		out = beginArray(out, src.n, toWidth)
		copy(out[base+4:], src.nulls)
		for i := range src.n {
			if src.isNull(i) {
				continue
			}
			var slot uint64
			if out, slot, err = mover.move(out, base, &src, i); err != nil {
				return nil, err
			}
			putSlot(out[base+header+i*toWidth:], toWidth, slot)
		}
		return out, nil
	}}
}

// ConvertMap converts the keys and values of a MAP or MULTISET. lossyKeys says that the key conversion
// may make two keys equal, which is then ErrKeyCollision.
func ConvertMap(from, to *Type, key, value *Conversion, lossyKeys bool) *Conversion {
	if key == nil && value == nil {
		return nil
	}
	fromKey, fromValue := from.Entry()
	toKey, toValue := to.Entry()
	keys, values := ConvertArray(fromKey, toKey, key), ConvertArray(fromValue, toValue, value)
	lossyKeys = lossyKeys && toKey.storage() == byRef
	return &Conversion{nested: func(out, data []byte) ([]byte, error) {
		keyArray, valueArray, err := splitMap(data)
		if err != nil {
			return nil, err
		}
		start := len(out)
		if out, err = keys.Append(append(out, zeros[:4]...), keyArray); err != nil {
			return nil, err
		}
		binary.LittleEndian.PutUint32(out[start:], uint32(len(out)-start-4))
		if lossyKeys {
			if err := checkDistinct(out[start+4:]); err != nil {
				return nil, err
			}
		}
		return values.Append(out, valueArray)
	}}
}

func checkDistinct(nestedValues []byte) error {
	array, err := openArray(nestedValues, slotSize)
	if err != nil || array.n < 2 {
		return err
	}
	seen := make(map[string]bool, array.n)
	for i := range array.n {
		if array.isNull(i) {
			continue
		}
		value, _ := array.variable(byRef, array.slot(i))
		if seen[string(value)] {
			return ErrKeyCollision
		}
		seen[string(value)] = true
	}
	return nil
}
