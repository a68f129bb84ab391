package arming

import (
	"cmp"
	"fmt"
	"slices"

	"statemig/internal/finding"
	"statemig/internal/savepoint"
	"statemig/internal/schema"
	"statemig/internal/textfile"
)

type resolver struct {
	plan    *Plan
	schema  *schema.Schema
	options Options
	byID    map[*savepoint.Operator]*OperatorPlan
	// aliases are the references to operators that only the schema's renames explain. Nil is an
	// operator that the savepoint does not have.
	aliases map[string]*OperatorPlan
	// descriptors says, for each label seen so far, whether its first user armed it.
	descriptors map[string]bool
}

// Resolve judges every state of the catalog. An error is a fault in the schema, a *textfile.Error.
func Resolve(catalog *savepoint.Catalog, expected *schema.Schema, options Options) (*Plan, error) {
	options.Evolve = options.Evolve || options.Deep
	r := &resolver{
		plan: &Plan{Catalog: catalog, Findings: slices.Clone(expected.Findings)}, schema: expected, options: options,
		byID: map[*savepoint.Operator]*OperatorPlan{}, aliases: map[string]*OperatorPlan{}, descriptors: map[string]bool{},
	}
	for _, op := range catalog.Operators {
		plan := &OperatorPlan{Operator: op}
		for _, state := range op.States {
			plan.States = append(plan.States, &StatePlan{State: state, Verdict: Unchecked, names: knownNames(state.Type)})
		}
		r.plan.Operators, r.byID[op] = append(r.plan.Operators, plan), plan
	}
	if err := r.resolveOperators(); err != nil {
		return nil, err
	}
	if err := r.resolveStates(); err != nil {
		return nil, err
	}
	for _, op := range r.plan.Operators {
		r.finishOperator(op)
	}
	checkTarget(r.plan, expected, options)
	return r.plan, r.applyIgnores()
}

func (r *resolver) errorAt(at schema.Position, format string, args ...any) error {
	return &textfile.Error{File: r.schema.Source, Line: at.Line, Column: at.Column, Message: fmt.Sprintf(format, args...)}
}

// unknownName explains a name that the savepoint lacks.
func (r *resolver) unknownName(at schema.Position, what, name string, candidates []string) error {
	advice := "`statemig inspect` lists what there is; if it is new, say new: true"
	if nearest := textfile.Nearest(name, candidates); nearest != "" {
		advice = fmt.Sprintf("did you mean %q? If it is new, say new: true", nearest)
	}
	return r.errorAt(at, "the savepoint has no %s; %s", what, advice)
}

// alreadyRemoved reports whether something that is to be removed, and is not there, may well have been
// removed by an earlier run. Otherwise its name is taken for a slip.
func (r *resolver) alreadyRemoved(name string, candidates []string) bool {
	return r.options.Applied || r.plan.Catalog.Generation.Number > 0 && textfile.Nearest(name, candidates) == ""
}

