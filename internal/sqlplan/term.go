package sqlplan

import (
	"regexp"
	"slices"
	"strings"

	"statemig/internal/rowdata"
	"statemig/internal/schema"
)

// term says where a value comes from: an expression over the columns of source tables, with the
// projections and aliases between them left out. Two plans can give one name to different values, and
// two names to the same value, so state is matched by terms.
type term struct {
	op    op
	label string
	args  []*term
	typ   *rowdata.Type
	// alias is the column that the expression was first given as.
	alias string
	// source is the scan of an opColumn.
	source *node
	// padded marks a join's side that is NULL where it has no match.
	padded bool
	// start is the SQL literal that an opLiteral stands for, or that an aggregate or an accumulator has
	// before its first row. It is empty where that is unknown.
	start string

	parts []*term
}

type op uint8

const (
	opColumn      op = iota // a source's column; label is its name
	opPart                  // a field of args[0], its element, or its map key
	opLiteral               // a constant
	opCall                  // any function not listed here
	opCast                  // args[0] as typ
	opRow                   // ROW(args)
	opCollection            // ARRAY[args] or MAP[args]
	opSide                  // args[0] as it leaves a join; label is the side, which tells a self-join's apart
	opEither                // one of args, as after a union
	opAggregate             // the result of an aggregate call
	opAccumulator           // one field of what the aggregate args[0] keeps
)

// generatedName matches the names that Flink makes from positions: f0, $f2, EXPR$1, w0$o0, count$0.
var generatedName = regexp.MustCompile(`^(f\d+|\$.*|.*\$o?\d+(_\d+)*)$`)

func call(label string, args ...*term) *term {
	return &term{op: opCall, label: label, args: args, typ: untyped}
}

// part returns the term of the i-th of partTypes.
func (t *term) part(i int) *term {
	if t.parts == nil {
		types := partTypes(t.typ)
		t.parts = make([]*term, len(types))
		for j, typ := range types {
			t.parts[j] = t.findPart(j, typ)
		}
	}
	if i >= len(t.parts) {
		return &term{op: opPart, label: "?" + t.typ.String(), args: []*term{t}, typ: untyped}
	}
	return t.parts[i]
}

func (t *term) findPart(i int, typ *rowdata.Type) *term {
	switch {
	case t.op == opRow && i < len(t.args):
		return t.args[i]
	case t.op == opCast && t.args[0].typ.Kind == t.typ.Kind:
		return &term{op: opCast, args: []*term{t.args[0].part(i)}, typ: typ}
	case t.op == opSide || t.op == opEither:
		within := &term{op: t.op, label: t.label, padded: t.padded, typ: typ}
		for _, arg := range t.args {
			within.args = append(within.args, arg.part(i))
		}
		return within
	case t.op == opCollection:
		items := &term{op: opEither, typ: typ}
		for j := i; j < len(t.args); j += len(t.parts) {
			items.args = append(items.args, t.args[j])
		}
		return items
	}
	label := "[]"
	if isRow(t.typ) {
		// A position in a function's result means the same only while the whole result type does.
		if label = t.typ.Fields[i].Name; generatedName.MatchString(label) && t.column() == nil {
			label += " of " + t.typ.String()
		}
	} else if t.typ.Kind == rowdata.Map && i == 0 {
		label = "[key]"
	}
	return &term{op: opPart, label: label, args: []*term{t}, typ: typ}
}

// field returns the term of a row's field.
func (t *term) field(name string, typ *rowdata.Type) *term {
	if i := slices.Index(t.typ.Names(), name); i >= 0 && isRow(t.typ) {
		return t.part(i)
	}
	return &term{op: opPart, label: name, args: []*term{t}, typ: typ}
}

// column returns the source column that the term is, or is a part of, or nil.
func (t *term) column() *term {
	for t.op == opPart {
		t = t.args[0]
	}
	if t.op != opColumn {
		return nil
	}
	return t
}

// path names a source column or a field inside it as --rename-field does, and is otherwise empty.
func (t *term) path() string {
	switch {
	case t.op == opColumn:
		return schema.JoinPath("", t.label)
	case t.op != opPart || t.column() == nil:
		return ""
	case strings.HasPrefix(t.label, "["):
		return t.args[0].path()
	}
	return schema.JoinPath(t.args[0].path(), t.label)
}

// bare looks through the steps that leave a value as it is.
func (t *term) bare() *term {
	for t.op == opSide || t.op == opCast && keepsValue(t.args[0].typ, t.typ) {
		t = t.args[0]
	}
	return t
}

// keepsValue reports whether a cast changes no value and no field's name.
func keepsValue(from, to *rowdata.Type) bool {
	if parts := partTypes(from); parts != nil {
		return from.Kind == to.Kind && slices.Equal(from.Names(), to.Names()) && slices.EqualFunc(parts, partTypes(to), keepsValue)
	}
	_, lossless := rowdata.Widen(from, to)
	return lossless && to != untyped || from.Kind == rowdata.Char && to.Kind == rowdata.VarChar && to.Length >= from.Length
}

// String prints the term for people. A long one is cut short.
func (t *term) String() string {
	var out strings.Builder
	t.print(&out)
	return shorten(out.String())
}

const longestText = 160

func shorten(text string) string {
	if len(text) <= longestText {
		return text
	}
	return strings.ToValidUTF8(text[:longestText], "") + "..."
}

var infixOperator = regexp.MustCompile(`^([-+*/%<>=|]+|AND|OR|LIKE)$`)

func (t *term) print(out *strings.Builder) {
	if out.Len() > longestText {
		return
	}
	var opening string
	separator, closing := ", ", ")"
	switch t = t.bare(); {
	case t.op == opColumn || t.op == opLiteral:
		opening, closing = t.label, ""
	case t.op == opPart:
		name, _, _ := strings.Cut(t.label, " of ")
		opening, closing = "", "."+name
	case t.op == opCast:
		opening, closing = "CAST(", " AS "+t.typ.WithNotNull(false).String()+")"
	case t.op == opAccumulator:
		opening, closing = "", strings.TrimSuffix(" "+t.label, " ")
	case t.op == opEither:
		opening, separator = "(", " | "
	case t.op == opAggregate && len(t.args) == 0:
		opening = t.label + "(*"
	case len(t.args) > 1 && infixOperator.MatchString(t.label):
		opening, separator = "(", " "+t.label+" "
	default:
		opening = t.label + "("
	}
	out.WriteString(opening)
	for i, arg := range t.args {
		if i > 0 && out.Len() <= longestText {
			out.WriteString(separator)
		}
		arg.print(out)
	}
	out.WriteString(closing)
}

func printTerms(terms []*term) string {
	if len(terms) == 0 {
		return "none"
	}
	texts := make([]string, len(terms))
	for i, t := range terms {
		texts[i] = t.String()
	}
	return shorten(strings.Join(texts, ", "))
}
