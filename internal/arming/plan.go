// Package arming resolves a savepoint's catalog against the new schema. One walk over the old and new
// serializers gives both the verdict and the rewrite, so no state can be promised a migration that
// nothing performs. It does no I/O.
package arming

import (
	"slices"

	"statemig/internal/finding"
	"statemig/internal/metadata"
	"statemig/internal/reconfigure"
	"statemig/internal/rowdata"
	"statemig/internal/savepoint"
	"statemig/internal/schema"
	"statemig/internal/snapshot"
)

// Options are the run's choices. The zero value allows no change to any row.
type Options struct {
	// Evolve arms the rows of keyed state. Deep arms every row that can be rewritten.
	Evolve, Deep bool
	// Widen, DropFields, RenameFields (old path to new name) and Defaults are field rules for every state.
	Widen        bool
	DropFields   []string
	RenameFields map[string]string
	Defaults     map[string]string
	// ConfirmSwap says that the savepoint is from before the change, where its types cannot show that.
	ConfirmSwap bool
	// Applied says that this very request made the savepoint, so its rules have all been carried out.
	Applied bool
	// Now stamps the values that gain a TTL, in milliseconds.
	Now    int64
	Target reconfigure.Target
}

// Verdict says what restoring a state under the new schema takes.
type Verdict string

// The verdicts.
const (
	AsIs        Verdict = "as-is"
	Reconfigure Verdict = "reconfigure"
	Migrate     Verdict = "migrate"
	Rejected    Verdict = "rejected"
	Unchecked   Verdict = "unchecked"
)

// Migrator says who carries out a Migrate verdict.
type Migrator string

// The migrators.
const (
	ByStatemig Migrator = "statemig"
	ByFlink    Migrator = "flink"
)

// Change is one difference between the stored state and the new one.
type Change = reconfigure.Change

// Plan is the verdict on a whole savepoint.
type Plan struct {
	Catalog   *savepoint.Catalog
	Operators []*OperatorPlan
	// Findings are about the run as a whole.
	Findings []finding.Finding
}

// OperatorPlan is the verdict on one stored operator.
type OperatorPlan struct {
	Operator *savepoint.Operator
	// Entry is nil when the schema lists only its states, or nothing of it.
	Entry *schema.Operator
	// Edit is nil unless the operator is renamed or removed.
	Edit     *metadata.OperatorEdit
	Findings []finding.Finding
	States   []*StatePlan
}

// StatePlan is the verdict on one state.
type StatePlan struct {
	State *savepoint.State
	// Entry is nil when the schema says nothing about the state.
	Entry    *schema.State
	Armed    bool
	Verdict  Verdict
	By       Migrator
	Changes  []Change
	Findings []finding.Finding
	// Reconfigured is the serializer that Flink will end up with, where that is not the new job's own.
	Reconfigured *snapshot.Node

	// Remove drops the state. Otherwise a state that statemig migrates has a Rewrite for each variant.
	Remove   bool
	Rewrites map[*savepoint.State]*Rewrite

	// names are the field names that the state's rows will have, if they are known.
	names [][]string
}

// Rewrite migrates one state.
type Rewrite struct {
	// State replaces the stored one in the header.
	State *savepoint.State
	// Item rewrites one value, list element or map value, with its TTL stamp. MapKey rewrites one
	// key of a map or broadcast state. Each is nil when those bytes stay as they are.
	Item, MapKey snapshot.Walker
	// LossyKey says that two map keys may become equal, so the entries must be checked for that.
	LossyKey bool
	// Inferred are the null layouts that must be learnt from the stored entries before any is written.
	Inferred []InferredLayout
	// Stamps says that values are given Options.Now.
	Stamps bool
}

// InferredLayout is the layout of the row at Path.
type InferredLayout struct {
	Path   string
	Layout *rowdata.NullLayout
}

// ChangesEntries reports whether more than the header changes.
func (r *Rewrite) ChangesEntries() bool { return r != nil && (r.Item != nil || r.MapKey != nil) }

// Reject adds a reason and withdraws the rewrite.
func (s *StatePlan) Reject(reason finding.Finding) {
	s.addFindings(reason)
	s.Verdict, s.By, s.Remove, s.Rewrites, s.Reconfigured = Rejected, "", false, nil, nil
}

func (s *StatePlan) addFindings(findings ...finding.Finding) {
	for _, f := range findings {
		if !slices.Contains(s.Findings, f) {
			s.Findings = append(s.Findings, f)
		}
	}
}

// Note adds findings, and rejects the state if one of them is an error.
func (s *StatePlan) Note(findings ...finding.Finding) {
	for _, f := range findings {
		if s.addFindings(f); f.Severity == finding.Error {
			s.Reject(f)
		}
	}
}

// Settle withdraws the warnings with these codes, once the data has answered them.
func (s *StatePlan) Settle(codes ...finding.Code) {
	s.Findings = slices.DeleteFunc(s.Findings, func(f finding.Finding) bool {
		return f.Severity == finding.Warning && slices.Contains(codes, f.Code)
	})
}

// Written reports whether statemig has to change the state.
func (s *StatePlan) Written() bool { return s.By == ByStatemig }

// Removed reports whether the whole operator goes.
func (op *OperatorPlan) Removed() bool { return op.Edit != nil && op.Edit.Remove }

// States lists the states of all operators.
func (p *Plan) States() []*StatePlan {
	var states []*StatePlan
	for _, op := range p.Operators {
		states = append(states, op.States...)
	}
	return states
}

// Rejected reports whether anything stops the run.
func (p *Plan) Rejected() bool {
	return finding.AnyError(p.Findings) ||
		slices.ContainsFunc(p.Operators, func(op *OperatorPlan) bool { return finding.AnyError(op.Findings) }) ||
		slices.ContainsFunc(p.States(), func(s *StatePlan) bool { return s.Verdict == Rejected })
}

// Writes reports whether statemig has anything to change.
func (p *Plan) Writes() bool {
	return len(p.OperatorEdits()) > 0 || slices.ContainsFunc(p.States(), (*StatePlan).Written)
}

// OperatorEdits lists the renamed and removed operators.
func (p *Plan) OperatorEdits() []metadata.OperatorEdit {
	var edits []metadata.OperatorEdit
	for _, op := range p.Operators {
		if op.Edit != nil {
			edits = append(edits, *op.Edit)
		}
	}
	return edits
}

// Generation describes the savepoint that carrying out the plan gives.
func (p *Plan) Generation(request string, now int64) savepoint.Generation {
	if !p.Writes() {
		return p.Catalog.Generation
	}
	next := savepoint.Generation{Number: p.Catalog.Generation.Number + 1, Request: request}
	for _, op := range p.Operators {
		id := op.Operator.ID
		if op.Edit != nil {
			id = op.Edit.NewID
		}
		for _, s := range op.States {
			name := s.State.Name
			if rewrite := s.Rewrites[s.State]; rewrite != nil {
				if name = rewrite.State.Name; rewrite.Stamps {
					next.Now = now
				}
			}
			if len(s.names) > 0 && !s.Remove && !op.Removed() {
				next.Names = append(next.Names, savepoint.StateNames{Operator: id.String(), State: name, Kind: s.State.Kind, Rows: s.names})
			}
		}
	}
	return next
}
