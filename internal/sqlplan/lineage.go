package sqlplan

import (
	"regexp"
	"slices"

	"statemig/internal/rowdata"
	"statemig/internal/schema"
)

// lineage compares the terms of an old plan with those of a new one. Terms share their operands, so
// every answer is remembered.
type lineage struct {
	// renames maps an old column's path to its new one.
	renames map[string]string
	// defaults has the literals that the user gave for tables' new columns.
	defaults map[string]string
	// oldTable gives the table that each new source read before.
	oldTable map[*node]*table

	equal, alike map[[2]*term]bool
	starts       map[*term]start
	styles       map[*term]rowdata.NullStyle
}

func newLineage(renames, defaults map[string]string) *lineage {
	l := &lineage{
		renames: map[string]string{}, defaults: defaults, oldTable: map[*node]*table{},
		equal: map[[2]*term]bool{}, alike: map[[2]*term]bool{}, starts: map[*term]start{}, styles: map[*term]rowdata.NullStyle{},
	}
	for from, to := range renames {
		l.renames[schema.CleanPath(from)] = schema.CleanPath(to)
	}
	return l
}

func remember[K comparable, V any](known map[K]V, key K, find func() V) V {
	found, ok := known[key]
	if !ok {
		found = find()
		known[key] = found
	}
	return found
}

// userName is what --rename-field calls the term.
func (t *term) userName() string {
	if t.alias != "" {
		return schema.JoinPath("", t.alias)
	}
	return t.path()
}

// renamed reports whether the user said that the old term goes on as the new one.
func (l *lineage) renamed(before, after *term) bool {
	if len(l.renames) == 0 {
		return false
	}
	to := l.renames[before.userName()]
	return to != "" && to == after.userName()
}

// renamedAway reports whether a source's old column has another name in the table that after is from.
// A rule for one table's column leaves other tables' columns of that name alone.
func (l *lineage) renamedAway(before, after *term) bool {
	if len(l.renames) == 0 {
		return false
	}
	to, ok := l.renames[before.path()]
	return ok && to != after.path() && after.column() != nil && after.column().source.table.typeAt(to) != nil
}

func uncast(t *term) *term {
	for t.op == opCast && keepsValue(t.args[0].typ, t.typ) {
		t = t.args[0]
	}
	return t
}

// same reports whether two terms have the same value for the same source rows. Of a nested value it says
// nothing about the fields, which may come and go.
func (l *lineage) same(before, after *term) bool {
	if l.renamed(before, after) && (before.op != opColumn || after.op != opColumn) && before.op != opPart {
		return true
	}
	before, after = uncast(before), uncast(after)
	if before.op != after.op {
		return l.renamed(before, after)
	}
	named := before.label == after.label && !l.renamedAway(before, after) || l.renamed(before, after)
	switch {
	case !named:
		return false
	case before.op == opColumn:
		table := l.oldTable[after.source]
		return table != nil && table.identity() == before.source.table.identity()
	case before.op == opCast && !sameCast(before, after):
		return false
	}
	return remember(l.equal, [2]*term{before, after}, func() bool { return l.operands(before, after, l.same) })
}

func sameCast(a, b *term) bool {
	return a.typ.WithNotNull(false).Equal(b.typ.WithNotNull(false)) &&
		(partTypes(a.typ) == nil || a.args[0].typ.WithNotNull(false).Equal(b.args[0].typ.WithNotNull(false)))
}

// operands compares by position, except that a union may have gained inputs.
func (l *lineage) operands(before, after *term, match func(a, b *term) bool) bool {
	if before.op == opEither && before.label == "union" && len(before.args) < len(after.args) {
		return allFound(before.args, after.args, match)
	}
	return slices.EqualFunc(before.args, after.args, match)
}

func allFound(before, after []*term, match func(a, b *term) bool) bool {
	return !slices.ContainsFunc(before, func(a *term) bool {
		return !slices.ContainsFunc(after, func(b *term) bool { return match(a, b) })
	})
}

func (l *lineage) sameAll(before, after []*term) bool { return slices.EqualFunc(before, after, l.same) }

// sameSet compares conditions, whose order means nothing.
func (l *lineage) sameSet(before, after []*term) bool {
	return allFound(before, after, l.same) && allFound(after, before, func(b, a *term) bool { return l.same(a, b) })
}

// related is true for the same term, and also for nested values that are built in the same way from
// other fields. Those are then matched field by field.
func (l *lineage) related(before, after *term) bool {
	if l.same(before, after) {
		return true
	}
	if partTypes(before.typ) == nil || before.typ.Kind != after.typ.Kind {
		return false
	}
	return remember(l.alike, [2]*term{before, after}, func() bool {
		switch {
		case before.op == opCast:
			return l.related(before.args[0], after)
		case after.op == opCast:
			return l.related(before, after.args[0])
		case before.op != after.op || before.label != after.label:
			return false
		case before.op == opRow:
			return true
		}
		return (before.op == opSide || before.op == opEither || before.op == opCollection) && l.operands(before, after, l.related)
	})
}

