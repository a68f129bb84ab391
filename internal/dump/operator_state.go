package dump

import (
	"context"
	"slices"

	"statemig/internal/javaio"
	"statemig/internal/operatorstate"
	"statemig/internal/savepoint"
	"statemig/internal/snapshot"
)

func (d *dumper) dumpOperatorState(ctx context.Context, part *savepoint.Part) error {
	states := part.Header.States
	if !slices.ContainsFunc(states, func(s *savepoint.State) bool { return d.wants(s.Name) }) {
		return nil
	}
	printers, printed := make([]*printer, len(states)), make([]int64, len(states))
	return operatorstate.Read(ctx, d.source, part, false, func(state int, data []byte) error {
		if !d.wants(states[state].Name) {
			return nil
		} else if printers[state] == nil {
			printers[state] = d.newPrinter(part, states[state])
		}
		p := printers[state]
		if p.state.Kind == savepoint.Broadcast {
			return p.printBroadcast(data)
		}
		line := number(append(p.line[:0], p.start...), "index", printed[state])
		printed[state]++
		return p.finish(p.appendItem(line, javaio.NewDecoder(data, 0), true))
	})
}

// printBroadcast prints the whole state as one run of bytes if its entries, which have no lengths,
// cannot be told apart.
func (p *printer) printBroadcast(data []byte) error {
	if err := p.checkBroadcast(data); err != nil {
		return p.finish(p.undecoded(append(p.line[:0], p.start...), valueMember, data, err))
	}
	d := javaio.NewDecoder(data, 0)
	for n := d.Count(1); n > 0; n-- {
		line := p.mapKey.Shape.AppendJSON(member(append(p.line[:0], p.start...), mapKeyMember), p.mapKey.Read(d))
		if err := p.finish(p.appendItem(line, d, false)); err != nil {
			return err
		}
	}
	return nil
}

func (p *printer) checkBroadcast(data []byte) error {
	d := javaio.NewDecoder(data, 0)
	for n := d.Count(1); n > 0 && d.Err() == nil; n-- {
		if p.mapKey == nil {
			return snapshot.ErrOpaque
		}
		p.mapKey.Read(d)
		p.item.Read(d)
	}
	d.End("the broadcast state")
	return d.Err()
}
