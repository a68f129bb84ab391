package report

import (
	"cmp"
	"slices"

	"statemig/internal/arming"
	"statemig/internal/finding"
	"statemig/internal/savepoint"
)

// Counts has the number of entries of each state that was read.
type Counts = map[*savepoint.State]int64

// orEmpty makes JSON say [] and not null.
func orEmpty[T any](items []T) []T { return append([]T{}, items...) }

func describe(catalog *savepoint.Catalog, outcome Outcome) *Report {
	r := &Report{Version: Version, OK: true, Outcome: outcome, Operators: []Operator{}, States: []State{}, Findings: []finding.Finding{}}
	r.Savepoint = Savepoint{
		Location: catalog.Location, Container: cmp.Or(string(catalog.Container), "none"), Formats: []string{},
		Generation: catalog.Generation.Number, Movable: catalog.Movable, MissingFiles: orEmpty(catalog.Missing),
	}
	if file := catalog.Metadata; file != nil {
		r.Savepoint.MetadataVersion, r.Savepoint.CheckpointID, r.Savepoint.Checkpoint = int(file.Version), file.CheckpointID, file.Checkpoint
	}
	for _, op := range catalog.Operators {
		described := Operator{
			ID: op.ID.String(), Operator: op.Label(), UID: op.UID, Name: op.Name, Parallelism: op.Parallelism,
			MaxParallelism: op.MaxParallelism, Size: op.Size, Changes: []Change{}, Findings: []finding.Finding{},
		}
		for _, part := range op.Parts {
			if part.Keyed() && !slices.Contains(r.Savepoint.Formats, string(part.Format)) {
				r.Savepoint.Formats = append(r.Savepoint.Formats, string(part.Format))
			}
		}
		if i := slices.IndexFunc(op.States, func(s *savepoint.State) bool { return s.Key != nil }); i >= 0 {
			described.Key = op.States[i].Key.String()
		}
		r.Operators, r.Savepoint.Size = append(r.Operators, described), r.Savepoint.Size+op.Size
	}
	return r
}

func describeState(op *savepoint.Operator, state *savepoint.State, counts Counts) State {
	s := State{
		OperatorID: op.ID.String(), Operator: op.Label(), OperatorName: op.Name, Name: state.Name,
		Kind: string(state.Kind), TTL: state.TTL, Type: state.Type.String(),
	}
	if counts != nil {
		s.Entries = &Count{}
		s.Entries.N, s.Entries.Known = counts[state]
	}
	return s
}

// sortStates makes the order the same whichever backend wrote the savepoint.
func (r *Report) sortStates() {
	slices.SortStableFunc(r.Operators, func(a, b Operator) int { return cmp.Compare(a.Operator, b.Operator) })
	slices.SortStableFunc(r.States, func(a, b State) int {
		return cmp.Or(cmp.Compare(a.Operator, b.Operator), cmp.Compare(a.Name, b.Name), cmp.Compare(a.Kind, b.Kind))
	})
}

// OfCatalog is the report of inspect. counts is nil without a scan.
func OfCatalog(catalog *savepoint.Catalog, counts Counts) *Report {
	r := describe(catalog, Inspected)
	for _, op := range catalog.Operators {
		for _, state := range op.States {
			r.States = append(r.States, describeState(op, state, counts))
		}
	}
	r.sortStates()
	return r
}

// OfPlan is the report of check and migrate. failOn lists what fails the gate besides a rejection.
func OfPlan(plan *arming.Plan, counts Counts, failOn []string) *Report {
	r := describe(plan.Catalog, Checked)
	r.Totals, r.FailOn, r.Findings = &Totals{}, failOn, orEmpty(plan.Findings)
	if counts == nil {
		counts = Counts{}
	}
	r.OK = !r.count(r.Findings)
	for i, op := range plan.Operators {
		described := &r.Operators[i]
		if described.Findings = orEmpty(op.Findings); op.Entry != nil {
			described.Line = op.Entry.Line
		}
		if op.Removed() {
			described.Changes = []Change{{Change: "operator-removed"}}
		} else if op.Edit != nil {
			described.Changes = []Change{{Change: "operator-renamed", From: described.Operator, To: cmp.Or(op.Edit.NewUID, op.Edit.NewID.String())}}
		}
		if r.count(op.Findings) || op.Edit != nil && slices.Contains(failOn, string(arming.Migrate)) {
			r.OK = false
		}
		for _, s := range op.States {
			state := describeState(op.Operator, s.State, counts)
			state.Judgement = r.judgement(s)
			r.States, r.OK = append(r.States, state), r.OK && !state.Failed
		}
	}
	r.sortStates()
	return r
}

// count adds up warnings, and reports whether the findings fail the gate.
func (r *Report) count(findings []finding.Finding) (fails bool) {
	for _, f := range findings {
		if f.Severity == finding.Warning {
			r.Totals.Warnings++
		}
		fails = fails || r.Fails(f)
	}
	return fails
}

// Fails reports whether a finding fails the gate.
func (r *Report) Fails(f finding.Finding) bool {
	return f.Severity == finding.Error || slices.Contains(r.FailOn, string(finding.Warning))
}

func (r *Report) judgement(s *arming.StatePlan) *Judgement {
	j := &Judgement{Armed: s.Armed, Verdict: string(s.Verdict), Changes: []Change{}, Findings: orEmpty(s.Findings)}
	j.Failed = r.count(s.Findings) || s.Verdict == arming.Rejected || slices.Contains(r.FailOn, j.Verdict)
	if by := string(s.By); by != "" {
		j.By = &by
	}
	if s.Entry != nil {
		j.Line = s.Entry.Line
	}
	if s.Reconfigured != nil {
		j.Reconfigured = s.Reconfigured.String()
	}
	for _, c := range s.Changes {
		if change := (Change{Change: c.Change, Path: c.Path, From: c.From, To: c.To}); !slices.Contains(j.Changes, change) {
			j.Changes = append(j.Changes, change)
		}
	}
	t := r.Totals
	if t.States++; s.Armed {
		t.Armed++
	}
	total := map[arming.Verdict]*int{
		arming.Migrate: &t.Migrated, arming.Rejected: &t.Rejected, arming.Reconfigure: &t.Reconfigure, arming.AsIs: &t.AsIs, arming.Unchecked: &t.Unchecked,
	}[s.Verdict]
	if s.By == arming.ByFlink {
		total = &t.ByFlink
	}
	*total++
	return j
}
