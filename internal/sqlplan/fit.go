package sqlplan

import (
	"fmt"
	"slices"
	"strings"

	"statemig/internal/rowdata"
	"statemig/internal/savepoint"
	"statemig/internal/snapshot"
)

// difference is the first place where a stored operator is not what a node would have written.
type difference struct {
	// state is nil if it concerns the whole operator.
	state         *savepoint.State
	path, message string
}

func (u uid) differenceFrom(op *savepoint.Operator) *difference {
	if u.node.layout == nil || !u.isMain() {
		return nil
	}
	return u.node.layout.differenceFrom(op)
}

func (l *layout) differenceFrom(op *savepoint.Operator) *difference {
	if len(op.States) > 0 && !l.hasNamesOf(op) {
		var expected []string
		for _, spec := range l.states {
			expected = append(expected, spec.name)
		}
		return &difference{message: fmt.Sprintf("the savepoint has the states %s, and the plan implies %s",
			strings.Join(stateNames(op), ", "), strings.Join(expected, ", "))}
	}
	for i := range l.states {
		spec := &l.states[i]
		if state := op.State(spec.name); state != nil && state.Readable() {
			if path, message := l.stateDifference(spec, state); message != "" {
				return &difference{state, path, message}
			}
		}
	}
	return nil
}

func (l *layout) hasNamesOf(op *savepoint.Operator) bool {
	return slices.ContainsFunc(op.States, func(s *savepoint.State) bool { return l.state(s.Name) != nil })
}

func stateNames(op *savepoint.Operator) (names []string) {
	for _, state := range op.States {
		if state.Kind != savepoint.Timer {
			names = append(names, state.Name)
		}
	}
	return names
}

func differs(what string, stored, planned any) string {
	return fmt.Sprintf("%s is %s in the savepoint and %s in the plan", what, shorten(fmt.Sprint(stored)), shorten(fmt.Sprint(planned)))
}

func onOrOff(on bool) string {
	if on {
		return "on"
	}
	return "off"
}

func (l *layout) stateDifference(spec *stateSpec, state *savepoint.State) (path, message string) {
	if state.Kind != spec.kind {
		return "", differs("the kind of state", state.Kind, spec.kind)
	}
	if spec.shape != nil {
		expected := spec.serializer()
		if !sameShape(state.Type, expected) {
			return "", differs("the serializer", state.Type, expected)
		}
		stored, planned := state.Type.Rows(), expected.Rows()
		if spec.row != nil {
			last := len(stored) - 1
			if path, message = l.rowDifference(stored[last], named(spec.row)); message != "" {
				return path, message
			}
			stored = stored[:last]
		}
		for i, row := range stored {
			if !row.Type.SameFieldTypes(planned[i].Type) {
				return "", differs("the map's key", row, planned[i])
			}
		}
	}
	if key := rowOf(l.keys[0].columns); state.Key != nil && state.Key.Kind == snapshot.Row && !state.Key.Type.SameFieldTypes(key) {
		return "", differs("the "+l.keys[0].name, state.Key, key)
	}
	if spec.ttl != ttlUnknown && state.TTL != (spec.ttl == ttlOn) {
		return "", differs("time to live", onOrOff(state.TTL), onOrOff(!state.TTL))
	}
	return "", ""
}

func sameShape(a, b *snapshot.Node) bool {
	return a.Kind == b.Kind && slices.EqualFunc(a.Children, b.Children, sameShape)
}

func (l *layout) rowDifference(stored *snapshot.Node, planned []column) (path, message string) {
	fields := stored.Type.Fields
	for i, c := range planned[:min(len(planned), len(fields))] {
		what := fmt.Sprintf("field %d (%s)", i+1, c.Name)
		switch t := fields[i].Type; {
		case l.accumulators != nil && l.accumulators.opaque[i]:
			if c.Type.Kind == rowdata.Structured && c.Type.Class != t.Class || c.term.start != "" && c.Type.Kind != t.Kind {
				return c.Name, differs(what, t, c.Type)
			}
		case !t.Equal(c.Type):
			return c.Name, differs(what, t, c.Type)
		}
		// Flink's own names for generated columns say nothing, and the journal's are made by named.
		if name := fields[i].Name; name != "" && name != c.Name && (!storesNames(stored) || !generatedName.MatchString(name)) {
			return c.Name, differs(fmt.Sprintf("the name of field %d", i+1), name, c.Name)
		}
	}
	if len(fields) != len(planned) {
		return "", differs("the number of fields", len(fields), len(planned))
	}
	return "", ""
}

func storesNames(row *snapshot.Node) bool { return row.Version >= snapshot.NamedRowVersion }

// candidatesFor lists the nodes that could have written an operator. exact is false if only the names
// of the states agree.
func (p *Plan) candidatesFor(op *savepoint.Operator) (uids []uid, exact bool) {
	var byName, byTable []uid
	for _, n := range p.nodes {
		switch {
		case n.isSource() && op.State(sourceState) != nil:
			if strings.Contains(op.Name, "Source: "+n.table.shortName()+"[") {
				byTable = append(byTable, n.mainUID())
			}
			uids = append(uids, n.mainUID())
		case n.layout != nil && n.layout.hasNamesOf(op):
			if byName = append(byName, n.mainUID()); n.layout.differenceFrom(op) == nil {
				uids = append(uids, n.mainUID())
			}
		}
	}
	switch {
	case len(byTable) > 0:
		return byTable, true
	case len(uids) > 0:
		return uids, true
	}
	return byName, false
}
