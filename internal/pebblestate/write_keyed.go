package pebblestate

import (
	"context"
	"fmt"
	"slices"

	"statemig/internal/metadata"
	"statemig/internal/savepoint"
)

// keyedWriter sorts a part's entries into one table for each state.
type keyedWriter struct {
	writer *writer
	part   *savepoint.Part
	header *savepoint.Header
	kept   []int          // nil unless tables can be shared
	tables []*entryWriter // by state; nil until the state has an entry
	order  stateOrder

	group, state int // of the last entry
}

func (w *writer) WriteKeyed(_ context.Context, part *savepoint.Part, header *savepoint.Header, kept []int) (savepoint.KeyedWriter, error) {
	k := &keyedWriter{writer: w, part: part, header: header, order: stateOrder{}, group: part.Groups.First, state: noState}
	if w.inPlace() {
		k.kept = kept
	}
	return k, nil
}

func (k *keyedWriter) Needs(state int) bool {
	return state >= len(k.kept) || k.kept[state] == savepoint.Changed
}

func (k *keyedWriter) Write(entry *savepoint.Entry) error {
	if entry.Group != k.group || entry.State != k.state || k.state == noState {
		if err := k.startRun(entry.Group, entry.State); err != nil {
			return err
		}
	}
	if err := k.tables[entry.State].add(entry); err != nil {
		return inStore(k.writer.store.dir, err)
	}
	return nil
}

func (k *keyedWriter) startRun(group, state int) error {
	// A header with a hidden end does not list all its states.
	known := state >= 0 && (state < len(k.header.States) || k.header.Hidden != "" && state < 1<<16)
	if group < k.group || !k.part.Groups.Contains(group) || !known || !k.Needs(state) {
		return k.writer.store.inPart(k.part, fmt.Errorf("an entry of state %d in key group %d is out of place", state, group))
	}
	if group == k.group {
		k.order.note(k.state, state)
	}
	if state >= len(k.tables) {
		k.tables = append(k.tables, make([]*entryWriter, state+1-len(k.tables))...)
	}
	if k.tables[state] == nil {
		k.tables[state] = &entryWriter{tableWriter: *k.writer.newTable()}
	}
	k.group, k.state = group, state
	return nil
}

func (k *keyedWriter) Finish() error {
	states := k.sharedTables()
	for state, t := range k.tables {
		if t != nil {
			written, err := t.finishState(state)
			if err != nil {
				return inStore(k.writer.store.dir, err)
			}
			states = append(states, written)
		}
	}
	states = k.order.sort(states)

	// The handle says only where the header ends, whether entries follow, and how many bytes they take.
	headerSize, size := int64(len(k.header.Bytes())), int64(0)
	for _, state := range states {
		size += state.Size
	}
	offsets := make([]int64, k.part.Groups.Count)
	if size > 0 {
		offsets[0] = headerSize
	}
	w, stream := k.writer, metadata.Relative("", headerSize+size)
	w.mutex.Lock()
	defer w.mutex.Unlock()
	w.parts[stream] = writtenPart{header: k.header.Bytes(), states: states}
	w.edits.Keyed[k.part.Subtask] = k.part.Subtask.ManagedKeyed.Rewritten(stream, offsets, k.part.Format == savepoint.Canonical)
	return nil
}

// sharedTables returns the tables that stay, under their new positions. It also notes the
// old order of the states, which the entries of the changed ones alone do not show.
func (k *keyedWriter) sharedTables() (shared []stateTable) {
	if !k.writer.inPlace() {
		return nil
	}
	previous, oldStates := noState, k.part.Header.States
	for _, t := range k.writer.store.keyedPart(k.part).States {
		state := slices.Index(k.kept, t.State)
		if state >= 0 {
			t.State = state
			shared = append(shared, t)
		} else if t.State < len(oldStates) {
			state = slices.IndexFunc(k.header.States, func(s *savepoint.State) bool { return s.Name == oldStates[t.State].Name })
		}
		if state >= 0 {
			k.order.note(previous, state)
			previous = state
		}
	}
	return shared
}
