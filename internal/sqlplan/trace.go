package sqlplan

import (
	"slices"
	"strconv"

	"statemig/internal/rowdata"
)

// Each function here returns the terms of a node's first output columns. Columns past those are the
// node's own, such as a rank, and are known by name alone.

func traceNothing(*node) []*term { return nil }

func traceInput(n *node) []*term { return termsOf(n.input()) }

func traceRank(n *node) []*term {
	if !n.spec.get("outputRowNumber").flag() {
		return traceInput(n)
	}
	return append(traceInput(n), &term{op: opCall, label: "ROW_NUMBER", typ: bigint})
}

func traceCalc(n *node) []*term {
	n.filters = n.spec.get("condition").conditions(n.input())
	projection := n.spec.get("projection")
	terms := projection.expressions(n.input())
	if len(terms) != len(n.output.Fields) {
		projection.failf("%s has %d expressions, and its outputType has %d columns", n, len(terms), len(n.output.Fields))
		return nil
	}
	for i, item := range projection.list() {
		if kind := item.get("kind").text(); kind == "CALL" || kind == "LITERAL" {
			terms[i].alias = n.output.Fields[i].Name
		}
	}
	return terms
}

func traceUnion(n *node) []*term {
	var rows [][]*term
	for _, input := range n.inputs {
		rows = append(rows, termsOf(input.columns))
	}
	return n.eitherRow(rows)
}

func traceExpand(n *node) []*term {
	var rows [][]*term
	for _, projection := range n.spec.get("projects").list() {
		rows = append(rows, projection.expressions(n.input()))
	}
	return n.eitherRow(rows)
}

func (n *node) eitherRow(rows [][]*term) []*term {
	terms := make([]*term, len(n.output.Fields))
	for i, field := range n.output.Fields {
		terms[i] = &term{op: opEither, label: n.typeName, typ: field.Type}
		for _, row := range rows {
			if len(row) != len(terms) {
				n.spec.failf("%s merges rows of %d and of %d columns", n, len(row), len(terms))
				return nil
			}
			terms[i].args = append(terms[i].args, row[i])
		}
	}
	return terms
}

func (n *node) joinSpec() value {
	if interval := n.spec.get("intervalJoinSpec"); !interval.missing {
		return interval.get("joinSpec")
	}
	return n.spec.get("joinSpec")
}

var sideNames = [2]string{"left", "right"}

// joinedColumns lists both inputs' columns, as a join's condition sees them.
func (n *node) joinedColumns() []column {
	kind := n.joinSpec().get("joinType").text()
	padded := [2]bool{kind == "RIGHT" || kind == "FULL", kind == "LEFT" || kind == "FULL"}
	var columns []column
	for side, input := range n.inputs {
		for _, c := range input.columns {
			c.term = &term{op: opSide, label: sideNames[side], args: []*term{c.term}, typ: c.term.typ, padded: padded[side]}
			columns = append(columns, c)
		}
	}
	return columns
}

func traceJoin(n *node) []*term {
	terms := termsOf(n.joinedColumns())
	if kind := n.joinSpec().get("joinType").text(); kind == "SEMI" || kind == "ANTI" {
		return terms[:len(n.input())]
	}
	return terms
}

func traceMultiJoin(n *node) []*term {
	var terms []*term
	for i, input := range n.inputs {
		for _, c := range input.columns {
			terms = append(terms, &term{op: opSide, label: strconv.Itoa(i), args: []*term{c.term}, typ: c.term.typ, padded: true})
		}
	}
	return terms[:min(len(terms), len(n.output.Fields))]
}

func traceCorrelate(n *node) []*term {
	terms := traceInput(n)
	result := n.spec.get("functionCall").expression(n.input())
	columns := []column{{term: result}}
	if isRow(result.typ) {
		columns = partsOf(column{Field: rowdata.Field{Type: result.typ}, term: result})
	}
	// The function decides how often each input row goes on.
	n.filters = append(conditionsOrText(n.spec.get("condition"), columns), call(n.spec.get("joinType").textOr("")+" JOIN", result))
	return append(terms, termsOf(columns)...)
}

func traceLookupJoin(n *node) []*term {
	lookup := n.spec.get("temporalTable")
	found := call("lookup " + readTable(lookup.get("lookupTableSource", "table")).shortName())
	found.typ = lookup.get("outputType").rowType()
	keys := n.spec.get("lookupKeys")
	for _, index := range keys.members() {
		if key := keys.get(index); key.get("type").text() == "FieldRef" {
			found.args = append(found.args, pick(n.input(), key.get("index")).term)
		} else {
			found.args = append(found.args, key.get("literal").literal())
		}
	}
	columns := partsOf(column{Field: rowdata.Field{Type: found.typ}, term: found})
	conditions := conditionsOrText(n.spec.get("filterOnTemporalTable"), columns)
	if projection := n.spec.get("projectionOnTemporalTable"); !projection.missing {
		projected := projection.expressions(columns)
		columns = make([]column, len(projected))
		for i, t := range projected {
			columns[i].term = t
		}
	}
	columns = slices.Concat(n.input(), columns)
	n.filters = slices.Concat(conditions, conditionsOrText(n.spec.get("preFilterCondition"), columns), conditionsOrText(n.spec.get("joinCondition"), columns))
	if n.spec.get("joinType").textOr("") == "INNER" {
		n.filters = append(n.filters, found)
	}
	return termsOf(columns)
}

// window describes a windowing strategy without its column indexes, which move.
func window(windowing value) string {
	return windowing.get("window").canonical("partition_key_indices")
}

func traceWindowFunction(n *node) []*term {
	windowing := n.spec.get("windowing")
	time := pick(n.input(), windowing.get("timeAttributeIndex")).term
	terms := traceInput(n)
	for _, bound := range []string{"window_start", "window_end", "window_time"} {
		t := call(bound, time, &term{op: opLiteral, label: window(windowing), typ: untyped})
		t.typ = &rowdata.Type{Kind: rowdata.Timestamp, Precision: 3}
		terms = append(terms, t)
	}
	return terms
}

func traceAggregate(n *node) []*term {
	terms := termsOf(pickAll(n.input(), n.spec.get("grouping")))
	for _, c := range n.aggregateCalls() {
		terms = append(terms, c.term)
	}
	for _, property := range n.spec.get("namedWindowProperties").list() {
		t := call(property.get("property", "kind").text())
		if len(terms) < len(n.output.Fields) {
			t.typ = n.output.Fields[len(terms)].Type
		}
		terms = append(terms, t)
	}
	return terms
}

// traceLocalAggregate lets each partial result depend on all calls: only the next phase reads them.
func traceLocalAggregate(n *node) []*term {
	terms := termsOf(pickAll(n.input(), n.spec.get("grouping")))
	var calls []*term
	for _, c := range n.aggregateCalls() {
		calls = append(calls, c.term)
	}
	for _, field := range n.output.Fields[min(len(terms), len(n.output.Fields)):] {
		terms = append(terms, call(field.Name, slices.Clip(calls)...))
	}
	return terms
}

func traceIncrementalAggregate(n *node) []*term {
	keys := pickAll(n.input(), n.spec.get("partialAggGrouping"))
	return termsOf(pickAll(keys, n.spec.get("finalAggGrouping")))
}
