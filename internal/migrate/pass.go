package migrate

import (
	"context"
	"errors"

	"statemig/internal/arming"
	"statemig/internal/operatorstate"
	"statemig/internal/savepoint"
	"statemig/internal/snapshot"
)

// removed is the target of a state that is not written.
const removed = -1

// pass takes one unit from the source to the destination.
type pass struct {
	migration *Migration
	unit      unit
	dry       bool
	// lanes has an element for each state of the old header.
	lanes []lane
	// states is the new header's, and kept is as savepoint.Writer takes it.
	states []*savepoint.State
	kept   []int
}

// lane is what happens to one state's entries.
type lane struct {
	// plan and routine are nil for a state that is only copied.
	plan    *arming.StatePlan
	routine *routine
	target  int
	written bool
	// keys is set where rewritten map keys might collide.
	keys *keySet
}

func (m *Migration) newPass(u unit, dry bool) *pass {
	p := &pass{migration: m, unit: u, dry: dry}
	for i, state := range u.part.Header.States {
		l, kept, next := lane{plan: m.plans[state], target: len(p.states)}, i, state
		if l.plan != nil {
			rewrite := l.plan.Rewrites[state]
			if l.routine = newRoutine(u.part.Operator, state, rewrite); rewrite != nil {
				if next = rewrite.State; rewrite.ChangesEntries() {
					kept = savepoint.Changed
				}
				if rewrite.LossyKey {
					l.keys = &keySet{}
				}
			}
		}
		if l.plan != nil && l.plan.Remove {
			l.target = removed
		} else {
			p.states, p.kept = append(p.states, next), append(p.kept, kept)
		}
		p.lanes = append(p.lanes, l)
	}
	return p
}

func (p *pass) run(ctx context.Context, destination savepoint.Writer, meter *meter) (err error) {
	defer func() {
		for _, l := range p.lanes {
			if l.plan != nil {
				p.migration.count(l.plan, l.routine.entries)
			}
			if l.keys != nil {
				err = errors.Join(err, l.keys.close())
			}
		}
	}()
	header, err := p.unit.part.Header.WithStates(p.states)
	if err != nil {
		return err
	}
	if p.unit.part.Keyed() {
		return p.keyed(ctx, destination, header, meter)
	}
	return p.operatorState(ctx, destination, header)
}

func (p *pass) keyed(ctx context.Context, destination savepoint.Writer, header *savepoint.Header, meter *meter) (err error) {
	var out savepoint.KeyedWriter
	if !p.dry {
		if out, err = destination.WriteKeyed(ctx, p.unit.part, header, p.kept); err != nil {
			return err
		}
	}
	wanted := make([]bool, len(p.lanes))
	for i := range p.lanes {
		l := &p.lanes[i]
		l.written = out != nil && l.target != removed && out.Needs(l.target)
		wanted[i] = l.written || l.plan != nil
	}
	if p.unit.part.Header.Hidden != "" {
		// The states that the header hides are copied with the rest.
		wanted = nil
	}
	group := p.unit.groups.First
	err = p.migration.source.ReadKeyed(ctx, p.unit.part, p.unit.groups, wanted, func(e *savepoint.Entry) error {
		if e.Group != group {
			if err := p.checkKeys(group); err != nil {
				return err
			}
			group = e.Group
			meter.reach(group)
		}
		if e.State >= len(p.lanes) {
			return out.Write(e)
		}
		l := &p.lanes[e.State]
		if l.routine != nil {
			if err := l.routine.keyed(e); err != nil {
				if err := p.failed(e.State, group, err); err != nil {
					return err
				}
			}
			if l.keys != nil {
				l.keys.add(e.Key)
			}
		}
		if !l.written {
			return nil
		}
		e.State = l.target
		return out.Write(e)
	})
	if err == nil {
		err = p.checkKeys(group)
	}
	if err != nil || out == nil {
		return err
	}
	return out.Finish()
}

// failed decides what an entry's error means. Nil lets the pass go on, with that state only counted.
func (p *pass) failed(state, group int, cause error) error {
	l, stored := &p.lanes[state], p.unit.part.Header.States[state]
	reason, rejected := rejection(cause)
	switch {
	case rejected && !p.dry:
		p.migration.reject(l.plan, reason)
		return errRejected
	case rejected:
		p.migration.reject(l.plan, reason)
		l.routine = &routine{}
		return nil
	case errors.Is(cause, snapshot.ErrOpaque) && !l.routine.rewritesItem && !l.routine.rewritesKey:
		// The walk was only to count the elements.
		return nil
	}
	return &savepoint.EntryError{Part: p.unit.part, State: stored.Name, Group: group, Cause: cause}
}

// checkKeys ends a key group. Equal entry keys can only be in the same one.
func (p *pass) checkKeys(group int) error {
	for i, l := range p.lanes {
		if l.keys == nil {
			continue
		}
		if cause := l.keys.check(); cause != nil {
			if err := p.failed(i, group, cause); err != nil {
				return err
			}
		}
	}
	return nil
}

func (p *pass) operatorState(ctx context.Context, destination savepoint.Writer, header *savepoint.Header) (err error) {
	var out *operatorstate.Writer
	if !p.dry {
		if out, err = operatorstate.NewWriter(ctx, destination, p.unit.part, header); err != nil {
			return err
		}
	}
	err = operatorstate.Read(ctx, p.migration.source, p.unit.part, true, func(state int, data []byte) (err error) {
		l := &p.lanes[state]
		if l.routine != nil {
			var seenKey func([]byte)
			if l.keys != nil {
				seenKey = l.keys.add
			}
			if data, err = l.routine.operatorItem(data, seenKey); err != nil {
				err = p.failed(state, 0, err)
			}
		}
		if err == nil {
			err = p.checkKeys(0)
		}
		if err != nil || out == nil || l.target == removed {
			return err
		}
		return out.Add(l.target, data)
	})
	if err != nil || out == nil {
		return err
	}
	return out.Finish()
}