// finishOperator adds what follows from the operator's storage and from its own findings.
func (r *resolver) finishOperator(op *OperatorPlan) {
	stored := op.Operator
	if r.schema.Complete && op.Entry == nil && stored.HasState() {
		orphaned := finding.OrphanedState.At("", "operator %s holds %d bytes of state, and the new job has no such operator", stored.Label(), stored.Size)
		if stored.Empty() {
			orphaned = finding.OrphanedState.At("", "operator %s is not in the new job; its states are empty", stored.Label()).
				WithHint("remove it with remove: true, or restore with allowNonRestoredState").AsWarning()
		}
		op.Findings = append(op.Findings, orphaned)
	}
	if stored.HasChannelState() {
		op.Findings = append(op.Findings, finding.ChannelState.At("", "operator %s holds in-flight records of an unaligned checkpoint", stored.Label()))
	}
	op.Findings = append(op.Findings, Unlisted(stored)...)
	for _, s := range op.States {
		switch {
		case op.Removed():
			s.Verdict, s.By, s.Remove, s.Changes = Migrate, ByStatemig, true, []Change{{Change: "operator-removed"}}
		case s.Written():
			s.Note(obstacles(stored, s.State.Kind.Keyed())...)
		case op.Edit != nil && s.Verdict != Rejected:
			s.Verdict, s.By = Migrate, ByStatemig
		}
		if op.Edit != nil && !op.Removed() {
			s.Changes = append(s.Changes, Change{Change: "operator-renamed", From: stored.Label(), To: cmp.Or(op.Edit.NewUID, op.Edit.NewID.String())})
		}
		if !s.State.Readable() && !s.Remove && s.Verdict != Rejected {
			s.Note(finding.UnknownSerializer.At("", "the serializer %s is not known, so the state is copied as bytes", s.State.Type.ClassName).AsWarning())
		}
		for _, f := range op.Findings {
			if f.Severity == finding.Error {
				s.Reject(f)
			}
		}
	}
}

// Unlisted warns if the operator may have states that the catalog lacks.
func Unlisted(op *savepoint.Operator) (warnings []finding.Finding) {
	if hidden := op.HiddenBy(); hidden != "" {
		warnings = append(warnings, finding.UnknownSerializer.At("", "some states of operator %s cannot be listed: the end of the snapshot %s cannot be found", op.Label(), hidden).AsWarning())
	}
	if op.HasChangelog() {
		warnings = append(warnings, finding.UnsupportedState.At("", "operator %s has changelog state, so only the states that Flink had materialized are listed", op.Label()).AsWarning())
	}
	return warnings
}

// obstacles says why an operator's keyed or operator state streams cannot be rewritten.
func obstacles(op *savepoint.Operator, keyed bool) (found []finding.Finding) {
	for _, part := range op.Parts {
		if part.Keyed() != keyed {
			continue
		}
		if part.Format == savepoint.Changelog {
			found = append(found, finding.UnsupportedState.At("", "the operator's keyed state is changelog state"))
		}
		if hidden := part.Header.Hidden; hidden != "" {
			found = append(found, finding.UnknownSerializer.At("", "the header of its stream cannot be read past the serializer %s", hidden))
		}
		for _, other := range part.Header.States {
			if other.Async {
				found = append(found, finding.UnsupportedState.At("", "state %q of this operator belongs to the asynchronous state API, which has no canonical form", other.Name).
					WithHint("leave this operator's keyed state as it is"))
			}
			if part.Format == savepoint.Heap && (!other.Type.Walkable() || !other.Key.Walkable() || !other.Namespace.Walkable()) {
				found = append(found, finding.UnknownSerializer.At("", "it shares a heap backend stream with state %q, whose values only their own serializer can step over", other.Name).
					WithHint("take a canonical savepoint"))
			}
		}
		if len(found) > 0 {
			break
		}
	}
	return found
}

func (r *resolver) applyIgnores() error {
	for _, ignore := range r.schema.Ignore {
		operators := r.plan.Operators
		if ignore.Operator != "" {
			op, err := r.findOperator(ignore.Operator, ignore.Position, false)
			if err != nil {
				return err
			}
			if operators = nil; op != nil {
				operators = []*OperatorPlan{op}
			}
		}
		ignored := func(f finding.Finding) bool { return f.Severity == finding.Warning && f.Code == ignore.Code }
		if ignore.Operator == "" && ignore.State == "" {
			r.plan.Findings = slices.DeleteFunc(r.plan.Findings, ignored)
		}
		for _, op := range operators {
			if ignore.State == "" {
				op.Findings = slices.DeleteFunc(op.Findings, ignored)
			}
			for _, s := range op.States {
				if ignore.State == "" || ignore.State == s.State.Name || s.Entry != nil && ignore.State == s.Entry.Name {
					s.Settle(ignore.Code)
				}
			}
		}
	}
	return nil
}
