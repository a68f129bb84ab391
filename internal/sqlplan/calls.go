package sqlplan

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"

	"statemig/internal/finding"
	"statemig/internal/schema"
)

// An aggregate call has fields in the accumulator row, which are mapped like any others, and may have
// views: states of their own, named by the call's position.

// keepAccumulators gives kept calls the stored types that a plan cannot, and rejects the changes that
// a call's views would not survive.
func (m *fieldMap) keepAccumulators(was, is *layout, before, after []column) {
	m.checkDistincts(was, is)
	for to := range after {
		from := slices.IndexFunc(before, func(c column) bool { return m.same(c.term, after[to].term) })
		if from >= 0 && is.accumulators.opaque[to] {
			after[to].Type = before[from].Type
		}
	}
	for i, a := range was.accumulators.calls {
		to := m.successor(was.accumulators, is.accumulators, i)
		if to < 0 {
			continue
		}
		b := is.accumulators.calls[to]
		keepsValues := a.distinct
		for j, c := range before {
			keepsValues = keepsValues || was.accumulators.opaque[j] && c.term.args[0] == a.term
		}
		copies := slices.DeleteFunc(slices.Clone(is.accumulators.calls), func(c aggregateCall) bool { return !m.sameCall(a, c) })
		if keepsValues && len(copies) > 1 && !slices.EqualFunc(was.accumulators.calls, is.accumulators.calls, m.sameCall) {
			m.report(finding.UnsupportedAggregate.At("", "the new plan computes %s twice, and only one of the calls can have its state", a.term))
		}
		if keepsValues && !rowOf(a.args).SameFieldTypes(rowOf(b.args)) {
			m.report(finding.TypeChanged.At("", "the arguments of %s were %s and are now %s, and its state holds their values",
				a.term, rowOf(named(a.args)), rowOf(named(b.args))).WithHint("cast the argument to its old type"))
		}
	}
}

func (l *lineage) sameCall(a, b aggregateCall) bool { return l.same(a.term, b.term) }

// successor returns the new position of the i-th old call, or -1.
func (l *lineage) successor(was, is *accumulators, i int) int {
	if i < len(is.calls) && l.sameCall(was.calls[i], is.calls[i]) {
		return i
	}
	return slices.IndexFunc(is.calls, func(c aggregateCall) bool { return l.sameCall(was.calls[i], c) })
}

// viewName matches the states that belong to the call, or to the group of DISTINCT calls, at a position.
var viewName = regexp.MustCompile(`^(agg|distinctAcc_)(\d{1,6})(\$.+|_null_state|)$`)

// followCall renames or removes a view as its call moves or goes. The row reports a call that goes unasked.
func (u *upgrade) followCall(entry *schema.State, was, is *layout) {
	parts := viewName.FindStringSubmatch(entry.Name)
	from, _ := strconv.Atoi(parts[2])
	var to int
	switch before, after := was.accumulators, is.accumulators; {
	case parts[1] == "agg" && from < len(before.calls):
		to = u.successor(before, after, from)
	case parts[1] != "agg" && from < len(before.distincts):
		to = u.distinctSuccessor(before.distincts[from], after)
	default:
		entry.Findings = append(entry.Findings, finding.PreviousMismatch.At("", "the old plan has no call that this state belongs to").WithHint(wrongPlanHint))
		return
	}
	if to < 0 {
		*entry = schema.State{Operator: entry.Operator, Name: entry.Name, Kind: entry.Kind, Remove: true, Derived: true}
	} else if to != from {
		entry.PreviousName, entry.Name = entry.Name, fmt.Sprint(parts[1], to, parts[3])
	}
}

func (l *lineage) distinctSuccessor(group []aggregateCall, is *accumulators) int {
	return slices.IndexFunc(is.distincts, func(other []aggregateCall) bool { return l.same(group[0].term.args[0], other[0].term.args[0]) })
}

// checkDistincts guards the state that calls on the same arguments share. For each value it has a bit
// for each call, in order, so calls can be appended. With retractions it has counts, in an array of fixed size.
func (m *fieldMap) checkDistincts(was, is *layout) {
	const bitsInAWord = 64
	for _, group := range was.accumulators.distincts {
		to := m.distinctSuccessor(group, is.accumulators)
		if to < 0 {
			continue
		}
		kept := is.accumulators.distincts[to]
		f := finding.UnsupportedAggregate.At("", "the calls on %s share one state, and their list changed", group[0].term.args[0])
		if !was.retracts && len(kept) <= bitsInAWord {
			kept, f = kept[:min(len(kept), len(group))], f.WithHint("keep those calls in their order, and put new ones after them")
		}
		if !slices.EqualFunc(group, kept, m.sameCall) {
			m.report(f)
		}
	}
}