// identical is for keys, in which nothing may change at any depth.
func (l *lineage) identical(before, after *term) bool {
	parts := partTypes(before.typ)
	if !l.same(before, after) || len(parts) != len(partTypes(after.typ)) {
		return false
	}
	for i := range parts {
		if !l.identical(before.part(i), after.part(i)) {
			return false
		}
	}
	return true
}

// start is the value that a new column has for the rows from before the upgrade.
type start struct {
	// literal is SQL text.
	literal string
	// exact is false if the new query would have had other values there, which state does not hold.
	exact bool
}

var (
	exactNull = start{"NULL", true}
	// nullForNull matches the functions that are NULL whenever an operand is, or for FILTER not true.
	nullForNull = regexp.MustCompile(`^([-+*/%<>=|]+|ABS|CEIL|FLOOR|ROUND|MOD|UPPER|LOWER|TRIM|SUBSTRING|CHAR_LENGTH|LIKE|NOT|ITEM|DISTINCT|FILTER)$`)
)

func (l *lineage) start(t *term) start {
	return remember(l.starts, t, func() start {
		onNull := slices.ContainsFunc(t.args, func(arg *term) bool { return l.start(arg) == exactNull })
		switch {
		case l.defaults[t.path()] != "" && t.column() != nil:
			return start{l.defaults[t.path()], true}
		case t.op == opColumn || t.op == opPart:
			return start{"NULL", onNull || l.isNew(t)}
		case t.op == opCall:
			return start{"NULL", onNull && nullForNull.MatchString(t.label)}
		case t.op == opLiteral && t.start != "":
			return start{t.start, true}
		case t.op == opAggregate && t.start != "":
			return start{t.start, onNull}
		case t.op == opAccumulator && t.start != "":
			return start{t.start, t.args[0].op != opAggregate || l.start(t.args[0]).exact}
		case t.op == opCast || t.op == opSide || t.op == opEither:
			return l.commonStart(t)
		}
		return start{literal: "NULL"}
	})
}

func (l *lineage) commonStart(t *term) start {
	common := exactNull
	for i, arg := range t.args {
		if own := l.start(arg); i == 0 {
			common = own
		} else if own != common {
			return start{literal: "NULL"}
		}
	}
	if common.literal != "NULL" && (t.padded || t.op == opCast && uncast(t) == t) {
		return start{literal: "NULL"}
	}
	return common
}

// isNew reports whether a source's column, or a field of it, is known not to have existed.
func (l *lineage) isNew(t *term) bool {
	column := t.column()
	if column == nil {
		return false
	}
	table := l.oldTable[column.source]
	if table == nil {
		return false
	}
	for _, to := range l.renames {
		if to == t.path() || to == column.path() {
			return false
		}
	}
	return table.typeAt(t.path()) == nil && (table.complete || table.columns[column.label] != nil)
}

// nullStyle says how the job lays out the wide NULLs of a nested row. Flink's row serializer writes
// them plain, and the generated code of ROW(...) and CAST reserves space. Once binary, a row keeps its bytes.
func (l *lineage) nullStyle(t *term) rowdata.NullStyle {
	return remember(l.styles, t, func() rowdata.NullStyle {
		switch {
		case t.op == opRow || t.op == opCast && isRow(t.typ) && !avoidsCast(t.args[0].typ.WithNotNull(true), t.typ):
			return rowdata.Reserved
		case t.op == opCast && isRow(t.typ) && t.typ.NotNull && !t.args[0].typ.NotNull:
			return rowdata.UnknownStyle
		}
		styles := map[rowdata.NullStyle]bool{}
		for _, arg := range t.args {
			if arg.op != opLiteral && arg.typ.Contains(isRow) {
				styles[l.nullStyle(arg)] = true
			}
		}
		passesOn := t.op == opCast || t.op == opSide || t.op == opEither
		switch {
		case !styles[rowdata.Reserved] && !styles[rowdata.UnknownStyle]:
			return rowdata.Plain
		case passesOn && len(styles) == 1 && styles[rowdata.Reserved]:
			return rowdata.Reserved
		}
		return rowdata.UnknownStyle
	})
}

// avoidsCast follows LogicalTypeCasts.supportsAvoidingCast: such a cast passes the value on as it is.
func avoidsCast(from, to *rowdata.Type) bool {
	switch parts := partTypes(from); {
	case to.NotNull && !from.NotNull:
		return false
	case parts != nil:
		return from.Kind == to.Kind && slices.EqualFunc(parts, partTypes(to), avoidsCast)
	case to.Kind == rowdata.VarChar:
		return (from.Kind == rowdata.Char || from.Kind == rowdata.VarChar) && from.Length <= to.Length
	case to.Kind == rowdata.VarBinary:
		return (from.Kind == rowdata.Binary || from.Kind == rowdata.VarBinary) && from.Length <= to.Length
	}
	return from.WithNotNull(to.NotNull).Equal(to)
}
