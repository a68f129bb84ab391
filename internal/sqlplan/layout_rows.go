package sqlplan

import (
	"fmt"
	"slices"
	"strings"

	"statemig/internal/savepoint"
	"statemig/internal/snapshot"
)

// The nodes here have one input and keep some of its rows.

func (n *node) partitionedBy(indexes value) *layout {
	return &layout{keys: []key{{"partition key", pickAll(n.input(), indexes)}}}
}

func (n *node) oneRow(name string) stateSpec {
	return stateSpec{name: name, kind: savepoint.Value, row: n.input(), shape: theRow, ttl: n.ttl(0)}
}

func keptRow(last bool) setting { return choice("row that is kept", last, "the last", "the first") }

func deduplicateLayout(n *node) *layout {
	l := n.partitionedBy(n.spec.get("uniqueKeys"))
	eventTime, last := n.spec.get("isRowtime").flag(), n.spec.get("keepLastRow").flag()
	waits := eventTime && !last && n.spec.get("outputInsertOnly").flag()
	order := setting{name: "order", text: "processing time"}
	if i := slices.IndexFunc(n.input(), func(c column) bool { return c.Type.TimeAttribute == "ROWTIME" }); eventTime && i >= 0 {
		order.text, order.terms = "event time", []*term{n.input()[i].term}
	}
	l.settings = []setting{keptRow(last), order, choice("output", waits, "held back until the watermark", "immediate")}
	switch {
	case waits:
		waiting := n.oneRow("waiting-to-emit-on-timer")
		waiting.ttl = ttlOff
		l.states = []stateSpec{waiting, {name: "already-emitted-state-boolean", kind: savepoint.Value, shape: aBoolean, ttl: n.ttl(0)}}
	case !eventTime && !last:
		l.states = []stateSpec{{name: "deduplicate-state", kind: savepoint.Value, shape: aBoolean, ttl: n.ttl(0)}}
	default:
		l.states = []stateSpec{n.oneRow("deduplicate-state")}
	}
	return l
}

func normalizeLayout(n *node) *layout {
	l := n.partitionedBy(n.spec.get("uniqueKeys"))
	l.settings = []setting{{name: "filter on the kept rows", terms: n.spec.get("filterCondition").conditions(n.input())}}
	l.states = []stateSpec{n.oneRow("deduplicate-state")}
	return l
}

// sortBy adds an ORDER BY to the layout, and returns its columns.
func (l *layout) sortBy(order value, input []column) (columns []column) {
	var directions []string
	for _, field := range order.get("fields").list() {
		columns = append(columns, pick(input, field.get("index")))
		direction, nulls := "DESC", "FIRST"
		if field.get("isAscending").flag() {
			direction = "ASC"
		}
		if field.get("nullIsLast").flag() {
			nulls = "LAST"
		}
		directions = append(directions, direction+" NULLS "+nulls)
	}
	l.keys = append(l.keys, key{"sort key", columns})
	l.settings = append(l.settings, setting{name: "sort order", text: strings.Join(directions, ", ")})
	return columns
}

func (n *node) rankRange() setting {
	limits := n.spec.get("rankRange")
	s := setting{name: "range of ranks", text: limits.canonical("endIndex")}
	if end := limits.get("endIndex"); !end.missing {
		s.terms = []*term{pick(n.input(), end).term}
	} else if !limits.get("end").missing {
		s.text = fmt.Sprintf("%s to %s", limits.get("start").canonical(), limits.get("end").canonical())
	}
	return s
}

