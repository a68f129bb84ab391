package sqlplan

import (
	"cmp"
	"slices"
	"strings"

	"statemig/internal/rowdata"
	"statemig/internal/schema"
)

// table is what a plan says of a source's or a sink's table. Of a temporary table that is only the name.
type table struct {
	// name is empty for an anonymous table.
	name string
	// options may hold secrets. They are compared, and never printed.
	options   string
	connector string
	// physical lists the columns that the connector reads or writes. It is nil without a schema.
	physical []rowdata.Field
	// columns has the type of each column that is known to exist, and complete says that there are no others.
	columns    map[string]*rowdata.Type
	complete   bool
	primaryKey []string
}

func readTable(v value) *table {
	t := &table{name: v.get("identifier").textOr(""), columns: map[string]*rowdata.Type{}}
	if !v.isObject() {
		t.name = v.text()
	}
	if options := v.get("resolvedTable", "options"); !options.missing {
		t.options, t.connector = options.canonical(), options.get("connector").textOr("")
	}
	declared := v.get("resolvedTable", "schema")
	t.complete = !declared.missing
	for _, c := range declared.get("columns").list() {
		if kind := c.get("kind").textOr("PHYSICAL"); kind != "COMPUTED" {
			field := rowdata.Field{Name: c.get("name").text(), Type: c.get("dataType").sqlType()}
			if t.columns[field.Name] = field.Type; kind == "PHYSICAL" {
				t.physical = append(t.physical, field)
			}
		}
	}
	for _, name := range declared.get("primaryKey", "columns").list() {
		t.primaryKey = append(t.primaryKey, name.text())
	}
	return t
}

func (t *table) shortName() string {
	if t.name == "" {
		return "without a name"
	}
	parts := strings.Split(t.name, "`.`")
	return strings.Trim(parts[len(parts)-1], "`")
}

// identity is equal for the scans of one table.
func (t *table) identity() string {
	if t.name == "" {
		return t.options
	}
	return t.name
}

// typeAt returns the type of a column or of a field inside it, or nil.
func (t *table) typeAt(path string) *rowdata.Type {
	names := schema.SplitPath(path)
	return typeWithin(t.columns[names[0]], names[1:])
}

func typeWithin(t *rowdata.Type, names []string) *rowdata.Type {
	if t == nil || len(names) == 0 {
		return t
	}
	if i := slices.Index(t.Names(), names[0]); i >= 0 {
		return typeWithin(t.Fields[i].Type, names[1:])
	}
	return cmp.Or(typeWithin(t.Element, names), typeWithin(t.Key, names))
}

// traceSource follows what the planner pushed into the connector, in the order in which it did.
func traceSource(n *node) []*term {
	scan := n.spec.get("scanTableSource")
	n.table = readTable(scan.get("table"))
	current := n.tableColumns(n.table.physical, nil)
	projects := false
	for _, ability := range scan.get("abilities").list() {
		switch kind := ability.get("type").text(); kind {
		case "ProjectPushDown":
			projects = true
			current = n.tableColumns(ability.get("producedType").rowType().Fields, projectedTerms(ability, current))
		case "FilterPushDown":
			for _, predicate := range ability.get("predicates").list() {
				n.filters = append(n.filters, conditionsOrText(predicate, current)...)
			}
		case "PartitionPushDown", "LimitPushDown":
			n.filters = append(n.filters, call(ability.canonical()))
		}
	}
	n.table.complete = n.table.complete || !projects
	known := map[string]*term{}
	for _, c := range current {
		known[c.Name] = c.term
	}
	terms := termsOf(n.tableColumns(n.output.Fields, nil))
	for i, field := range n.output.Fields {
		// Only a field that was lifted out of a ROW is not the column of its name.
		if t := known[field.Name]; t != nil && t.op == opPart {
			terms[i] = &term{op: opPart, label: t.label, args: t.args, typ: field.Type}
		} else if n.table.columns[field.Name] == nil {
			n.table.columns[field.Name] = field.Type
		}
	}
	return terms
}

// tableColumns gives the first fields the terms listed, and takes the rest for the table's own columns.
func (n *node) tableColumns(fields []rowdata.Field, terms []*term) []column {
	columns := make([]column, len(fields))
	for i, field := range fields {
		columns[i] = column{Field: field, term: &term{op: opColumn, label: field.Name, typ: field.Type, source: n}}
		if i < len(terms) {
			columns[i].term = terms[i]
		}
	}
	return columns
}

// projectedTerms stops at the first path that the known columns do not explain, such as that of metadata.
func projectedTerms(ability value, columns []column) []*term {
	var terms []*term
	for _, path := range ability.get("projectedFields").list() {
		t := &term{op: opRow, args: termsOf(columns), typ: rowOf(columns)}
		for _, step := range path.list() {
			i := step.number()
			if i < 0 || i >= len(t.typ.Fields) {
				return terms
			}
			t = t.part(i)
		}
		terms = append(terms, t)
	}
	return terms
}

func traceSink(n *node) []*term {
	n.table = readTable(n.spec.get("dynamicTableSink", "table"))
	return termsOf(n.input())[:min(len(n.input()), len(n.output.Fields))]
}

// sinkRow is the row that a sink's materializer stores: the table's types, not the query's.
func sinkRow(n *node) []column {
	fields := n.table.physical
	for _, ability := range n.spec.get("dynamicTableSink", "abilities").list() {
		if ability.get("type").text() == "WritingMetadata" && n.version > 1 {
			fields = ability.get("consumedType").rowType().Fields
		}
	}
	row := slices.Clone(n.columns)
	if len(fields) > 0 && len(fields) <= len(row) {
		row = row[:len(fields)]
		for i := range row {
			row[i].Field = fields[i]
		}
	}
	return row
}
