package sqlplan

import (
	"fmt"
	"slices"

	"statemig/internal/finding"
	"statemig/internal/rowdata"
	"statemig/internal/schema"
)

// named gives each column of a stored row a name that means the same in every plan. A column that Flink
// named by position, and a field of an accumulator, are called by their expression.
func named(columns []column) []column {
	columns = slices.Clone(columns)
	taken := map[string]bool{}
	for _, c := range columns {
		taken[c.Name] = !generatedName.MatchString(c.Name)
	}
	for i, c := range columns {
		if c.Name != "" && !generatedName.MatchString(c.Name) {
			continue
		}
		name := c.term.String()
		for n := 2; taken[name] || name == ""; n++ {
			name = fmt.Sprintf("%s #%d", c.term, n)
		}
		if taken[name], columns[i].Name = true, name; c.Name != "" {
			columns[i].alias = c.Name
		}
	}
	return columns
}

// fieldMap works out the field rules that turn one stored row into another.
type fieldMap struct {
	*lineage
	options Options

	rename, defaults map[string]string
	drop             []string
	layout           schema.NullLayout
	findings         []finding.Finding
	// added lists the new fields' paths. moved says that some value is not where it was.
	added []string
	moved bool
	// reported keeps a call with several fields to one finding.
	reported map[*term]bool
}

func newFieldMap(l *lineage, options Options) *fieldMap {
	return &fieldMap{
		lineage: l, options: options,
		rename: map[string]string{}, defaults: map[string]string{}, layout: schema.NullLayout{}, reported: map[*term]bool{},
	}
}

func (m *fieldMap) report(f finding.Finding) { m.findings = append(m.findings, f) }

// place is a row's path in the old and in the new type.
type place struct{ before, after string }

func (p place) field(before, after column) place {
	return place{schema.JoinPath(p.before, before.Name), schema.JoinPath(p.after, after.Name)}
}

// sources returns, for each new column, the index of the old one that holds its values, or rowdata.Added.
func (m *fieldMap) sources(at place, before, after []column) []int {
	rules := []func(a, b column) bool{
		func(a, b column) bool { return a.Name == b.Name && m.same(a.term, b.term) },
		func(a, b column) bool { return m.same(a.term, b.term) },
		func(a, b column) bool { paths := at.field(a, b); return m.renames[paths.before] == paths.after },
		func(a, b column) bool { return a.Name == b.Name && m.related(a.term, b.term) },
		func(a, b column) bool { return m.sharesAField(a.term, b.term) },
	}
	sources := slices.Repeat([]int{rowdata.Added}, len(after))
	used := make([]bool, len(before))
	for _, rule := range rules {
		for to, b := range after {
			for from := 0; from < len(before) && sources[to] == rowdata.Added; from++ {
				if !used[from] && rule(before[from], b) {
					sources[to], used[from] = from, true
				}
			}
		}
	}
	// A column that is selected once more gets a copy.
	for to, b := range after {
		if sources[to] == rowdata.Added {
			sources[to] = slices.IndexFunc(before, func(a column) bool { return m.same(a.term, b.term) })
		}
	}
	return sources
}

// sharesAField pairs rows that SQL builds and that have no name in common.
func (m *fieldMap) sharesAField(before, after *term) bool {
	if !isRow(before.typ) || !m.related(before, after) {
		return false
	}
	for i := range before.typ.Fields {
		for j := range after.typ.Fields {
			if m.same(before.part(i), after.part(j)) {
				return true
			}
		}
	}
	return false
}

// row maps one row, and reports whether its bytes change.
func (m *fieldMap) row(at place, before, after []column) (changed bool) {
	sources := m.sources(at, before, after)
	changed = len(before) != len(after)
	for from, a := range before {
		if !slices.Contains(sources, from) {
			m.dropField(at, a, after, sources)
		}
	}
	for to, b := range after {
		from := sources[to]
		if from != to {
			changed, m.moved = true, true
		}
		if from == rowdata.Added {
			m.addField(at, b, before)
			continue
		}
		paths := at.field(before[from], b)
		// A field that also feeds another needs a rule to keep its own place.
		if before[from].Name != b.Name || slices.Contains(sources[:to], from) || slices.Contains(sources[to+1:], from) {
			m.rename[paths.after] = paths.before
		}
		if m.value(paths, before[from], b) || !before[from].Type.Equal(b.Type) {
			changed = true
		}
	}
	return changed
}

func partsOf(c column) []column {
	var parts []column
	for i, t := range partTypes(c.Type) {
		part := column{Field: rowdata.Field{Type: t}, term: c.term.part(i)}
		if isRow(c.Type) {
			part.Field = c.Type.Fields[i]
		}
		parts = append(parts, part)
	}
	return parts
}

// value maps what is inside a kept field. A change of its type is left to the rules for rows.
func (m *fieldMap) value(at place, before, after column) (changed bool) {
	if before.Type.Kind != after.Type.Kind {
		return false
	}
	oldParts, newParts := partsOf(before), partsOf(after)
	if isRow(after.Type) {
		changed = m.row(at, oldParts, newParts)
		return m.chooseLayout(at.after, after.Type, changed, m.nullStyle(before.term), m.nullStyle(after.term))
	}
	rules := len(m.rename) + len(m.defaults) + len(m.drop)
	for i := range newParts {
		changed = m.value(at, oldParts[i], newParts[i]) || changed
	}
	if changed && !m.options.Deep && before.Type.Equal(after.Type) {
		m.report(finding.NotArmed.At(at.after, "the rows inside %s change, though their type does not", at.after))
	}
	if after.Type.Key.Contains(isRow) && after.Type.Element.Contains(isRow) && len(m.rename)+len(m.defaults)+len(m.drop) > rules {
		m.report(finding.TypeChanged.At(at.after, "a path cannot tell the fields of this MAP's keys from those of its values").
			WithHint("only add nullable fields to its rows"))
	}
	return changed
}

