package sqlplan

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"statemig/internal/arming"
	"statemig/internal/metadata"
	"statemig/internal/savepoint"
)

// fixtureOptions are the flags that the scenarios in interop/ are migrated with.
var fixtureOptions = map[string]Options{
	"aggregate-drop":      {DropFields: []string{"dearest", "prices"}},
	"drop-and-add":        {DropFields: []string{"item"}, ConfirmSwap: true},
	"rename-and-widen":    {RenameFields: map[string]string{"item": "article"}, Widen: true},
	"null-layout-changes": {Widen: true},
}

func eachFixture(t *testing.T, test func(t *testing.T, folder string, before, after *Plan, options Options)) {
	for _, folder := range must(filepath.Glob(fixtures + "/*/*")) {
		t.Run(must(filepath.Rel(fixtures, folder)), func(t *testing.T) {
			options := fixtureOptions[filepath.Base(folder)]
			options.Deep = true
			test(t, folder, readPlan(t, folder+"/plan-before.json"), readPlan(t, folder+"/plan-after.json"), options)
		})
	}
}

func describeStored(state *savepoint.State) string {
	types := state.Type.WithChildren(state.Type.Children...)
	for _, row := range types.Rows() {
		row.Type = row.Type.WithNames(nil)
	}
	return fmt.Sprint(state.Kind, " ", types, " ttl=", state.TTL)
}

// The new job registers the views of added aggregates itself, so only it may have more states.
func TestMigratedHeadersAreThoseThatTheNewJobWrites(t *testing.T) {
	eachFixture(t, func(t *testing.T, folder string, before, after *Plan, options Options) {
		plan := judge(t, before, after, openCatalog(t, folder+"/before"), options)
		if plan.Rejected() || !plan.Writes() {
			t.Fatalf("writes: %v, findings: %v", plan.Writes(), findingsOf(plan))
		}
		wanted := openCatalog(t, folder+"/after")
		for _, op := range plan.Operators {
			if op.Operator.HasState() {
				compareOperator(t, op, wanted)
			}
		}
	})
}

func compareOperator(t *testing.T, op *arming.OperatorPlan, wanted *savepoint.Catalog) {
	id := op.Operator.ID
	if op.Edit != nil {
		id = op.Edit.NewID
	}
	successor := wanted.Operator(id)
	if successor == nil {
		t.Fatalf("the new job has no operator for %s", op.Operator.Label())
	}
	for _, s := range op.States {
		state := s.State
		if rewrite := s.Rewrites[state]; rewrite != nil {
			state = rewrite.State
		}
		if s.Remove {
			continue
		}
		other := successor.State(state.Name)
		if other == nil {
			t.Errorf("the new job has no state %s", state.Name)
		} else if got, want := describeStored(state), describeStored(other); got != want {
			t.Errorf("state %s is\n%s, and Flink wrote\n%s", state.Name, got, want)
		}
	}
}

func TestEachSavepointFitsItsOwnPlan(t *testing.T) {
	eachFixture(t, func(t *testing.T, folder string, before, after *Plan, options Options) {
		requireAsIs(t, judge(t, before, before, openCatalog(t, folder+"/before"), options))
		requireAsIs(t, judge(t, after, after, openCatalog(t, folder+"/after"), options))
	})
}

func TestTheNewJobsSavepointIsNotMigratedAgain(t *testing.T) {
	eachFixture(t, func(t *testing.T, folder string, before, after *Plan, options Options) {
		options.ConfirmSwap = false
		plan := judge(t, before, after, openCatalog(t, folder+"/after"), options)
		if filepath.Base(folder) == "drop-and-add" {
			requireFindings(t, plan, "swap-unverified", "")
			return
		}
		requireAsIs(t, plan)
		requireFindings(t, plan, "", "already-migrated")
	})
}

func TestTwoPlansAloneGiveTheSavepointsVerdict(t *testing.T) {
	eachFixture(t, func(t *testing.T, folder string, before, after *Plan, options Options) {
		verdicts := func(plan *arming.Plan) map[string]arming.Verdict {
			all := map[string]arming.Verdict{}
			for _, op := range plan.Operators {
				for _, s := range op.States {
					all[op.Operator.ID.String()+" "+s.State.Name] = s.Verdict
				}
			}
			return all
		}
		stored := verdicts(judge(t, before, after, openCatalog(t, folder+"/before"), options))
		implied := verdicts(judge(t, before, after, must(Catalog(before)), options))
		for name, verdict := range implied {
			if stored[name] != verdict {
				t.Errorf("%s is %q from the plans, and %q from the savepoint", name, verdict, stored[name])
			}
		}
		if len(implied) < 2 {
			t.Errorf("the plan implies only %v", implied)
		}
	})
}

func TestEveryLayoutHasAFixture(t *testing.T) {
	seen := map[string]bool{}
	for _, folder := range must(filepath.Glob(fixtures + "/*/*")) {
		catalog := openCatalog(t, folder+"/before")
		for _, n := range readPlan(t, folder+"/plan-before.json").nodes {
			op := catalog.Operator(metadata.IDFromUID(n.mainUID().String()))
			seen[n.typeName] = seen[n.typeName] || n.layout != nil && op != nil && !op.Empty()
		}
	}
	for _, name := range slices.Sorted(maps.Keys(nodeTypes)) {
		if nodeTypes[name].layout != nil && !seen[name] {
			t.Errorf("no fixture has state of a %s node", name)
		}
	}
}

func TestFlinksOwnSavepointsFitTheirPlans(t *testing.T) {
	corpus := os.Getenv("STATEMIG_CORPUS")
	if corpus == "" {
		t.Skip("STATEMIG_CORPUS is not set")
	}
	plans := must(filepath.Glob(corpus + "/sql/*/plan.json"))
	if len(plans) == 0 {
		t.Fatalf("%s has no sql/*/plan.json", corpus)
	}
	for _, path := range plans {
		t.Run(filepath.Base(filepath.Dir(path)), func(t *testing.T) {
			plan := judge(t, readPlan(t, path), readPlan(t, path), openCatalog(t, filepath.Dir(path)), Options{})
			requireAsIs(t, plan)
			requireAsIs(t, judge(t, readPlan(t, path), readPlan(t, path), must(Catalog(readPlan(t, path))), Options{}))
			requireFindings(t, plan, "", "")

			// Other descriptions keep the plans from pairing as copies, so each node is found by its structure.
			shifted := must(Parse("shifted", renumbered(edited(t, path, `"description" : "`, `"description" : "new `), func(id int) int { return id + 1000 })))
			plan = judge(t, readPlan(t, path), shifted, openCatalog(t, filepath.Dir(path)), Options{})
			requireFindings(t, plan, "", "")
			for _, op := range plan.Operators {
				if _, owned := shifted.uids()[op.Operator.ID]; op.Operator.HasState() && op.Edit == nil && !owned {
					t.Errorf("operator %s keeps its old id", op.Operator.Label())
				}
			}
		})
	}
}
