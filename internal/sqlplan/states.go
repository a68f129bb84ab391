package sqlplan

import (
	"slices"
	"strconv"
	"strings"

	"statemig/internal/finding"
	"statemig/internal/rowdata"
	"statemig/internal/savepoint"
	"statemig/internal/schema"
	"statemig/internal/snapshot"
)

// unchanged is the entry of a state that the new job reads as it is.
func unchanged(operator string, state *savepoint.State) schema.State {
	return schema.State{Operator: operator, Name: state.Name, Kind: state.Kind, Type: state.Type, Previous: state.Type, Derived: true}
}

func holdsRows(state *savepoint.State) bool {
	return state.Kind != savepoint.Timer && (!state.Readable() || len(state.Type.Rows()) > 0)
}

// knownStates gives an entry to each state of an operator whose layout is known and has not changed.
func (u *upgrade) knownStates(op *savepoint.Operator, reference string, before, after *node) (entries []schema.State) {
	rowsChange := false
	var others []int
	for _, state := range op.States {
		entry := unchanged(reference, state)
		was, is := before.layout.state(state.Name), after.layout.state(state.Name)
		switch {
		case was != nil && is != nil && state.Kind == was.kind && state == op.State(state.Name):
			u.setTTL(&entry, state, is.ttl)
			if was.row != nil && u.mapRow(&entry, state, rowChange{was, is, before, after}) {
				rowsChange = true
			}
		case before.layout.accumulators != nil && viewName.MatchString(state.Name):
			u.followCall(&entry, before.layout, after.layout)
			if !entry.Remove {
				u.setTTL(&entry, state, after.layout.states[0].ttl)
			}
		case holdsRows(state):
			others = append(others, len(entries))
		}
		entries = append(entries, entry)
	}
	for _, i := range others {
		if rowsChange {
			entries[i].Findings = append(entries[i].Findings,
				finding.UnsupportedNode.At("", "the rows of %s change, and statemig does not know what this state of it holds", before))
		}
	}
	return entries
}

func (u *upgrade) setTTL(entry *schema.State, state *savepoint.State, wanted ttl) {
	if wanted == ttlUnknown || state.TTL == (wanted == ttlOn) {
		return
	}
	u.changes = true
	switch {
	case !u.options.Deep && state.TTL:
		entry.TTL = schema.TTLOff
	case !u.options.Deep:
		entry.TTL = schema.TTLOn
	case state.TTL:
		entry.TTL = schema.TTLStrip
		entry.Findings = append(entry.Findings, finding.TTLChanged.At("", "the new plan switches time to live off, so entries that have expired and are still stored come back").
			AsWarning().WithHint("keep a time to live if that matters"))
	default:
		entry.TTL = schema.TTLAdd
		entry.Findings = append(entry.Findings, finding.TTLChanged.At("", "the new plan switches time to live on, and the stored entries' time starts with the migration").
			AsWarning().WithHint("pass --now to choose another time"))
	}
}

// rowChange is one state of a node and of its successor.
type rowChange struct {
	was, is       *stateSpec
	before, after *node
}

