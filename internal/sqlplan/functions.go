package sqlplan

import (
	"math"
	"strconv"

	"statemig/internal/rowdata"
)

// accumulatorField is one field that a call adds to the accumulator row. A plan does not list them.
type accumulatorField struct {
	// name tells the fields of one call apart.
	name string
	typ  *rowdata.Type
	// start is its value before the first row, as a SQL literal. It is empty if only the function knows.
	start string
}

// builtInAggregate is a function that skips NULL arguments and whose accumulator is known.
type builtInAggregate struct {
	// result is what it returns before its first row.
	result string
	// fields takes the type of the first argument, made nullable.
	fields func(arg *rowdata.Type, retracts bool, arity int) []accumulatorField
}

var builtInAggregates = map[string]builtInAggregate{
	"COUNT": {"0", func(*rowdata.Type, bool, int) []accumulatorField { return []accumulatorField{{"", bigint, "0"}} }},
	"$SUM0": {"0", func(arg *rowdata.Type, _ bool, _ int) []accumulatorField {
		return []accumulatorField{{"", sumType(arg), "0"}}
	}},
	"SUM":         {"NULL", sumFields},
	"AVG":         {"NULL", averageFields},
	"MIN":         {"NULL", extremeFields("Min", "min")},
	"MAX":         {"NULL", extremeFields("Max", "max")},
	"FIRST_VALUE": {"NULL", edgeFields("First", "first", math.MaxInt64)},
	"LAST_VALUE":  {"NULL", edgeFields("Last", "last", math.MinInt64)},
	"LISTAGG":     {"NULL", listFields},
	"COLLECT": {"MAP[]", func(*rowdata.Type, bool, int) []accumulatorField {
		return []accumulatorField{{"", structured("Collect", view("map", mapView)), "ROW(x'00')"}}
	}},
}

func (c aggregateCall) accumulatorFields(retracts bool) []accumulatorField {
	arg := untyped
	if len(c.args) > 0 {
		arg = c.args[0].Type.WithNotNull(false)
		arg.TimeAttribute = ""
	}
	if known, ok := builtInAggregates[c.function]; ok && c.builtIn {
		return known.fields(arg, retracts, len(c.args))
	}
	if c.builtIn && c.function == "SINGLE_VALUE" {
		return []accumulatorField{{"value", asResult(arg), ""}, {"count", &rowdata.Type{Kind: rowdata.Int}, ""}}
	}
	// Every other function has one accumulator of a class of its own.
	return []accumulatorField{{typ: &rowdata.Type{Kind: rowdata.Raw, Class: "accumulator of " + c.function}}}
}

func sumType(arg *rowdata.Type) *rowdata.Type {
	if arg.Kind == rowdata.Decimal {
		return &rowdata.Type{Kind: rowdata.Decimal, Precision: 38, Scale: arg.Scale}
	}
	return arg
}

func asResult(arg *rowdata.Type) *rowdata.Type {
	if arg.Kind == rowdata.Char || arg.Kind == rowdata.VarChar {
		return stringType
	}
	return arg
}

func sumFields(arg *rowdata.Type, retracts bool, _ int) []accumulatorField {
	if retracts {
		return []accumulatorField{{"sum", sumType(arg), "NULL"}, {"count", bigint, "0"}}
	}
	return []accumulatorField{{"", sumType(arg), "NULL"}}
}

func averageFields(arg *rowdata.Type, _ bool, _ int) []accumulatorField {
	sum := bigint
	switch arg.Kind {
	case rowdata.Decimal:
		sum = sumType(arg)
	case rowdata.Float, rowdata.Double:
		sum = &rowdata.Type{Kind: rowdata.Double}
	}
	return []accumulatorField{{"sum", sum, "0"}, {"count", bigint, "0"}}
}

func extremeFields(class, name string) func(*rowdata.Type, bool, int) []accumulatorField {
	return func(arg *rowdata.Type, retracts bool, _ int) []accumulatorField {
		if !retracts {
			return []accumulatorField{{"", asResult(arg), "NULL"}}
		}
		t := structured(class+"WithRetract", field(name, arg), field("mapSize", bigint), view("map", mapView))
		return []accumulatorField{{"with retractions", t, "ROW(NULL, 0, x'00')"}}
	}
}

func edgeFields(class, name string, order int64) func(*rowdata.Type, bool, int) []accumulatorField {
	return func(arg *rowdata.Type, retracts bool, _ int) []accumulatorField {
		value, position := field(name+"Value", arg), field(name+"Order", bigint)
		if !retracts {
			return []accumulatorField{{"", rowdata.NewRow(value, position), "ROW(NULL, " + strconv.FormatInt(order, 10) + ")"}}
		}
		t := structured(class+"ValueWithRetract", value, position, view("valueToOrderMap", mapView), view("orderToValueMap", mapView))
		return []accumulatorField{{"with retractions", t, "ROW(NULL, NULL, x'00', x'00')"}}
	}
}

func listFields(_ *rowdata.Type, retracts bool, arity int) []accumulatorField {
	added, retracted := view("list", listView), view("retractList", listView)
	switch {
	case !retracts:
		return []accumulatorField{{"delimiter", stringType, "','"}, {"text", stringType, "NULL"}}
	case arity == 1:
		return []accumulatorField{{"with retractions", structured("ListAggWithRetract", added, retracted), "ROW(x'00', x'00')"}}
	}
	t := structured("ListAggWsWithRetract", added, retracted, field("delimiter", stringType))
	return []accumulatorField{{"with retractions", t, "ROW(x'00', x'00', ',')"}}
}

func field(name string, t *rowdata.Type) rowdata.Field { return rowdata.Field{Name: name, Type: t} }

func view(name, class string) rowdata.Field { return field(name, viewPlaceholder(class)) }
