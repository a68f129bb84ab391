package notify

import (
	"context"
	"encoding/binary"
	"errors"
	"math"
	"slices"

	"github.com/cockroachdb/pebble/v2"

	"statemig/internal/operatorstate"
	"statemig/internal/savepoint"
)

// Write gives a writer every part that changed or that it must import. The caller commits or aborts.
func (o *Outcome) Write(ctx context.Context, destination savepoint.Writer) error {
	p := o.program
	for _, part := range p.source.Catalog().Parts() {
		// Flink restores an operator's keyed state in one way, so its native parts all become canonical together.
		converts := part.Operator == p.operator && len(o.working.changed) > 0 && part.Format != savepoint.Canonical
		var err error
		switch {
		case !part.Keyed() && part.Operator == p.operator:
			err = o.writeOperatorState(ctx, destination, part)
		case part.Keyed() && (o.working.changed[part] != nil || converts || destination.Imports(part)):
			err = o.writeKeyed(ctx, destination, part)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (o *Outcome) writeOperatorState(ctx context.Context, destination savepoint.Writer, part *savepoint.Part) error {
	p, replaced := o.program, map[int][]byte{}
	for i, s := range p.broadcast {
		if data := o.broadcast[p.broadcastStates[i].bySubtask[part.Subtask.Index]]; data != nil {
			replaced[s.indexIn(part)] = data
		}
	}
	if len(replaced) == 0 {
		return nil
	}
	out, err := operatorstate.NewWriter(ctx, destination, part, part.Header)
	if err != nil {
		return err
	}
	err = operatorstate.Read(ctx, p.source, part, true, func(state int, data []byte) error {
		if replaced[state] != nil {
			data = replaced[state]
		}
		return out.Add(state, data)
	})
	if err != nil {
		return err
	}
	return out.Finish()
}

func (o *Outcome) writeKeyed(ctx context.Context, destination savepoint.Writer, part *savepoint.Part) (err error) {
	states, kept := slices.Clone(part.Header.States), []int{}
	for i := range states {
		kept = append(kept, i)
	}
	changes := &changedEntries{ctx: ctx, working: o.working, part: part, group: part.Groups.First}
	defer func() { err = errors.Join(err, changes.close()) }()
	for number, changed := range o.working.changed[part] {
		if !changed {
			continue
		}
		s := o.program.keyed[number]
		index := s.indexIn(part)
		if index < 0 {
			index, states, kept = len(states), append(states, s.state), append(kept, 0)
		}
		kept[index] = savepoint.Changed
		if err := changes.add(s, index); err != nil {
			return err
		}
	}
	header, err := part.Header.WithStates(states)
	if err != nil {
		return err
	}
	if changes.out, err = destination.WriteKeyed(ctx, part, header, kept); err != nil {
		return err
	}
	wanted := make([]bool, len(part.Header.States))
	for i := range wanted {
		wanted[i] = kept[i] != savepoint.Changed && changes.out.Needs(i)
	}
	if slices.Contains(wanted, true) || len(changes.slots) == 0 {
		if err := changes.mergeWithSource(wanted); err != nil {
			return err
		}
	}
	if err := changes.writeUpTo(math.MaxInt, 0); err != nil {
		return err
	}
	return changes.out.Finish()
}

// changedEntries writes a part's changed states from the working store, each in its place among the others.
type changedEntries struct {
	ctx     context.Context
	working *working
	part    *savepoint.Part
	out     savepoint.KeyedWriter
	// slots are in the order of the header. group and next are the first of them not yet written.
	slots       []changedSlot
	group, next int
	entry       savepoint.Entry
}

type changedSlot struct {
	*slot
	index    int
	iterator *pebble.Iterator
}

func (c *changedEntries) add(s *slot, index int) error {
	iterator, err := c.working.iterate(s)
	if err == nil {
		c.slots = append(c.slots, changedSlot{s, index, iterator})
		slices.SortFunc(c.slots, func(a, b changedSlot) int { return a.index - b.index })
	}
	return err
}

func (c *changedEntries) close() (err error) {
	for _, s := range c.slots {
		err = errors.Join(err, s.iterator.Close())
	}
	return c.working.store.Explain(err)
}

func (c *changedEntries) mergeWithSource(wanted []bool) error {
	lastGroup, lastState := -1, -1
	return c.working.program.source.ReadKeyed(c.ctx, c.part, c.part.Groups, wanted, func(entry *savepoint.Entry) error {
		if entry.Group != lastGroup || entry.State != lastState {
			lastGroup, lastState = entry.Group, entry.State
			if err := c.writeUpTo(entry.Group, entry.State); err != nil {
				return err
			}
		}
		return c.out.Write(entry)
	})
}

// writeUpTo writes what comes before a state of a group.
func (c *changedEntries) writeUpTo(group, state int) error {
	for len(c.slots) > 0 && c.group < c.part.Groups.End() && (c.group < group || c.group == group && c.slots[c.next].index < state) {
		if s := c.slots[c.next]; c.working.groups[s.number][c.group] {
			if err := c.writeGroup(s); err != nil {
				return err
			}
		}
		if c.next++; c.next == len(c.slots) {
			c.group, c.next = c.group+1, 0
		}
	}
	return nil
}

func (c *changedEntries) writeGroup(s changedSlot) error {
	c.entry.Group, c.entry.State = c.group, s.index
	cursor := slotCursor{iterator: s.iterator}
	cursor.arrive(s.iterator.SeekGE(appendGroupStart(nil, s.number, c.group)))
	for ; cursor.id != nil && int(binary.BigEndian.Uint16(cursor.id)) == c.group; cursor.arrive(s.iterator.Next()) {
		c.entry.Key = appendEntryKey(c.entry.Key[:0], c.part.Operator, c.group, cursor.id[groupSize:], cursor.record.rest, s.state.Kind == savepoint.Timer)
		c.entry.Value = cursor.record.value
		if err := c.out.Write(&c.entry); err != nil {
			return err
		}
	}
	return errors.Join(c.ctx.Err(), c.working.store.Explain(s.iterator.Error()))
}
