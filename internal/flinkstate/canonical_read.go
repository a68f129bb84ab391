package flinkstate

import (
	"encoding/binary"

	"statemig/internal/javaio"
)

// A canonical stream (FullSnapshotAsyncWriter) is a header and then its non-empty key groups:
//
//	group = u16 state, entries
//	entry = blob key, blob value, [u16 next state, or FFFF at the end of the group]
//
// The top bit of the key's first byte says that the u16 is there.
const (
	lastOfStateFlag = 0x80
	endOfGroup      = 0xffff
)

func (k *keyedScan) readCanonicalGroup(w *window, group int) error {
	prefix := k.part.Operator.AppendPrefix(make([]byte, 0, 2), group)
	for {
		if err := w.need(2); err != nil {
			return err
		}
		state := int(binary.BigEndian.Uint16(w.take(2)))
		if state == endOfGroup {
			return nil
		}
		if header := k.part.Header; state >= len(header.States) && header.Hidden == "" {
			return javaio.Errorf(w.offset()-2, javaio.ErrCorrupt, "entries belong to state %d, and the header has %d states", state, len(header.States))
		}
		if err := k.readCanonicalState(w, group, state, prefix); err != nil {
			return err
		}
	}
}

func (k *keyedScan) readCanonicalState(w *window, group, state int, prefix []byte) error {
	for last := false; !last; {
		k.entryOffset = w.offset()
		if err := w.need(4); err != nil {
			return err
		}
		keySize := int(int32(binary.BigEndian.Uint32(w.buffered())))
		if keySize < len(prefix) {
			return javaio.Errorf(k.entryOffset, javaio.ErrCorrupt, "a key has length %d", keySize)
		}
		if err := w.need(8 + keySize); err != nil {
			return err
		}
		valueSize := int(int32(binary.BigEndian.Uint32(w.buffered()[4+keySize:])))
		if valueSize < 0 {
			return javaio.Errorf(k.entryOffset, javaio.ErrCorrupt, "a value has length %d", valueSize)
		}
		if err := w.need(8 + keySize + valueSize); err != nil {
			return err
		}
		entry := w.take(8 + keySize + valueSize)
		key := entry[4 : 4+keySize : 4+keySize]
		last = key[0]&lastOfStateFlag != 0
		key[0] &^= lastOfStateFlag
		if key[0] != prefix[0] || key[len(prefix)-1] != prefix[len(prefix)-1] {
			return javaio.Errorf(k.entryOffset, javaio.ErrCorrupt, "a key starts with %#x, which is not its group", key[:len(prefix)])
		}
		if err := k.emit(group, state, key, entry[8+keySize:len(entry):len(entry)]); err != nil {
			return err
		}
	}
	return nil
}
