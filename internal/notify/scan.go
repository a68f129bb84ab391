package notify

import (
	"bytes"
	"encoding/binary"
	"errors"

	"github.com/cockroachdb/pebble/v2"
)

// setScanner reads whole sets from the working store as it was when the scanner was opened. That is
// how a row's keys are collected beforehand: nothing that its calls write or clear shows here.
type setScanner struct {
	working *working
	cursors []slotCursor
	set     set
	// id and arena hold the bytes of the set.
	id, arena, seekKey []byte
}

// slotCursor stands at one entry of one slot. id is nil past the last.
type slotCursor struct {
	iterator *pebble.Iterator
	id       []byte
	record   record
}

func (c *slotCursor) arrive(valid bool) {
	if c.id = nil; valid {
		if value, err := c.iterator.ValueAndErr(); err == nil {
			c.id, c.record = splitPair(c.iterator.Key(), value)
		}
	}
}

func (w *working) iterate(s *slot) (*pebble.Iterator, error) {
	return w.store.Iterate(appendGroupStart(nil, s.number, 0), appendGroupStart(nil, s.number+1, 0))
}

func (w *working) scan() (*setScanner, error) {
	scanner := &setScanner{working: w, set: set{program: w.program, states: make([]heldState, len(w.program.keyed))}}
	for _, s := range w.program.keyed {
		iterator, err := w.iterate(s)
		if err != nil {
			return nil, errors.Join(err, scanner.close())
		}
		scanner.cursors = append(scanner.cursors, slotCursor{iterator: iterator})
	}
	return scanner, nil
}

// close reports a failure that ended the scan early.
func (s *setScanner) close() (err error) {
	for _, c := range s.cursors {
		err = errors.Join(err, c.iterator.Close())
	}
	return s.working.store.Explain(err)
}

// all yields each set that holds a declared state, by key group and then by the key's bytes.
func (s *setScanner) all(yield func(*set) bool) {
	for i := range s.cursors {
		s.cursors[i].arrive(s.cursors[i].iterator.First())
	}
	for {
		var least []byte
		for i, slot := range s.working.program.keyed {
			if id := s.cursors[i].id; slot.declared && id != nil && (least == nil || bytes.Compare(id, least) < 0) {
				least = id
			}
		}
		if least == nil || !s.take(least) || !yield(&s.set) {
			return
		}
	}
}

// only is all for the sets with the given ids, which are sorted.
func (s *setScanner) only(ids [][]byte) func(yield func(*set) bool) {
	return func(yield func(*set) bool) {
		for _, id := range ids {
			for i := range s.cursors {
				s.seekKey = append(binary.BigEndian.AppendUint16(s.seekKey[:0], uint16(i)), id...)
				s.cursors[i].arrive(s.cursors[i].iterator.SeekGE(s.seekKey))
			}
			if !s.take(id) || s.set.holdsState() && !yield(&s.set) {
				return
			}
		}
	}
}

// take moves every cursor past a set and copies its entries. It is false if the store failed.
func (s *setScanner) take(id []byte) bool {
	s.id, s.arena = append(s.id[:0], id...), s.arena[:0]
	t, p := &s.set, s.working.program
	t.group, t.key, t.keyDecoded = int(binary.BigEndian.Uint16(s.id)), s.id[groupSize:], false
	if t.part == nil || !t.part.Groups.Contains(t.group) {
		t.part = p.partOf(t.group)
		for i, slot := range p.keyed {
			t.states[i].form = slot.formIn(t.part)
		}
	}
	for i := range s.cursors {
		c, h := &s.cursors[i], &t.states[i]
		*h = heldState{form: h.form, stored: h.stored[:0]}
		for ; c.id != nil && bytes.Compare(c.id, s.id) <= 0; c.arrive(c.iterator.Next()) {
			if bytes.Equal(c.id, s.id) {
				h.stored = append(h.stored, record{s.keep(c.record.rest), s.keep(c.record.value)})
			}
		}
		if h.records = h.stored; c.id == nil && c.iterator.Error() != nil {
			return false
		}
	}
	return true
}

func (s *setScanner) keep(data []byte) []byte {
	start := len(s.arena)
	s.arena = append(s.arena, data...)
	return s.arena[start:len(s.arena):len(s.arena)]
}
