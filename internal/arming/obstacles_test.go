package arming_test

import (
	"testing"

	"statemig/internal/arming"
	"statemig/internal/metadata"
	"statemig/internal/savepoint"
	"statemig/internal/schema"
)

func TestWhatKeepsASoundChangeFromBeingWritten(t *testing.T) {
	const stored = "states:\n- {operator: op, name: s, type: ROW<a INT>}\n- {operator: op, name: other, type: \"Kryo<'K'>\"}\n- {operator: idle, name: n, type: Long}\n"
	const changed = "states: [{operator: op, name: s, type: 'ROW<a INT, b INT>'}]"
	inFlight := &metadata.Operator{Subtasks: []*metadata.Subtask{{Inputs: []*metadata.ChannelHandle{{}}}}}
	for _, c := range []struct {
		name, want string
		rejected   bool
		alter      func(part *savepoint.Part, idle *savepoint.Operator, expected *schema.Schema)
	}{
		{"nothing", "migrate armed bytes", false, func(*savepoint.Part, *savepoint.Operator, *schema.Schema) {}},
		{"changelog", "rejected armed unsupported-state", true, func(p *savepoint.Part, _ *savepoint.Operator, _ *schema.Schema) { p.Format = savepoint.Changelog }},
		{"Kryo in a heap stream", "rejected armed unknown-serializer", true, func(p *savepoint.Part, _ *savepoint.Operator, _ *schema.Schema) { p.Format = savepoint.Heap }},
		{"hidden states", "rejected armed unknown-serializer", true, func(p *savepoint.Part, _ *savepoint.Operator, _ *schema.Schema) { p.Header.Hidden = "a.B" }},
		{"an asynchronous neighbour", "rejected armed unsupported-state", true, func(p *savepoint.Part, _ *savepoint.Operator, _ *schema.Schema) { p.Header.States[1].Async = true }},
		{"in-flight records", "rejected armed channel-state", true, func(p *savepoint.Part, _ *savepoint.Operator, _ *schema.Schema) { p.Operator.Stored = inFlight }},
		{"in-flight records of a stateless operator", "migrate armed bytes", true, func(_ *savepoint.Part, idle *savepoint.Operator, _ *schema.Schema) {
			idle.States, idle.Stored = nil, inFlight
		}},
		{"an operator that the new job lacks", "migrate armed bytes", true, func(_ *savepoint.Part, _ *savepoint.Operator, s *schema.Schema) {
			s.Complete, s.Operators = true, []schema.Operator{{Operator: "op"}}
		}},
	} {
		t.Run(c.name, func(t *testing.T) {
			baseline, _ := schema.Parse("stored.yaml", []byte(stored))
			expected, _ := schema.Parse("schema.yaml", []byte(changed))
			catalog, err := baseline.Catalog()
			if err != nil {
				t.Fatal(err)
			}
			op := catalog.Operators[0]
			op.Parts = []*savepoint.Part{{Operator: op, Format: savepoint.Canonical, Header: &savepoint.Header{States: op.States}}}
			c.alter(op.Parts[0], catalog.Operators[1], expected)
			plan, err := arming.Resolve(catalog, expected, evolve)
			if err != nil {
				t.Fatal(err)
			}
			if got := summary(plan.States()[0]); got != c.want || plan.Rejected() != c.rejected {
				t.Errorf("the state is %q, and the plan rejected: %t", got, plan.Rejected())
			}
		})
	}
}

func TestARejectionCannotBeIgnored(t *testing.T) {
	const ignore = "ignore: [{code: names-missing}]\n"
	for row, want := range map[string]string{"ROW<a INT>": "as-is armed", "ROW<a INT, b INT>": "rejected armed names-missing"} {
		plan, err := resolve(oneState("type: ROW<_ INT>"), ignore+oneState("type: "+row), evolve)
		if err != nil || summary(plan.States()[0]) != want {
			t.Errorf("%s is not %q: %v", row, want, err)
		}
	}
	plan, err := resolve("operators: [{operator: a}, {operator: b}]", "{ignore: [{code: name-taken}], operators: [{operator: a, rename: b}]}", evolve)
	if err != nil || !plan.Rejected() {
		t.Errorf("an operator's rejection was ignored: %v", err)
	}
}
