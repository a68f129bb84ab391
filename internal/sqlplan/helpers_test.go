package sqlplan

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"statemig/internal/arming"
	"statemig/internal/finding"
	"statemig/internal/sampletest"
	"statemig/internal/savepoint"
)

const fixtures = "../../testdata/savepoints/sql"

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// readPlan parses a plan after replacing each old text, which must occur, with the new one that follows it.
func readPlan(t *testing.T, path string, edits ...string) *Plan {
	t.Helper()
	plan, err := Parse(filepath.Base(path), edited(t, path, edits...))
	if err != nil {
		t.Fatal(err)
	}
	return plan
}

func edited(t *testing.T, path string, edits ...string) []byte {
	t.Helper()
	text := string(must(os.ReadFile(path)))
	for pair := range slices.Chunk(edits, 2) {
		if !strings.Contains(text, pair[0]) {
			t.Fatalf("%s has no %s", path, pair[0])
		}
		text = strings.ReplaceAll(text, pair[0], pair[1])
	}
	return []byte(text)
}

func openCatalog(t *testing.T, path string) *savepoint.Catalog {
	t.Helper()
	return sampletest.Open(t, path).Catalog()
}

// judge does what `statemig check` does.
func judge(t *testing.T, before, after *Plan, catalog *savepoint.Catalog, options Options) *arming.Plan {
	t.Helper()
	plan, err := arming.Resolve(catalog, must(Derive(before, after, catalog, options)),
		arming.Options{Evolve: true, Deep: options.Deep, Widen: options.Widen, ConfirmSwap: options.ConfirmSwap})
	if err != nil {
		t.Fatal(err)
	}
	return plan
}

func findingsOf(plan *arming.Plan) []finding.Finding {
	all := slices.Clone(plan.Findings)
	for _, op := range plan.Operators {
		all = append(all, op.Findings...)
		for _, state := range op.States {
			all = append(all, state.Findings...)
		}
	}
	return all
}

// codesOf lists the codes of one severity, each once.
func codesOf(plan *arming.Plan, severity finding.Severity) string {
	var codes []string
	for _, f := range findingsOf(plan) {
		if f.Severity == severity {
			codes = append(codes, string(f.Code))
		}
	}
	slices.Sort(codes)
	return strings.Join(slices.Compact(codes), " ")
}

func requireAsIs(t *testing.T, plan *arming.Plan) {
	t.Helper()
	if plan.Rejected() || plan.Writes() {
		t.Errorf("rejected: %v, writes: %v, findings: %v", plan.Rejected(), plan.Writes(), findingsOf(plan))
	}
	for _, state := range plan.States() {
		if state.Verdict != arming.AsIs {
			t.Errorf("state %s is %s", state.State.Name, state.Verdict)
		}
	}
}
