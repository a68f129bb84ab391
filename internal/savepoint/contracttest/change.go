package contracttest

import (
	"bytes"
	"context"
	"slices"

	"statemig/internal/metadata"
	"statemig/internal/savepoint"
)

// Change is an edit whose outcome is easy to foretell. The zero Change copies.
type Change struct {
	Request string
	// Pad appends that many bytes to each value of the named keyed states.
	Pad map[string]int
	// Drop removes a keyed state.
	Drop string
	// OperatorState writes each stream of operator state anew, with the same bytes.
	OperatorState bool
	Operators     []metadata.OperatorEdit
}

func (c Change) generation(current savepoint.Generation) savepoint.Generation {
	if c.Request == "" {
		return current
	}
	return current.Next(c.Request)
}

func (c Change) padded(state string, value []byte) []byte {
	return append(slices.Clip(value), bytes.Repeat([]byte{'+'}, c.Pad[state])...)
}

// Commit writes the change and commits it, or aborts.
func (c Change) Commit(source savepoint.Reader, w savepoint.Writer) error {
	defer w.Abort()
	if err := c.Write(source, w); err != nil {
		return err
	}
	return w.Commit(context.Background(), c.Operators)
}

// Write does all but commit.
func (c Change) Write(source savepoint.Reader, w savepoint.Writer) (err error) {
	for _, part := range source.Catalog().Parts() {
		switch {
		case err != nil:
		case part.Keyed():
			err = c.writeKeyed(source, w, part)
		case c.OperatorState:
			err = copyOperatorState(source, w, part)
		}
	}
	return err
}

func (c Change) writeKeyed(source savepoint.Reader, w savepoint.Writer, part *savepoint.Part) error {
	var states []*savepoint.State
	var kept []int
	moved := map[int]int{}
	for i, state := range part.Header.States {
		if state.Name == c.Drop {
			continue
		}
		moved[i], states, kept = len(states), append(states, state), append(kept, i)
		if c.Pad[state.Name] > 0 {
			kept[len(kept)-1] = savepoint.Changed
		}
	}
	header, err := part.Header.WithStates(states)
	if err != nil || header == part.Header && !slices.Contains(kept, savepoint.Changed) && !w.Imports(part) {
		return err
	}
	out, err := w.WriteKeyed(context.Background(), part, header, kept)
	if err != nil {
		return err
	}
	err = source.ReadKeyed(context.Background(), part, part.Groups, nil, func(e *savepoint.Entry) error {
		if e.State >= len(part.Header.States) {
			return out.Write(e)
		}
		state, stays := moved[e.State]
		if !stays || !out.Needs(state) {
			return nil
		}
		e.State, e.Value = state, c.padded(states[state].Name, e.Value)
		return out.Write(e)
	})
	if err != nil {
		return err
	}
	return out.Finish()
}

func copyOperatorState(source savepoint.Reader, w savepoint.Writer, part *savepoint.Part) error {
	handle := part.Subtask.ManagedOperator
	data, err := StreamBytes(source, handle.Stream)
	if err != nil {
		return err
	}
	out, err := w.WriteOperatorState(context.Background(), part)
	if err != nil {
		return err
	}
	if _, err := out.Write(data); err != nil {
		return err
	}
	return out.Finish(handle.States)
}
