package sqlplan

import (
	"slices"

	"statemig/internal/savepoint"
	"statemig/internal/snapshot"
)

// joinBasics is what all joins share.
func joinBasics(n *node) *layout {
	spec := n.joinSpec()
	l := &layout{settings: []setting{
		{name: "join type", text: spec.get("joinType").text()},
		{name: "join condition", terms: spec.get("nonEquiCondition").conditions(n.joinedColumns())},
		{name: "list of keys that must not be NULL", text: spec.get("filterNulls").canonical()},
	}}
	for side, input := range n.inputs {
		l.keys = append(l.keys, key{sideNames[side] + " join key", pickAll(input.columns, spec.get(sideNames[side]+"Keys"))})
	}
	return l
}

// joinLayout follows JoinUtil.analyzeJoinInput. Each side has one of three layouts, and an outer side
// also counts each row's matches.
func joinLayout(n *node) *layout {
	l := joinBasics(n)
	kind := n.joinSpec().get("joinType").text()
	counts := [2]bool{kind != "INNER" && kind != "RIGHT", kind == "RIGHT" || kind == "FULL"}
	for side, input := range n.inputs {
		name := sideNames[side]
		state := stateSpec{name: name + "-records", kind: savepoint.Map, row: input.columns, ttl: n.ttl(side)}
		entry, count := shape(theRow), anInt
		if counts[side] {
			entry, count = of(snapshot.Tuple, theRow, anInt), of(snapshot.Tuple, anInt, anInt)
		}
		stored := setting{name: "layout of the " + name + " input"}
		var upsertKey []column
		switch smallest, inJoinKey := chooseUpsertKey(n.spec.get(name+"UpsertKeys"), n.joinSpec().get(name+"Keys")); {
		case inJoinKey:
			stored.text, state.kind, state.shape = "one row for each join key", savepoint.Value, entry
		case !smallest.missing:
			upsertKey = pickAll(input.columns, smallest)
			stored.text, state.shape = "rows by their upsert key", of(snapshot.Map, projection(upsertKey), entry)
		default:
			stored.text, state.shape = "rows with no upsert key", of(snapshot.Map, theRow, count)
			state.inMapKey, state.byContent = true, true
		}
		l.keys = append(l.keys, key{name + " upsert key", upsertKey})
		l.settings, l.states = append(l.settings, stored), append(l.states, state)
	}
	return l
}

func chooseUpsertKey(upsertKeys, joinKey value) (smallest value, inJoinKey bool) {
	var joined []int
	for _, index := range joinKey.list() {
		joined = append(joined, index.number())
	}
	smallest.missing = true
	for _, candidate := range upsertKeys.list() {
		if !slices.ContainsFunc(candidate.list(), func(index value) bool { return !slices.Contains(joined, index.number()) }) {
			return candidate, true
		}
		if smallest.missing || len(candidate.list()) < len(smallest.list()) {
			smallest = candidate
		}
	}
	return smallest, false
}

func intervalJoinLayout(n *node) *layout {
	l := joinBasics(n)
	bounds := n.spec.get("intervalJoinSpec", "windowBounds")
	interval := setting{name: "time interval", text: bounds.canonical("leftTimeIndex", "rightTimeIndex")}
	for side, name := range []string{"IntervalJoinLeftCache", "IntervalJoinRightCache"} {
		columns := n.inputs[side].columns
		interval.terms = append(interval.terms, pick(columns, bounds.get(sideNames[side]+"TimeIndex")).term)
		l.states = append(l.states, stateSpec{
			name: name, kind: savepoint.Map, row: columns,
			shape: of(snapshot.Map, aLong, of(snapshot.List, of(snapshot.Tuple, theRow, aBoolean))),
		})
	}
	l.settings = append(l.settings, interval)
	return l
}

// temporalJoinLayout keeps both inputs by time, or in processing time only the latest right row.
func temporalJoinLayout(n *node) *layout {
	l := joinBasics(n)
	time := setting{name: "time of the join", text: "processing time"}
	if n.spec.get("rightTimeAttributeIndex").number() < 0 {
		l.states = []stateSpec{{name: "right", kind: savepoint.Value, row: n.inputs[1].columns, shape: theRow}}
	} else {
		time.text = "event time"
		for side, input := range n.inputs {
			name := sideNames[side]
			time.terms = append(time.terms, pick(input.columns, n.spec.get(name+"TimeAttributeIndex")).term)
			l.states = append(l.states, stateSpec{name: name, kind: savepoint.Map, row: input.columns, shape: of(snapshot.Map, aLong, theRow)})
		}
	}
	l.settings = append(l.settings, time)
	return l
}

func windowJoinLayout(n *node) *layout {
	l := joinBasics(n)
	for side, input := range n.inputs {
		name := sideNames[side]
		l.settings = append(l.settings, n.windowSettings(n.spec.get(name+"Windowing"), input.columns)...)
		l.states = append(l.states, stateSpec{name: name + "-records", kind: savepoint.List, row: input.columns, shape: rowList})
	}
	return l
}
