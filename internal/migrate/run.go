// Package migrate carries out a plan: a routine for each kind of state, run in parallel from any
// container into any other. It also scans and copies savepoints, which is the same walk with less to do.
package migrate

import (
	"context"
	"errors"
	"slices"
	"sync"

	"statemig/internal/arming"
	"statemig/internal/finding"
	"statemig/internal/rowdata"
	"statemig/internal/savepoint"
)

// Counts has the entries of each state that was read: values, list elements, map entries or timers.
type Counts map[*savepoint.State]int64

// errRejected stops a write when the data shows what the headers could not.
var errRejected = errors.New("a state was rejected")

// Migration is one run of a plan.
type Migration struct {
	source  savepoint.Reader
	plan    *arming.Plan
	options Options
	// plans has the plan of each state that statemig changes, under each of its variants.
	plans map[*savepoint.State]*arming.StatePlan

	mutex      sync.Mutex
	counts     Counts
	rejections map[*arming.StatePlan]finding.Finding
}

// New prepares the run of a plan that has no rejection.
func New(source savepoint.Reader, plan *arming.Plan, options Options) *Migration {
	m := &Migration{
		source: source, plan: plan, options: options, counts: Counts{},
		plans: map[*savepoint.State]*arming.StatePlan{}, rejections: map[*arming.StatePlan]finding.Finding{},
	}
	for _, op := range plan.Operators {
		for _, s := range op.States {
			if op.Removed() || !s.Remove && s.Rewrites == nil {
				continue
			}
			for _, variant := range s.State.All() {
				m.plans[variant] = s
			}
		}
	}
	return m
}

// Copy prepares a run that changes nothing, to move a savepoint into another container.
func Copy(source savepoint.Reader, options Options) *Migration {
	plan := &arming.Plan{Catalog: source.Catalog()}
	for _, op := range plan.Catalog.Operators {
		plan.Operators = append(plan.Operators, &arming.OperatorPlan{Operator: op})
	}
	return New(source, plan, options)
}

func (m *Migration) changes(part *savepoint.Part) bool {
	return slices.ContainsFunc(part.Header.States, func(s *savepoint.State) bool { return m.plans[s] != nil })
}

// Parts lists the parts that must be written. imports is the Writer's, or nil for a dry run.
func (m *Migration) Parts(imports func(*savepoint.Part) bool) (parts []*savepoint.Part) {
	for _, op := range m.plan.Operators {
		if op.Removed() {
			continue
		}
		// Flink restores all of an operator's keyed handles in the way of the first, so they turn canonical together.
		keyedChanges := slices.ContainsFunc(op.Operator.Parts, func(p *savepoint.Part) bool { return p.Keyed() && m.changes(p) })
		for _, part := range op.Operator.Parts {
			if m.changes(part) || imports != nil && part.Keyed() && (imports(part) || keyedChanges && part.Format != savepoint.Canonical) {
				parts = append(parts, part)
			}
		}
	}
	return parts
}

// Run rewrites the parts into destination, which the caller commits if the plan still has no
// rejection. With a nil destination it is a dry run: every value is rewritten, and dropped.
func (m *Migration) Run(ctx context.Context, destination savepoint.Writer, parts []*savepoint.Part) (Counts, error) {
	if err := m.inferLayouts(ctx); err != nil {
		return nil, err
	}
	units := wholeParts(parts)
	if destination == nil {
		units = splitParts(parts, m.options.Workers)
	}
	var err error
	if destination == nil || len(m.rejections) == 0 {
		err = m.options.each(ctx, units, func(ctx context.Context, u unit, meter *meter) error {
			return m.newPass(u, destination == nil).run(ctx, destination, meter)
		})
	}
	if err != nil && !errors.Is(err, errRejected) {
		return nil, err
	}
	for s, reason := range m.rejections {
		s.Settle(reason.Code)
		s.Reject(reason)
		delete(m.counts, s.State)
	}
	if destination != nil && len(m.rejections) > 0 {
		return nil, nil
	}
	for _, s := range m.plans {
		s.Settle(finding.NullLayoutUnknown, finding.MapKeyCollision)
	}
	return m.counts, nil
}

func (m *Migration) count(s *arming.StatePlan, entries int64) {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	m.counts[s.State] += entries
}

func (m *Migration) reject(s *arming.StatePlan, reason finding.Finding) {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	if _, rejected := m.rejections[s]; !rejected {
		m.rejections[s] = reason
	}
}

// rejection tells the failures that are the schema's doing from damaged bytes.
func rejection(err error) (finding.Finding, bool) {
	switch {
	case errors.Is(err, rowdata.ErrKeyCollision):
		return finding.MapKeyCollision.At("", "two stored keys of one map become equal"), true
	case errors.Is(err, rowdata.ErrMixedNullStyles):
		return finding.NullLayoutUnknown.At("", "%v, so they cannot show which the new job will use", rowdata.ErrMixedNullStyles), true
	}
	return finding.Finding{}, false
}
