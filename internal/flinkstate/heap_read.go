package flinkstate

import (
	"encoding/binary"
	"errors"
	"fmt"

	"statemig/internal/javaio"
	"statemig/internal/savepoint"
	"statemig/internal/snapshot"
)

// The heap backend's stream (HeapSnapshotStrategy) is a header and then every key group:
//
//	group = i32 key group, one block for each state, in any order
//	block = u16 state, i32 n, n records
//	record = namespace, key, whole value   |   timer
//
// Nothing has a length, so each value must be walked. Only the blocks are compressed.

// heapScan turns records into canonical entries.
type heapScan struct {
	states     []heapState
	cursor     snapshot.Cursor
	key, value []byte
}

type heapState struct {
	kind                         savepoint.Kind
	layout                       *savepoint.KeyLayout
	key, namespace, mapKey, item snapshot.Walker
	// record steps over a whole record.
	record snapshot.Walker
}

func newHeapScan(part *savepoint.Part) *heapScan {
	scan := &heapScan{}
	for _, state := range part.Header.States {
		s := heapState{
			kind: state.Kind, layout: savepoint.NewKeyLayout(part.Operator, state),
			key: state.Key.Skipper(), namespace: state.Namespace.Skipper(), item: state.StoredItem().Skipper(),
		}
		whole := state.StoredItem()
		switch {
		case state.MapKey() != nil:
			s.mapKey, whole = state.MapKey().Skipper(), snapshot.New(snapshot.Map, state.MapKey(), whole)
		case state.Kind.IsList() && state.Readable():
			whole = snapshot.New(snapshot.List, whole)
		}
		if state.Kind != savepoint.Timer {
			whole = snapshot.New(snapshot.Tuple, state.Namespace, state.Key, whole)
		}
		s.record = whole.Skipper()
		scan.states = append(scan.states, s)
	}
	return scan
}

func (k *keyedScan) readHeapGroup(span span) error {
	if class := k.part.Header.Hidden; class != "" {
		return fmt.Errorf("heap state behind the serializer %s is %w: %w", class, javaio.ErrUnsupported, snapshot.ErrOpaque)
	}
	if k.heap == nil {
		k.heap = newHeapScan(k.part)
	}
	if err := k.file.need(4); err != nil {
		return err
	}
	if number := int(binary.BigEndian.Uint32(k.file.take(4))); number != span.group {
		return javaio.Errorf(span.start, javaio.ErrCorrupt, "the group starts with the number %d", number)
	}
	k.openData(span)
	for range k.heap.states {
		if err := k.data.need(6); err != nil {
			return err
		}
		state, count := int(binary.BigEndian.Uint16(k.data.take(2))), int32(binary.BigEndian.Uint32(k.data.take(4)))
		if state >= len(k.heap.states) || count < 0 {
			return javaio.Errorf(k.data.offset()-6, javaio.ErrCorrupt, "a block has %d records of state %d", count, state)
		}
		for range count {
			record, err := k.nextHeapRecord(state)
			if err == nil && k.wants(state) {
				err = k.emitHeapRecord(span.group, state, record)
			}
			if err != nil {
				return err
			}
		}
	}
	return k.closeData()
}

// nextHeapRecord walks what is buffered, and buffers twice as much each time that proves too little.
func (k *keyedScan) nextHeapRecord(state int) ([]byte, error) {
	c, w := &k.heap.cursor, k.data
	for {
		have := len(w.buffered())
		c.Reset(w.buffered(), w.offset())
		k.heap.states[state].record(c)
		switch err := c.Err(); {
		case err == nil && c.Offset() > w.offset():
			return w.take(int(c.Offset() - w.offset())), nil
		case err == nil:
			return nil, javaio.Errorf(w.offset(), javaio.ErrCorrupt, "a record is empty")
		case errors.Is(err, snapshot.ErrOpaque):
			return nil, fmt.Errorf("state %q is %w in the heap backend's format, where values have no length (take a canonical savepoint): %w",
				k.part.Header.States[state].Name, javaio.ErrUnsupported, err)
		case !errors.Is(err, javaio.ErrTruncated):
			return nil, err
		}
		err := w.need(int(min(int64(2*have+1), w.limit-w.offset())))
		if err != nil && !errors.Is(err, javaio.ErrTruncated) {
			return nil, err
		}
		if len(w.buffered()) == have {
			return nil, c.Err()
		}
	}
}

// emitHeapRecord takes apart a record that has already been walked whole.
func (k *keyedScan) emitHeapRecord(group, state int, record []byte) error {
	h, s := k.heap, &k.heap.states[state]
	if s.kind == savepoint.Timer {
		h.key = append(k.part.Operator.AppendPrefix(h.key[:0], group), record...)
		return k.emit(group, state, h.key, nil)
	}
	c := &h.cursor
	c.Reset(record, 0)
	next := func(walk snapshot.Walker) []byte {
		start := c.Offset()
		walk(c)
		return c.Since(start)
	}
	namespace := next(s.namespace)
	h.key = s.layout.Append(h.key[:0], group, savepoint.KeyParts{Key: next(s.key), Namespace: namespace})
	switch s.kind {
	case savepoint.List:
		n := c.I32()
		if h.value = h.value[:0]; n == 0 {
			return nil
		}
		for range n {
			h.value = append(append(h.value, next(s.item)...), savepoint.ListSeparator)
		}
		return k.emit(group, state, h.key, h.value[:len(h.value)-1])
	case savepoint.Map:
		prefix := len(h.key)
		for range c.I32() {
			h.key = append(h.key[:prefix], next(s.mapKey)...)
			start := c.Offset()
			if !c.Bool() {
				s.item(c)
			}
			if err := k.emit(group, state, h.key, c.Since(start)); err != nil {
				return err
			}
		}
		return nil
	default:
		return k.emit(group, state, h.key, c.Rest())
	}
}
