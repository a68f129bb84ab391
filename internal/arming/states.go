package arming

import (
	"cmp"
	"fmt"
	"slices"

	"statemig/internal/finding"
	"statemig/internal/savepoint"
	"statemig/internal/schema"
)

// stateName identifies a state within the savepoint.
type stateName struct {
	operator *OperatorPlan
	scope    savepoint.Kind
	name     string
}

func (n stateName) find() *StatePlan {
	if n.operator == nil {
		return nil
	}
	for _, s := range n.operator.States {
		if s.State.Name == n.name && s.State.Kind.Scope() == n.scope {
			return s
		}
	}
	return nil
}

func (op *OperatorPlan) stateNames() (names []string) {
	for _, s := range op.States {
		names = append(names, s.State.Name)
	}
	return names
}

// pairing is a schema entry and the stored state that it is about, if there is one.
type pairing struct {
	entry    *schema.State
	stored   stateName
	outcome  moveOutcome
	isMoving bool
}

// storedName settles the scope: keyed state, operator lists and broadcast state may share a name.
func (r *resolver) storedName(op *OperatorPlan, entry *schema.State) (stateName, error) {
	name := stateName{operator: op, name: cmp.Or(entry.PreviousName, entry.Name)}
	if entry.Kind != "" {
		name.scope = entry.Kind.Scope()
	}
	if op == nil || name.find() != nil {
		return name, nil
	}
	for _, candidate := range []string{name.name, entry.Name} {
		matches := slices.DeleteFunc(slices.Clone(op.States), func(s *StatePlan) bool { return s.State.Name != candidate })
		switch {
		case len(matches) > 1 && entry.Kind == "":
			return name, r.errorAt(entry.Position, "operator %s has a %s state and a %s state named %q; say which with kind:",
				op.Operator.Label(), matches[0].State.Kind, matches[1].State.Kind, candidate)
		case len(matches) == 1 && (!entry.New || entry.Kind == ""):
			name.scope = matches[0].State.Kind.Scope()
			return name, nil
		}
	}
	return name, nil
}

func (r *resolver) pairStates() ([]pairing, error) {
	pairs := make([]pairing, len(r.schema.States))
	var moves []move[stateName]
	var moving []*pairing
	for i := range pairs {
		entry := &r.schema.States[i]
		op, err := r.findOperator(entry.Operator, entry.Position, entry.New)
		if err != nil {
			return nil, err
		}
		pairs[i].entry = entry
		if pairs[i].stored, err = r.storedName(op, entry); err != nil {
			return nil, err
		}
		if from := pairs[i].stored; entry.Remove || from.name != entry.Name {
			moves = append(moves, move[stateName]{from: from, to: stateName{op, from.scope, entry.Name}, remove: entry.Remove})
			moving = append(moving, &pairs[i])
		}
	}
	derived := r.schema.Derived || len(pairs) > 0 && pairs[0].entry.Derived
	vacated := map[stateName]bool{}
	for i, outcome := range judgeMoves(moves, func(n stateName) bool { return n.find() != nil }, derived, r.options.Applied && !derived) {
		if moving[i].outcome, moving[i].isMoving = outcome, true; outcome == moveDone {
			moving[i].stored, moving[i].isMoving = moves[i].to, false
		} else {
			vacated[moves[i].from] = true
		}
	}
	for i, pair := range pairs {
		// A new state may take the name of one that moves away.
		if pair.entry.New && !pair.isMoving && vacated[pair.stored] || pair.entry.Remove && pair.outcome == moveDone {
			pairs[i].stored.name, pairs[i].outcome = "", moveDone
		}
	}
	return pairs, nil
}

func (r *resolver) resolveStates() error {
	pairs, err := r.pairStates()
	if err != nil {
		return err
	}
	for _, pair := range pairs {
		entry, op, s := pair.entry, pair.stored.operator, pair.stored.find()
		switch {
		case s == nil:
			if err := r.absentState(pair); err != nil {
				return err
			}
		case s.Entry != nil:
			return r.errorAt(entry.Position, "state %q of operator %s is listed twice, here and in line %d", s.State.Name, op.Operator.Label(), s.Entry.Line)
		default:
			s.Entry = entry
			r.judge(s, pair)
		}
	}
	return nil
}

// absentState handles an entry for a state that is not stored. It still takes its descriptor.
func (r *resolver) absentState(pair pairing) error {
	entry, op := pair.entry, pair.stored.operator
	if op != nil && !entry.New && op.Operator.HasChangelog() {
		op.Findings = append(op.Findings, finding.UnsupportedState.At("", "state %q cannot be checked: operator %s has it, if at all, only in its changelog", entry.Name, op.Operator.Label()))
		return nil
	}
	if op != nil && !entry.New && (!entry.Remove || pair.outcome != moveDone && !r.alreadyRemoved(entry.Name, op.stateNames())) {
		name := cmp.Or(entry.PreviousName, entry.Name)
		return r.unknownName(entry.Position, fmt.Sprintf("state %s in operator %s", quote(name), op.Operator.Label()), name, op.stateNames())
	}
	findings := entry.Findings
	if entry.Type != nil && !entry.Remove {
		state := &savepoint.State{Name: entry.Name, Kind: cmp.Or(entry.Kind, savepoint.Value), Type: entry.Type}
		_, shared := r.arm(state, entry)
		findings = slices.Concat(findings, shared)
	}
	if op != nil && finding.AnyError(findings) {
		// It has no stored state to be reported with, so it gets a row of its own.
		s := &StatePlan{State: &savepoint.State{Name: entry.Name, Kind: cmp.Or(entry.Kind, savepoint.Value), Type: entry.Type}, Entry: entry}
		if s.Note(findings...); entry.Type != nil {
			op.States = append(op.States, s)
			return nil
		}
	}
	if op != nil {
		op.Findings = append(op.Findings, findings...)
	} else {
		r.plan.Findings = append(r.plan.Findings, findings...)
	}
	return nil
}
