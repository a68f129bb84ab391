package migrate

import (
	"context"
	"errors"
	"slices"

	"statemig/internal/arming"
	"statemig/internal/finding"
	"statemig/internal/operatorstate"
	"statemig/internal/rowdata"
	"statemig/internal/savepoint"
)

var errLayoutsKnown = errors.New("every layout is known")

// inferLayouts learns how stored map keys lay out their NULLs, before any key is written. It rewrites
// entries and drops them until each layout has met a NULL, which usually takes a few.
func (m *Migration) inferLayouts(ctx context.Context) error {
	for _, op := range m.plan.Operators {
		for _, s := range op.States {
			for _, variant := range s.State.All() {
				if rewrite := s.Rewrites[variant]; rewrite != nil && len(rewrite.Inferred) > 0 && !op.Removed() {
					if err := m.infer(ctx, op.Operator, s, variant); err != nil {
						return err
					}
				}
			}
		}
	}
	return nil
}

func (m *Migration) infer(ctx context.Context, op *savepoint.Operator, s *arming.StatePlan, state *savepoint.State) error {
	rewrite := s.Rewrites[state]
	unknown := func(l arming.InferredLayout) bool { return l.Layout.Style() == rowdata.UnknownStyle }
	r := newRoutine(op, state, rewrite)
	// Damaged entries are left for the pass proper to report.
	visited := func(error) error {
		if !slices.ContainsFunc(rewrite.Inferred, unknown) {
			return errLayoutsKnown
		}
		return nil
	}
	for _, part := range op.Parts {
		index := slices.Index(part.Header.States, state)
		var err error
		switch {
		case index < 0:
		case part.Keyed():
			wanted := make([]bool, len(part.Header.States))
			wanted[index] = true
			err = m.source.ReadKeyed(ctx, part, part.Groups, wanted, func(e *savepoint.Entry) error { return visited(r.keyed(e)) })
		default:
			err = operatorstate.Read(ctx, m.source, part, true, func(i int, data []byte) (err error) {
				if i == index {
					_, err = r.operatorItem(data, nil)
				}
				return visited(err)
			})
		}
		if errors.Is(err, errLayoutsKnown) {
			return nil
		} else if err != nil {
			return err
		}
	}
	for _, l := range rewrite.Inferred {
		if unknown(l) && l.Layout.Guessed() {
			m.reject(s, finding.NullLayoutUnknown.At(l.Path, "a map key gains a wide decimal or timestamp, and no stored key has such a NULL to show the layout"))
		}
	}
	return nil
}