// rankLayout follows the choice of function in StreamExecRank.
func rankLayout(n *node) *layout {
	l := n.partitionedBy(n.spec.get("partition", "fields"))
	sortKey := l.sortBy(n.spec.get("orderBy"), n.input())
	strategy, ranks := n.spec.get("rankStrategy", "type").text(), n.rankRange()
	l.settings = append(l.settings, setting{name: "rank strategy", text: strategy}, ranks)
	state := stateSpec{kind: savepoint.Map, row: n.input(), shape: of(snapshot.Map, projection(sortKey), rowList), ttl: n.ttl(0)}
	firstToArrive := len(sortKey) == 1 && sortKey[0].Type.TimeAttribute == "PROCTIME" &&
		n.spec.get("orderBy", "fields").list()[0].get("isAscending").flag()
	var upsertKey []column
	switch {
	case strategy == "Retract":
		state.name, state.byContent, l.retracts = "data-state", true, true
		l.states = []stateSpec{{name: "sorted-map", kind: savepoint.Value, ttl: n.ttl(0)}}
	case strategy == "AppendFast" && firstToArrive:
		state = stateSpec{name: "counterState", kind: savepoint.Value, shape: anInt, ttl: n.ttl(0)}
	case strategy != "AppendFast" && strategy != "UpdateFast":
		return nil
	case ranks.text == "1 to 1":
		state = n.oneRow("Top1-Rank-State")
	case strategy == "AppendFast":
		state.name = "data-state-with-append"
	default:
		upsertKey = pickAll(n.input(), n.spec.get("rankStrategy", "primaryKeys"))
		state.name, state.shape = "data-state-with-update", of(snapshot.Map, projection(upsertKey), of(snapshot.Tuple, theRow, anInt))
	}
	l.keys, l.states = append(l.keys, key{"upsert key", upsertKey}), append(l.states, state)
	return l
}

func windowRankLayout(n *node) *layout {
	l := n.partitionedBy(n.spec.get("partitionSpec", "fields"))
	sortKey := l.sortBy(n.spec.get("sortSpec"), n.input())
	l.settings = append(append(l.settings, n.rankRange()), n.windowSettings(n.spec.get("windowing"), n.input())...)
	l.states = []stateSpec{{name: "window_rank", kind: savepoint.Map, row: n.input(), shape: of(snapshot.Map, projection(sortKey), rowList)}}
	return l
}

func windowDeduplicateLayout(n *node) *layout {
	l := n.partitionedBy(n.spec.get("partitionKeys"))
	l.settings = append(n.windowSettings(n.spec.get("windowing"), n.input()), keptRow(n.spec.get("keepLastRow").flag()),
		setting{name: "order", terms: []*term{pick(n.input(), n.spec.get("orderKey")).term}})
	l.states = []stateSpec{{name: "window_deduplicate", kind: savepoint.Value, row: n.input(), shape: theRow}}
	return l
}

func (n *node) materializes() bool { return n.spec.get("requireUpsertMaterialize").flag() }

// materializerLayout is nil where the state cannot be rewritten. The MAP and ADAPTIVE strategies store
// code that was generated for the old row, and a temporary table's types and key are not in the plan.
func materializerLayout(n *node) *layout {
	strategy := n.spec.get("upsertMaterializeStrategy").textOr("LEGACY")
	onConflict := n.spec.get("conflictStrategy", "behavior").textOr("DEDUPLICATE")
	if !n.materializes() || n.table.physical == nil || onConflict != "DEDUPLICATE" || strategy != "LEGACY" && strategy != "VALUE" {
		return nil
	}
	row := sinkRow(n)
	var primaryKey []column
	for _, name := range n.table.primaryKey {
		if i := slices.IndexFunc(row, func(c column) bool { return c.Name == name }); i >= 0 {
			primaryKey = append(primaryKey, row[i])
		}
	}
	upsertKey := pickAll(n.columns, n.spec.get("inputUpsertKey"))
	state := stateSpec{name: "values", kind: savepoint.Value, row: row, shape: rowList, byContent: len(upsertKey) == 0, ttl: n.ttl(0)}
	if strategy == "VALUE" {
		state.name, state.shape, state.ttl = "list", of(snapshot.List, of(snapshot.Tuple, theRow, aLong)), ttlOff
	}
	return &layout{
		keys:     []key{{"primary key", primaryKey}},
		settings: []setting{{name: "materializer strategy", text: strategy}, {name: "upsert key", terms: termsOf(upsertKey)}},
		states:   []stateSpec{state},
	}
}