// chooseLayout says how to write a row's wide NULLs. A row must be rewritten when only that changes.
func (m *fieldMap) chooseLayout(path string, row *rowdata.Type, changed bool, before, after rowdata.NullStyle) bool {
	if !slices.ContainsFunc(row.FieldTypes(), (*rowdata.Type).HasTwoNulls) || !changed && before == after {
		return changed
	}
	if after == rowdata.UnknownStyle && before != after {
		m.report(finding.NullLayoutUnknown.At(path, "the new query builds this row in more than one way, so its NULLs have no single layout").
			WithHint("build it with ROW(...) in every branch, or in none"))
	} else if after != rowdata.UnknownStyle {
		m.layout[path] = after
	}
	return true
}

func (m *fieldMap) dropField(at place, dropped column, after []column, sources []int) {
	path := schema.JoinPath(at.before, dropped.Name)
	m.drop, m.moved = append(m.drop, path), true
	owner := dropped.term.bare()
	if owner.op == opAccumulator {
		owner = owner.args[0]
	}
	names := []string{path, owner.path()}
	if dropped.term.op == opAccumulator {
		names = append(names, schema.JoinPath("", owner.String()))
	}
	if dropped.alias != "" {
		names = append(names, schema.JoinPath("", dropped.alias))
	}
	// The placeholder of a DISTINCT goes with its calls, which are reported themselves.
	if dropped.term.op == opAccumulator && (owner.op != opAggregate || m.reported[owner]) || m.mayDrop(names) {
		return
	}
	m.reported[owner] = true
	flag := path
	if dropped.alias != "" && !generatedName.MatchString(dropped.alias) {
		flag = names[len(names)-1]
	} else if dropped.term.op == opAccumulator {
		flag = names[2]
	}
	i := slices.IndexFunc(after, func(c column) bool { return c.Name == dropped.Name })
	switch {
	case dropped.term.op == opAccumulator:
		m.report(finding.FieldRemoved.At(path, "the new plan does not compute %s", owner).
			WithHint("pass --drop-field %s to discard it", shellWord(flagPath(flag))))
	case i >= 0 && sources[i] == rowdata.Added && !generatedName.MatchString(dropped.Name):
		m.report(finding.ExpressionChanged.At(path, "%s %s", path, contrast(dropped.term, after[i].term)).
			WithHint("pass --rename-field %s to keep the stored values, or --drop-field %s to discard them",
				shellWord(flagPath(path)+"="+flagPath(path)), shellWord(flagPath(path))))
	default:
		m.report(finding.FieldRemoved.At(path, "the new plan does not store %s", dropped.term).
			WithHint("pass --drop-field %s to discard it, or --rename-field %s if its table renamed it", shellWord(flagPath(flag)), shellWord(flagPath(path)+"=NEW")))
	}
}

func (m *fieldMap) mayDrop(names []string) bool {
	return slices.ContainsFunc(m.options.DropFields, func(path string) bool {
		return path != "" && (slices.Contains(names, schema.CleanPath(path)) || slices.Contains(names, schema.JoinPath("", path)))
	})
}

func (m *fieldMap) addField(at place, added column, before []column) {
	path := schema.JoinPath(at.after, added.Name)
	m.added = append(m.added, path)
	if slices.ContainsFunc(before, func(c column) bool { return c.Name == added.Name }) {
		m.rename[path] = ""
	}
	if added.term.op == opAccumulator {
		m.addAccumulator(path, added)
		return
	}
	start := m.start(added.term)
	if literal, ok := m.options.Defaults[path]; ok {
		m.defaults[path] = literal
		return
	}
	if _, err := rowdata.ParseLiteral(start.literal, added.Type); err != nil {
		start.literal, start.exact = "NULL", false
	}
	if start.literal != "NULL" {
		m.defaults[path] = start.literal
	}
	rejected := slices.ContainsFunc(m.findings, func(f finding.Finding) bool { return f.Code == finding.ExpressionChanged && f.Path == path })
	if !start.exact && !rejected {
		m.report(finding.MissingHistory.At(path, "stored rows get %s in %s, though %s had values for them", start.literal, path, added.term))
	}
}

func (m *fieldMap) addAccumulator(path string, added column) {
	owner, start := added.term.args[0], m.start(added.term)
	if start.literal != "NULL" {
		m.defaults[path] = start.literal
	}
	switch {
	case m.reported[owner]:
	case added.term.start == "" || added.Type.NeedsStored() && added.Type.Stored == nil:
		m.report(finding.UnsupportedAggregate.At(path, "statemig cannot create the accumulator of the added call %s", owner))
	case !start.exact:
		m.report(finding.MissingHistory.At(path, "%s starts with the upgrade: it lacks the rows that each group has seen so far", owner))
	}
	m.reported[owner] = true
}
