package sqlplan

import (
	"slices"
	"strings"

	"statemig/internal/rowdata"
	"statemig/internal/savepoint"
)

// aggregateCall is one of a node's aggCalls.
type aggregateCall struct {
	term     *term
	alias    string
	function string
	builtIn  bool
	distinct bool
	args     []column
}

// accumulators is what an aggregate keeps for each group. Its row has each call's fields in order, and
// then a placeholder for each of distincts.
type accumulators struct {
	// calls end with a COUNT(*) that the query lacks, if the operator needs one.
	calls []aggregateCall
	// distincts are the DISTINCT calls, grouped by their arguments. Each group has one map of seen values.
	distincts [][]aggregateCall
	// opaque marks the row's fields whose exact type only a savepoint can give.
	opaque []bool
}

// aggregateInput is the row that the calls' indexes count in. For a second phase, it is the first's input.
func (n *node) aggregateInput() []column {
	declared := n.spec.get("localAggInputRowType")
	if declared.missing {
		return n.input()
	}
	if local := n.firstPhase(); local != nil {
		return local.input()
	}
	var columns []column
	for _, field := range declared.rowType().Fields {
		partial := &term{op: opCall, label: "partial " + field.Name, typ: field.Type}
		columns = append(columns, column{Field: field, term: partial})
	}
	return columns
}

func (n *node) firstPhase() *node {
	input := n.inputs[0]
	for input.typeName == "exchange" && len(input.inputs) == 1 {
		input = input.inputs[0]
	}
	if strings.HasPrefix(input.typeName, "local-") && len(input.inputs) == 1 {
		return input
	}
	return nil
}

func (n *node) aggregateCalls() []aggregateCall {
	input := n.aggregateInput()
	var calls []aggregateCall
	for _, spec := range n.spec.get("aggCalls").list() {
		c := aggregateCall{alias: spec.get("name").textOr(""), args: pickAll(input, spec.get("argList"))}
		c.function, c.builtIn = spec.function()
		c.term = &term{op: opAggregate, label: c.function, args: termsOf(c.args), typ: spec.get("type").expressionType()}
		if c.distinct = spec.get("distinct").flag() && len(c.args) > 0; c.distinct {
			c.term.args = []*term{call("DISTINCT", c.term.args...)}
		}
		for _, modifier := range []string{"approximate", "ignoreNulls"} {
			if spec.get(modifier).flag() {
				c.term.args = append(c.term.args, &term{op: opLiteral, label: modifier, typ: untyped})
			}
		}
		if filter := spec.get("filterArg"); !filter.missing && filter.number() >= 0 {
			c.term.args = append(c.term.args, filterOn(pick(input, filter).term))
		}
		if known, ok := builtInAggregates[c.function]; ok && c.builtIn {
			c.term.start = known.result
		}
		calls = append(calls, c)
	}
	return calls
}

func filterOn(condition *term) *term {
	if condition.op == opCall && condition.label == "IS TRUE" && len(condition.args) == 1 {
		condition = condition.args[0]
	}
	if condition.op == opCall && condition.label == "AND" {
		return call("FILTER", condition.args...)
	}
	return call("FILTER", condition)
}

func (c aggregateCall) countsRows() bool {
	return c.builtIn && c.function == "COUNT" && len(c.term.args) == 0
}

// aggregateLayout follows AggregateUtil.transformToAggregateInfoList.
func aggregateLayout(n *node, state string, ttl ttl, needsCount bool) *layout {
	retracts := n.spec.get("needRetraction").flag()
	acc := &accumulators{calls: n.aggregateCalls()}
	if (needsCount || retracts) && n.spec.get("indexOfCountStar").missing && !slices.ContainsFunc(acc.calls, aggregateCall.countsRows) {
		count := &term{op: opAggregate, label: "COUNT", typ: bigint, start: "0"}
		acc.calls = append(acc.calls, aggregateCall{term: count, function: "COUNT", builtIn: true})
	}
	row := []column{}
	add := func(owner *term, alias string, field accumulatorField) {
		t := &term{op: opAccumulator, label: field.name, args: []*term{owner}, typ: field.typ, start: field.start}
		row = append(row, column{Field: rowdata.Field{Type: field.typ}, term: t, alias: alias})
		acc.opaque = append(acc.opaque, field.typ.NeedsStored() || isRow(field.typ))
	}
	perCall := n.spec.get("aggCallNeedRetractions").list()
	for i, c := range acc.calls {
		callRetracts := retracts
		if i < len(perCall) {
			callRetracts = perCall[i].flag()
		}
		for _, field := range c.accumulatorFields(callRetracts) {
			add(c.term, c.alias, field)
		}
	}
	acc.groupDistincts(n.spec.get("aggCalls").list())
	for _, group := range acc.distincts {
		add(group[0].term.args[0], "", accumulatorField{typ: viewPlaceholder(mapView), start: "NULL"})
	}
	return &layout{
		keys:         []key{{"group key", pickAll(n.input(), n.spec.get("grouping"))}},
		settings:     []setting{choice("input", retracts, "retracting", "append-only")},
		states:       []stateSpec{{name: state, kind: savepoint.Value, row: row, shape: theRow, ttl: ttl}},
		accumulators: acc, retracts: retracts,
	}
}

func (a *accumulators) groupDistincts(specs []value) {
	groups := map[string]int{}
	for i, spec := range specs {
		if !a.calls[i].distinct || spec.get("approximate").flag() {
			continue
		}
		arguments := spec.get("argList").canonical()
		if _, ok := groups[arguments]; !ok {
			groups[arguments], a.distincts = len(a.distincts), append(a.distincts, nil)
		}
		a.distincts[groups[arguments]] = append(a.distincts[groups[arguments]], a.calls[i])
	}
}

func groupAggregateLayout(n *node) *layout { return aggregateLayout(n, "accState", n.ttl(0), false) }

// windowAggregateLayout has a row count for hopping windows, to tell when one is empty.
func windowAggregateLayout(n *node) *layout {
	windowing := n.spec.get("windowing")
	l := aggregateLayout(n, "window-aggs", ttlOff, windowing.get("window", "type").text() == "HoppingWindow")
	input := n.input()
	if !n.spec.get("localAggInputRowType").missing {
		if input = nil; n.firstPhase() != nil {
			windowing, input = n.firstPhase().spec.get("windowing"), n.firstPhase().input()
		}
	}
	l.settings = append(l.settings, n.windowSettings(windowing, input)...)
	return l
}

func groupWindowLayout(n *node) *layout {
	l := aggregateLayout(n, "window-aggs", ttlOff, false)
	spec := n.spec.get("window")
	time := spec.get("timeField")
	l.settings = append(l.settings, n.timeZone(time.get("fieldType")), setting{
		name: "window", text: spec.canonical("alias", "timeField"), terms: []*term{pick(n.input(), time.get("fieldIndex")).term},
	})
	return l
}
