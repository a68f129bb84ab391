package arming

import (
	"fmt"
	"strings"
	"testing"

	"statemig/internal/metadata"
	"statemig/internal/reconfigure"
	"statemig/internal/savepoint"
	"statemig/internal/schema"
	"statemig/internal/snapshot"
)

func oneStateCatalog(t *testing.T, kind savepoint.Kind, text string) (*savepoint.Catalog, *savepoint.Operator) {
	t.Helper()
	tree, err := snapshot.Parse(text)
	if err != nil {
		t.Fatal(err)
	}
	state := &savepoint.State{Name: "s", Kind: kind, Type: tree}
	if kind.Keyed() {
		state.Key, state.Namespace = snapshot.New(snapshot.Long), snapshot.New(snapshot.VoidNamespace)
	}
	op := &savepoint.Operator{ID: metadata.IDFromUID("op"), UID: "op", Parallelism: 1, MaxParallelism: 128, States: []*savepoint.State{state}}
	return &savepoint.Catalog{Operators: []*savepoint.Operator{op}}, op
}

// targetOutcome is the state's verdict, and the findings of its operator and its own as severity:code@path.
func targetOutcome(t *testing.T, catalog *savepoint.Catalog, expected *schema.Schema, target reconfigure.Target) string {
	t.Helper()
	plan, err := Resolve(catalog, expected, Options{Target: target})
	if err != nil {
		t.Fatal(err)
	}
	state := plan.States()[0]
	words := []string{string(state.Verdict)}
	findings := state.Findings
	if len(findings) == 0 {
		findings = plan.Operators[0].Findings
	}
	for _, f := range findings {
		words = append(words, fmt.Sprintf("%s:%s@%s", f.Severity, f.Code, f.Path))
	}
	return strings.Join(words, " ")
}

func TestKryoAndCustomSerializersAreReportedWithTheirPaths(t *testing.T) {
	catalog, _ := oneStateCatalog(t, savepoint.Value, "List<Pojo<'P', in Pojo<'Q', tags Kryo<'K'>>, own Custom<'S'>>>")
	const want = "unchecked warning:kryo-unverified@in.tags warning:unknown-serializer@own"
	if got := targetOutcome(t, catalog, &schema.Schema{}, reconfigure.Target{}); got != want {
		t.Errorf("got %s", got)
	}
}

func TestUnionStateIsLargeByElementsOrBytes(t *testing.T) {
	const large = "unchecked warning:large-union-state@"
	for _, c := range []struct {
		elements    int
		size, other int64
		want        string
	}{
		{largeUnionElements/2 - 1, 1 << 20, 0, "unchecked"},
		{largeUnionElements / 2, 1 << 20, 0, large},
		{1, largeUnionBytes / 2, 0, large},
		{1, 100, largeUnionBytes, "unchecked"},
	} {
		catalog, op := oneStateCatalog(t, savepoint.UnionList, "List<Long>")
		for range 2 {
			handle := &metadata.OperatorHandle{States: []metadata.OperatorState{
				{Name: "s", Mode: metadata.Union, Offsets: make([]int64, c.elements)}, {Name: "other", Offsets: []int64{c.size}},
			}}
			op.Parts = append(op.Parts, &savepoint.Part{
				Format: savepoint.OperatorStream, Header: &savepoint.Header{}, Size: c.size + c.other, Subtask: &metadata.Subtask{ManagedOperator: handle},
			})
		}
		if got := targetOutcome(t, catalog, &schema.Schema{}, reconfigure.Target{}); got != c.want {
			t.Errorf("%+v: got %s", c, got)
		}
	}
}

func TestADefaultMaxParallelismGivesWayToTheStoredOne(t *testing.T) {
	for _, c := range []struct {
		parallelism, maxParallelism int
		want                        string
	}{
		{85, 128, "as-is warning:max-parallelism-changed@"},
		{86, 256, "as-is warning:max-parallelism-changed@"},
		{85, 256, "rejected error:max-parallelism-changed@"},
	} {
		catalog, stored := oneStateCatalog(t, savepoint.Value, "Long")
		reference, op := oneStateCatalog(t, savepoint.Value, "Long")
		stored.MaxParallelism, op.Parallelism, op.MaxParallelism = 720, c.parallelism, c.maxParallelism
		if got := targetOutcome(t, catalog, schema.FromSavepoint(reference), reconfigure.Target{}); got != c.want {
			t.Errorf("%+v: got %s", c, got)
		}
	}
}

func TestAsyncStateIsNotMigratedByFlink(t *testing.T) {
	catalog, op := oneStateCatalog(t, savepoint.Value, "Pojo<'P'>")
	reference, _ := oneStateCatalog(t, savepoint.Value, "Pojo<'P', added Long>")
	op.States[0].Async = true
	if got := targetOutcome(t, catalog, schema.FromSavepoint(reference), reconfigure.Target{}); got != "rejected error:unsupported-state@" {
		t.Errorf("got %s", got)
	}
}

func TestFlink2LacksTheOldTwoPhaseCommitSnapshot(t *testing.T) {
	catalog, op := oneStateCatalog(t, savepoint.Value, "TwoPhaseCommit<Long, Void>")
	op.States[0].Type.SnapshotClass = "org.apache.flink.streaming.api.functions.sink.TwoPhaseCommitSinkFunction$StateSerializerSnapshot"
	for flink, want := range map[string]string{"1.20": "unchecked", "2.0": "rejected error:serializer-retired@"} {
		if got := targetOutcome(t, catalog, &schema.Schema{}, reconfigure.Target{Flink: flink}); got != want {
			t.Errorf("%s: got %s", flink, got)
		}
	}
}
