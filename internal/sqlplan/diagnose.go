package sqlplan

import (
	"fmt"
	"slices"
	"strings"

	"statemig/internal/finding"
	"statemig/internal/savepoint"
	"statemig/internal/schema"
)

const sourceState = "SourceReaderState"

// placement is a plan laid over a savepoint.
type placement struct {
	plan    *Plan
	catalog *savepoint.Catalog
	owners  map[*savepoint.Operator]uid
}

func lay(plan *Plan, catalog *savepoint.Catalog) placement {
	return placement{plan, catalog, plan.owners(catalog)}
}

// holdsData is always true in a catalog that a plan implies.
func holdsData(op *savepoint.Operator) bool { return op.Stored == nil || op.HasState() && !op.Empty() }

// foreign reports whether an operator that no node owns may be a connector's that chose its own uid.
func (p placement) foreign(op *savepoint.Operator, recovered map[*savepoint.Operator]string) bool {
	candidates, _ := p.plan.candidatesFor(op)
	keyed := slices.ContainsFunc(op.States, func(s *savepoint.State) bool { return s.Kind.Keyed() })
	return len(p.owners) > 0 && len(candidates) == 0 && !keyed && op.State(sourceState) == nil && recovered[op] == ""
}

// strays lists the operators with data that the plan should own and does not.
func (p placement) strays() (strays []*savepoint.Operator, recovered map[*savepoint.Operator]string) {
	for _, op := range p.catalog.Operators {
		if _, owned := p.owners[op]; owned || !holdsData(op) {
			continue
		}
		if recovered == nil {
			recovered = recoverUIDs(p.catalog)
		}
		if !p.foreign(op, recovered) {
			strays = append(strays, op)
		}
	}
	return strays, recovered
}

// fits reports whether the plan could have written the savepoint.
func (p placement) fits() bool {
	for op, owner := range p.owners {
		if owner.differenceFrom(op) != nil {
			return false
		}
	}
	strays, _ := p.strays()
	return len(strays) == 0
}

// refuse says why the plan is not the savepoint's. guessed is set if it is the new plan, tried for want
// of the old one.
func (p placement) refuse(result *schema.Schema, guessed bool) {
	for _, op := range p.catalog.Operators {
		if owner, owned := p.owners[op]; owned {
			if d := owner.differenceFrom(op); d != nil {
				result.Operators = append(result.Operators, schema.Operator{Operator: owner.String(), Findings: p.misfit(op, owner, d, guessed)})
			}
		}
	}
	strays, recovered := p.strays()
	for _, op := range strays {
		var f finding.Finding
		subject := describeState(op)
		switch {
		case len(recovered) == 0:
			f = finding.NoCompiledPlan.At("", "the job that wrote this savepoint ran without a compiled plan, so no node of %s has the id of this %s", p.plan.Name, subject)
		case guessed:
			f = finding.OldPlanMissing.At("", "no node of %s owns this %s", p.plan.Name, subject)
		default:
			f = finding.OrphanedState.At("", "no node of the old plan %s owns this %s", p.plan.Name, subject).
				WithHint("pass the very plan that the job ran: compiling the same query again can give other ids")
		}
		findings := []finding.Finding{p.suggest(f, op, guessed)}
		if !guessed && len(recovered) > 0 && recovered[op] != "" {
			findings = slices.Insert(findings, 0, finding.PreviousMismatch.
				At("", "%s is not this savepoint's plan: it has no operator %s", p.plan.Name, recovered[op]).WithHint(wrongPlanHint))
		}
		reference := recovered[op]
		if reference == "" {
			reference = op.ID.String()
		}
		result.Operators = append(result.Operators, schema.Operator{Operator: reference, Findings: findings})
	}
}

const wrongPlanHint = "pass the plan that the job ran with --from-plan"

func (p placement) misfit(op *savepoint.Operator, owner uid, d *difference, guessed bool) []finding.Finding {
	where := owner.node.String()
	if d.state != nil {
		where += ", state " + d.state.Name
	}
	first := finding.PreviousMismatch.At(d.path, "%s is not this savepoint's plan: at %s, %s", p.plan.Name, where, d.message).WithHint(wrongPlanHint)
	if guessed {
		first = finding.OldPlanMissing.At(d.path, "the savepoint does not fit %s as it is: at %s, %s", p.plan.Name, where, d.message)
	}
	better, exact := p.plan.candidatesFor(op)
	// A node that has state of its own, and that fits it, has not traded places.
	better = slices.DeleteFunc(better, func(u uid) bool {
		for other, own := range p.owners {
			if own.node == u.node && own.isMain() && own.differenceFrom(other) == nil {
				return true
			}
		}
		return false
	})
	if !exact || len(better) == 0 {
		return []finding.Finding{first}
	}
	return []finding.Finding{first, finding.ProbableSwap.At("", "the state stored under %s fits %s of %s instead", owner, listUIDs(better), p.plan.Name)}
}

// suggest adds the operators that a stray one could be.
func (p placement) suggest(f finding.Finding, op *savepoint.Operator, guessed bool) finding.Finding {
	candidates, exact := p.plan.candidatesFor(op)
	if f.Code == finding.NoCompiledPlan && guessed {
		f.Hint = "compile the old query with COMPILE PLAN and pass that with --from-plan, to get the renames that it needs"
	}
	if len(candidates) == 0 {
		if f.Code == finding.NoCompiledPlan && !guessed {
			f.Hint = fmt.Sprintf("nothing shows its node; in a schema file, give it its uid with rename: or discard it with {operator: \"%s\", remove: true}", op.ID)
		}
		return f
	}
	evidence := "names and types"
	if !exact {
		evidence = "names, though not their types,"
	}
	f.Message += fmt.Sprintf("; by its states' %s it could be %s", evidence, listUIDs(candidates))
	if f.Code == finding.NoCompiledPlan && !guessed {
		f.Hint = fmt.Sprintf("first migrate with a schema file that lists under operators: {operator: \"%s\", rename: %s}; then with the plans", op.ID, candidates[0])
	}
	return f
}

func listUIDs(uids []uid) string {
	var texts []string
	for _, u := range uids {
		text := u.String()
		if u.node.table != nil {
			text += " (" + u.node.table.shortName() + ")"
		}
		texts = append(texts, text)
	}
	return shorten(strings.Join(texts, " or "))
}

// describeState says how much there is, and what.
func describeState(op *savepoint.Operator) string {
	facts := stateNames(op)
	if op.Stored != nil {
		facts = slices.Insert(facts, 0, fmt.Sprintf("%d bytes", op.Size))
	}
	if len(facts) == 0 {
		return "state"
	}
	return "state (" + shorten(strings.Join(facts, ", ")) + ")"
}

// flagPath writes a path as a flag takes it, where a comma or an equals sign would end it.
func flagPath(path string) string {
	names := schema.SplitPath(path)
	for i, name := range names {
		if strings.ContainsAny(name, ",=.`") {
			names[i] = "`" + strings.ReplaceAll(name, "`", "``") + "`"
		}
	}
	return strings.Join(names, ".")
}

// contrast prints a change. Its two sides read alike when only their tables differ.
func contrast(before, after any) string {
	if was := fmt.Sprint(before); was == fmt.Sprint(after) {
		return fmt.Sprintf("was %s, and now comes from another input or table", was)
	}
	return fmt.Sprintf("was %s, and is now %s", before, after)
}

// shellWord quotes an argument for a hint that users will paste.
func shellWord(text string) string {
	if strings.Trim(text, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_.=") == "" {
		return text
	}
	return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
}
