package notify

import (
	"bytes"
	"context"
	"encoding/binary"
	"slices"

	"statemig/internal/javaio"
	"statemig/internal/operatorstate"
	"statemig/internal/savepoint"
	"statemig/internal/snapshot"
)

// broadcastCopy is one content of a broadcast state. Subtasks whose copies are equal, as they nearly
// always are, share one.
//
//	stored = i32 count, then a key and a value for each entry
type broadcastCopy struct {
	form   *form
	stored []byte
	// table is nil for a state that statemig cannot read, which can only be cleared.
	table   *table
	cleared bool
}

// broadcastState is every subtask's copy of one slot. A subtask that has none is given another's by
// Flink when it restores.
type broadcastState struct {
	copies    []*broadcastCopy
	bySubtask map[int]*broadcastCopy
}

func (b *broadcastState) copyOf(subtask int) *broadcastCopy {
	if own := b.bySubtask[subtask]; own != nil {
		return own
	}
	return b.copies[0]
}

// loadBroadcast reads the declared broadcast states.
func (p *Program) loadBroadcast(ctx context.Context) ([]*broadcastState, error) {
	states := make([]*broadcastState, len(p.broadcast))
	for i := range states {
		states[i] = &broadcastState{bySubtask: map[int]*broadcastCopy{}}
	}
	for _, part := range p.operator.Parts {
		if part.Keyed() || !slices.ContainsFunc(p.broadcast, func(s *slot) bool { return s.indexIn(part) >= 0 }) {
			continue
		}
		written := slices.ContainsFunc(p.broadcast, func(s *slot) bool { return s.written })
		err := operatorstate.Read(ctx, p.source, part, written, func(state int, data []byte) error {
			if s := p.broadcastSlot(part, state); s != nil {
				return p.addCopy(states[s.number], s, part, data)
			}
			return nil
		})
		if err != nil {
			return nil, err
		}
	}
	for i, state := range states {
		if len(state.copies) == 0 {
			return nil, p.unsupportedf("broadcast state %q of operator %s has a header and no data", p.broadcast[i].name, p.operator.Label())
		}
	}
	return states, nil
}

func (p *Program) broadcastSlot(part *savepoint.Part, state int) *slot {
	if i := slices.IndexFunc(p.broadcast, func(s *slot) bool { return s.indexIn(part) == state }); i >= 0 {
		return p.broadcast[i]
	}
	return nil
}

func (p *Program) addCopy(b *broadcastState, s *slot, part *savepoint.Part, data []byte) error {
	f := s.formIn(part)
	i := slices.IndexFunc(b.copies, func(c *broadcastCopy) bool { return c.form == f && bytes.Equal(c.stored, data) })
	if i >= 0 {
		b.bySubtask[part.Subtask.Index] = b.copies[i]
		return nil
	}
	own := &broadcastCopy{form: f, stored: slices.Clone(data)}
	b.copies, b.bySubtask[part.Subtask.Index] = append(b.copies, own), own
	if !readable(s.shape) {
		return nil
	}
	fail := func(cause error) { p.scope.fail(part, s.name, 0, cause) }
	own.table = newTable(&p.scope, s, f, fail)
	var c snapshot.Cursor
	c.Start(own.stored, nil)
	skipKey, skipValue := f.mapKey.Node.Skipper(), f.item.Node.Skipper()
	next := func(skip snapshot.Walker) []byte {
		start := c.Offset()
		skip(&c)
		return c.Since(start)
	}
	for n := c.Count(1); n > 0 && c.Err() == nil; n-- {
		if key, value := next(skipKey), next(skipValue); c.Err() == nil {
			if own.table.load(key, value); s.needsLayout(f) {
				fail(s.observeLayout(f, key))
			}
		}
	}
	c.End("the broadcast state")
	fail(c.Err())
	return p.scope.fault
}

// edit makes one change to every copy.
func (b *broadcastState) edit(change func(*table) error) error {
	for _, c := range b.copies {
		if c.table == nil {
			c.cleared = true
		} else if err := change(c.table); err != nil {
			return err
		}
	}
	return nil
}

// encode returns the copy as it now is.
func (c *broadcastCopy) encode() []byte {
	if c.table == nil && !c.cleared {
		return c.stored
	}
	out, count := javaio.AppendI32(nil, 0), uint32(0)
	if c.table != nil {
		for key, value := range c.table.stored {
			out, count = append(append(out, key...), value...), count+1
		}
	}
	binary.BigEndian.PutUint32(out, count)
	return out
}
