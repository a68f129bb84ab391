package arming

import (
	"slices"
	"strings"

	"statemig/internal/finding"
	"statemig/internal/metadata"
	"statemig/internal/schema"
)

func (r *resolver) operatorNames() (names []string) {
	for _, op := range r.plan.Catalog.Operators {
		names = append(names, op.Label())
		if op.Name != "" {
			names = append(names, op.Name)
		}
	}
	return names
}

// findOperator returns nil for an operator that is known not to be stored, or that may be new.
func (r *resolver) findOperator(reference string, at schema.Position, mayBeNew bool) (*OperatorPlan, error) {
	if op, aliased := r.aliases[reference]; aliased {
		return op, nil
	}
	switch found := r.plan.Catalog.Find(reference); {
	case len(found) == 1:
		return r.byID[found[0]], nil
	case len(found) > 1:
		var labels []string
		for _, op := range found {
			labels = append(labels, op.Label())
		}
		return nil, r.errorAt(at, "%d operators are named %q; give one of their uids or ids: %s", len(found), reference, strings.Join(labels, ", "))
	case mayBeNew:
		return nil, nil
	}
	return nil, r.unknownName(at, "operator "+quote(reference), reference, r.operatorNames())
}

func quote(name string) string { return `"` + name + `"` }

// identify reads a reference as an id, or else as a uid.
func identify(reference string) (id metadata.OperatorID, uid string) {
	if id, isID := metadata.ParseID(reference); isID {
		return id, ""
	}
	return metadata.IDFromUID(reference), reference
}

func (r *resolver) resolveOperators() error {
	var moves []move[metadata.OperatorID]
	var moving []*schema.Operator
	for i := range r.schema.Operators {
		entry := &r.schema.Operators[i]
		if entry.Rename == "" && !entry.Remove {
			continue
		}
		op, err := r.findOperator(entry.Operator, entry.Position, true)
		if err != nil {
			return err
		}
		m := move[metadata.OperatorID]{remove: entry.Remove}
		m.from, _ = identify(entry.Operator)
		if m.to, _ = identify(entry.Rename); op != nil {
			m.from = op.Operator.ID
		}
		if m.remove || m.from != m.to {
			moves, moving = append(moves, m), append(moving, entry)
		}
	}
	stored := func(id metadata.OperatorID) bool { return r.plan.Catalog.Operator(id) != nil }
	for i, outcome := range judgeMoves(moves, stored, r.schema.Derived, r.options.Applied && !r.schema.Derived) {
		if err := r.moveOperator(moving[i], moves[i], outcome); err != nil {
			return err
		}
	}
	for i := range r.schema.Operators {
		entry := &r.schema.Operators[i]
		op, err := r.findOperator(entry.Operator, entry.Position, entry.New)
		switch {
		case err != nil:
			return err
		case op == nil:
			r.aliases[entry.Operator] = nil
			r.plan.Findings = append(r.plan.Findings, entry.Findings...)
		case op.Entry != nil && !r.schema.Derived:
			return r.errorAt(entry.Position, "operator %q is listed twice, here and in line %d", entry.Operator, op.Entry.Line)
		default:
			op.Entry, op.Findings = entry, slices.Concat(op.Findings, entry.Findings)
		}
	}
	return nil
}

func (r *resolver) moveOperator(entry *schema.Operator, m move[metadata.OperatorID], outcome moveOutcome) error {
	catalog := r.plan.Catalog
	switch {
	case outcome == moveUnknown && !entry.New && (!m.remove || !r.alreadyRemoved(entry.Operator, r.operatorNames())):
		return r.unknownName(entry.Position, "operator "+quote(entry.Operator), entry.Operator, r.operatorNames())
	case outcome == moveUnknown, outcome == moveDone && m.remove:
		r.aliases[entry.Operator] = nil
		return nil
	case outcome == moveDone:
		catalog.Find(entry.Rename)
		r.aliases[entry.Operator] = r.byID[catalog.Operator(m.to)]
		return nil
	}
	op := r.byID[catalog.Operator(m.from)]
	switch {
	case outcome == moveTaken:
		op.Findings = append(op.Findings, finding.NameTaken.At("", "operator %s cannot become %s: another operator has that id", entry.Operator, entry.Rename))
	case outcome == moveCycle && !r.options.ConfirmSwap:
		op.Findings = append(op.Findings, finding.SwapUnverified.At("", "operators %s and %s trade places, and both are stored either way", entry.Operator, entry.Rename))
	}
	op.Edit = &metadata.OperatorEdit{ID: m.from, Remove: m.remove, NewID: m.to, NewName: entry.NewName}
	if _, op.Edit.NewUID = identify(entry.Rename); !m.remove && catalog.Operator(m.to) == nil {
		r.aliases[entry.Rename] = op
	}
	return nil
}