// mapRow fills in the entry's row types and field rules, and reports whether the rows change.
func (u *upgrade) mapRow(entry *schema.State, state *savepoint.State, c rowChange) bool {
	stored := snapshot.NewRow(rowOf(named(c.was.row)))
	if state.Readable() {
		rows := state.Type.Rows()
		stored = rows[len(rows)-1]
	}
	before, after := namedFor(stored, c.was.row), namedFor(stored, c.is.row)
	for i := range before {
		before[i].Type = stored.Type.Fields[i].Type
	}
	m := newFieldMap(u.lineage, u.options)
	if c.before.layout.accumulators != nil {
		m.keepAccumulators(c.before.layout, c.after.layout, before, after)
	}
	changed := m.chooseLayout("", rowOf(after), m.row(place{}, before, after), rowdata.Plain, rowdata.Plain)
	entry.Findings = append(entry.Findings, m.findings...)
	switch {
	case !state.Readable():
		if changed {
			entry.Findings = append(entry.Findings, finding.UnknownSerializer.At("", "the rows change, and statemig cannot read %s", state.Type))
		}
		return changed
	case slices.ContainsFunc(m.findings, func(f finding.Finding) bool { return f.Code == finding.UnsupportedAggregate }):
		return true
	case !changed:
		entry.Type = withRow(state.Type, c.is, after)
		entry.Previous = entry.Type
		if u.guessed && !stored.Type.Named() {
			entry.Findings = append(entry.Findings, finding.NamesMissing.
				At("", "the stored types fit the new plan, but without the old one a swap of columns cannot be seen").AsWarning().WithHint(wrongPlanHint))
		}
		return false
	}
	u.changes = true
	entry.Previous, entry.Type = withRow(state.Type, c.was, before), withRow(state.Type, c.is, after)
	entry.Rename, entry.Drop, entry.Defaults = m.rename, m.drop, m.defaults
	if c.is.inMapKey {
		entry.NullLayout = m.layout
	} else {
		entry.ValueNullLayout = m.layout
	}
	oldRow, newRow := rowOf(before), rowOf(after)
	// Stored names are those of the old plan, or it would have been refused.
	verified := stored.Type.Named() && !slices.Equal(oldRow.Names(), newRow.Names())
	if m.moved && oldRow.SameFieldTypes(newRow) && !verified && !u.options.ConfirmSwap && !u.otherEvidence {
		entry.Findings = append(entry.Findings, finding.SwapUnverified.At("", "fields change places or meaning, and the list of types stays the same").WithHint(confirmHint))
	}
	if c.is.byContent && !u.options.Deep && !m.moved && oldRow.SameFieldTypes(newRow) {
		entry.Findings = append(entry.Findings, finding.NotArmed.At("", "the new plan lays out NULL in a nested row differently, and stored rows are found by their bytes"))
	}
	if c.is.byContent && len(m.added) > 0 && mayRetract(c.after) {
		entry.Findings = append(entry.Findings, finding.RetractionMismatch.At(m.added[0],
			"%s finds a stored row by all its fields, so a retraction misses it if it has other values in %s", c.after, shorten(strings.Join(m.added, ", "))))
	}
	return true
}

const confirmHint = "if the old job wrote this savepoint and it was not migrated since, pass --confirm-swap"

// namedFor uses Flink's own names where the snapshot stores them, since the new job will compare those.
func namedFor(stored *snapshot.Node, columns []column) []column {
	if !storesNames(stored) {
		return named(columns)
	}
	columns = slices.Clone(columns)
	for i := range columns {
		if columns[i].Name == "" {
			columns[i].Name = "f" + strconv.Itoa(i)
		}
	}
	return columns
}

// withRow puts a row into the stored serializer, and names the rows of its keys.
func withRow(stored *snapshot.Node, spec *stateSpec, columns []column) *snapshot.Node {
	stored = stored.WithRowNames(spec.serializer().RowNames())
	rows := stored.Rows()
	var replace func(*snapshot.Node) *snapshot.Node
	replace = func(n *snapshot.Node) *snapshot.Node {
		if n == rows[len(rows)-1] {
			return n.WithType(rowOf(columns))
		}
		children := slices.Clone(n.Children)
		for i, child := range children {
			children[i] = replace(child)
		}
		return n.WithChildren(children...)
	}
	return replace(stored)
}

// mayRetract is false when the plan shows that a join's inputs only insert: it feeds, through nodes that
// would pass retractions on, a sink that gets none.
func mayRetract(n *node) bool {
	for n.typeName == "join" || n.kind.role == passing {
		if len(n.consumers) == 0 {
			return true
		}
		n = n.consumers[0]
	}
	return n.typeName != "sink" || n.spec.get("inputChangelogMode").canonical() != "[INSERT]"
}
