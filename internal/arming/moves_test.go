package arming_test

import (
	"fmt"
	"strings"
	"testing"

	"statemig/internal/arming"
)

func describeMoves(plan *arming.Plan) string {
	var words []string
	for _, op := range plan.Operators {
		for _, s := range op.States {
			word := op.Operator.Label() + "/" + s.State.Name
			switch rewrite := s.Rewrites[s.State]; {
			case s.Verdict == arming.Rejected:
				word += "!" + string(s.Findings[0].Code)
			case s.Remove:
				word += ">gone"
			case op.Edit != nil:
				word += ">" + op.Edit.NewUID
			case rewrite != nil:
				word += ">" + rewrite.State.Name
			}
			words = append(words, word)
		}
	}
	return strings.Join(words, " ")
}

func TestRenamingAndRemoving(t *testing.T) {
	const swapStates = "states: [{operator: x, name: a, previous-name: b}, {operator: x, name: b, previous-name: a}]"
	const replace = "states: [{operator: x, name: b, remove: true}, {operator: x, name: b, previous-name: a}]"
	const chain = "operators: [{operator: x, rename: y}, {operator: y, rename: z}]"
	for _, c := range []struct {
		stored, file string
		options      arming.Options
		want         string
	}{
		{"x/a x/b", "states: [{operator: x, name: c, previous-name: a}]", off, "x/a>c x/b"},
		{"x/c x/b", "states: [{operator: x, name: c, previous-name: a}]", off, "x/c x/b"},
		{"x/a x/b", "states: [{operator: x, name: b, previous-name: a}]", off, "x/a!name-taken x/b"},
		{"x/a x/b", "states: [{operator: x, name: a, remove: true}]", off, "x/a>gone x/b"},
		{"x/a x/b", replace, off, "x/a>b x/b>gone"},
		// The second time, b is what the first run put there.
		{"x/b", replace, off, "x/b"},
		{"x/a x/b", swapStates, off, "x/a!swap-unverified x/b!swap-unverified"},
		{"x/a x/b", swapStates, arming.Options{ConfirmSwap: true}, "x/a>b x/b>a"},
		{"x/a x/b", swapStates, arming.Options{ConfirmSwap: true, Applied: true}, "x/a x/b"},
		{"x/a y/b", chain, off, "x/a>y y/b>z"},
		{"y/a z/b", chain, off, "y/a z/b"},
		{"x/a y/b", "operators: [{operator: x, rename: y}]", off, "x/a!name-taken y/b"},
		{"x/a y/b", "operators: [{operator: x, rename: y}, {operator: y, rename: x}]", off, "x/a!swap-unverified y/b!swap-unverified"},
		{"x/a y/b", "operators: [{operator: x, remove: true}]", off, "x/a>gone y/b"},
		{"x/a", "{operators: [{operator: x, rename: y}], states: [{operator: y, name: a, type: String}]}", off, "x/a!serializer-changed"},
		{"y/a", "{operators: [{operator: x, rename: y}], states: [{operator: x, name: a, type: String}]}", off, "y/a!serializer-changed"},
		{"x/a", "states: [{operator: x, name: b, new: true, type: Long}, {operator: y, name: a, new: true}]", off, "x/a"},
		{"orders/total", "states:\n\n- {operator: order, name: total}", off, `schema.yaml:3:3: the savepoint has no operator "order"; did you mean "orders"?`},
		{"orders/total", "states: [{operator: orders, name: totals}]", off, `no state "totals" in operator orders; did you mean "total"?`},
		{"x/a", "states: [{operator: x, name: gone, remove: true}]", off, `no state "gone"`},
		{"x/a", "states: [{operator: x, name: a}, {operator: x, name: a}]", off, "is listed twice"},
	} {
		baseline := "states:\n"
		for _, state := range strings.Fields(c.stored) {
			operator, name, _ := strings.Cut(state, "/")
			baseline += fmt.Sprintf("- {operator: %q, name: %s, type: Long}\n", operator, name)
		}
		plan, err := resolve(baseline, c.file, c.options)
		if err != nil && !strings.Contains(err.Error(), c.want) || err == nil && describeMoves(plan) != c.want {
			if err == nil {
				err = fmt.Errorf("%s", describeMoves(plan))
			}
			t.Errorf("%s with %s:\ngot  %v\nwant %s", c.stored, c.file, err, c.want)
		}
	}
}

func TestIgnoreSilencesOnlyWarnings(t *testing.T) {
	const ignore = "ignore: [{code: names-missing, operator: op, state: s, reason: reviewed}]\n"
	for expected, want := range map[string]string{"ROW<a INT>": "as-is armed", "ROW<a INT, b INT>": "rejected armed names-missing"} {
		plan, err := resolve(oneState("type: ROW<_ INT>"), ignore+oneState("type: "+expected), evolve)
		if err != nil {
			t.Fatal(err)
		}
		if got := summary(plan.States()[0]); got != want {
			t.Errorf("%s is %q, not %q", expected, got, want)
		}
	}
}
