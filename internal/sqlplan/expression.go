package sqlplan

import (
	"regexp"
	"slices"
	"strings"

	"statemig/internal/rowdata"
)

// expression reads a RexNode over the columns of a node's input.
func (v value) expression(input []column) *term {
	switch kind := v.get("kind").text(); kind {
	case "INPUT_REF":
		return pick(input, v.get("inputIndex")).term
	case "LITERAL":
		return v.literal()
	case "CALL":
		return v.call(input)
	case "FIELD_ACCESS":
		name, base := v.get("name").text(), v.get("expr")
		if base.get("kind").text() != "CORREL_VARIABLE" {
			return base.expression(input).field(name, untyped)
		}
		if i := slices.IndexFunc(input, func(c column) bool { return c.Name == name }); i >= 0 {
			return input[i].term
		}
	}
	return &term{op: opLiteral, label: v.canonical(), typ: v.get("type").expressionType()}
}

func (v value) literal() *term {
	t := &term{op: opLiteral, typ: v.get("type").expressionType()}
	switch text := v.get("value").canonical(); {
	case !v.get("sarg").missing || !v.get("symbol").missing:
		t.label = v.canonical("kind", "type")
	case v.get("value").missing:
		t.label, t.start = "NULL", "NULL"
	case t.typ.Kind == rowdata.Char || t.typ.Kind == rowdata.VarChar:
		t.label = rowdata.QuoteString(text)
		t.start = t.label
	case t.typ.Kind >= rowdata.Boolean && t.typ.Kind <= rowdata.Decimal:
		t.label, t.start = text, text
	default:
		t.label = t.typ.WithNotNull(false).String() + " " + rowdata.QuoteString(text)
	}
	return t
}

var internalName = regexp.MustCompile(`^\$(.+)\$1$`)

// function names what a call or an aggregate call invokes. builtIn is false for users' functions.
func (v value) function() (name string, builtIn bool) {
	if internal := v.get("internalName"); !internal.missing {
		return internalName.ReplaceAllString(internal.text(), "$1"), true
	}
	for _, member := range []string{"catalogName", "systemName", "class", "sqlKind"} {
		if found := v.get(member); !found.missing {
			// Lower case keeps it apart from a built-in function of the same name.
			return strings.ToLower(strings.ReplaceAll(found.text(), "`", "")), false
		}
	}
	v.get("internalName").expected("a function")
	return "", false
}

func (v value) call(input []column) *term {
	t := &term{op: opCall, typ: v.get("type").expressionType(), args: v.get("operands").expressions(input)}
	switch t.label, _ = v.function(); t.label {
	case "CAST", "Reinterpret":
		if len(t.args) == 1 {
			t.op, t.label = opCast, ""
		}
	case "TRY_CAST", "JSON_VALUE", "JSON_QUERY":
		t.label += " " + t.typ.WithNotNull(false).String()
	case "ROW":
		t.op = opRow
	case "ARRAY", "MAP":
		t.op = opCollection
	}
	return t
}

func (v value) expressions(input []column) []*term {
	var terms []*term
	for _, item := range v.list() {
		terms = append(terms, item.expression(input))
	}
	return terms
}

// conditions reads an optional predicate as the list of its AND operands.
func (v value) conditions(input []column) []*term {
	if v.missing {
		return nil
	}
	if v.get("internalName").textOr("") != "$AND$1" {
		return []*term{v.expression(input)}
	}
	var all []*term
	for _, operand := range v.get("operands").list() {
		all = append(all, operand.conditions(input)...)
	}
	return all
}

// conditionsOrText keeps a predicate as text if the plan lacks the columns that it counts in, as for a
// filter that was pushed into a temporary table.
func conditionsOrText(predicate value, input []column) []*term {
	predicate.doc = &document{}
	if conditions := predicate.conditions(input); predicate.doc.err == nil {
		return conditions
	}
	return []*term{{op: opLiteral, label: predicate.canonical("inputIndex"), typ: untyped}}
}
