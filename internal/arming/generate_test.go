package arming_test

import (
	"fmt"
	"math"
	"math/big"
	"math/rand/v2"
	"slices"
	"strings"

	"statemig/internal/rowdata"
	"statemig/internal/snapshot"
)

// generator makes random types, changes to them, and values.
type generator struct {
	*rand.Rand
	fields int
}

func newGenerator(seed int) *generator {
	return &generator{Rand: rand.New(rand.NewPCG(uint64(seed), 527))}
}

// Within each ladder, a type widens to any later one.
var ladders = [][]string{
	{"BOOLEAN"}, {"TINYINT", "SMALLINT", "INT", "BIGINT"}, {"FLOAT", "DOUBLE"}, {"DATE"}, {"TIME(3)"}, {"CHAR(20)"},
	{"VARCHAR(20)", "STRING"}, {"VARBINARY(20)", "BYTES"}, {"INTERVAL YEAR(2) TO MONTH"}, {"INTERVAL DAY(2) TO SECOND(3)"},
	{"DECIMAL(5, 1)", "DECIMAL(18, 1)", "DECIMAL(19, 2)", "DECIMAL(30, 4)", "DECIMAL(38, 10)"}, {"DECIMAL(4, 0)", "DECIMAL(17, 5)"},
	{"TIMESTAMP(0)", "TIMESTAMP(3)", "TIMESTAMP(6)", "TIMESTAMP(9)"}, {"TIMESTAMP_LTZ(3)", "TIMESTAMP_LTZ(9)"},
}

func pick[T any](g *generator, items []T) T { return items[g.IntN(len(items))] }

func mustType(text string) *rowdata.Type {
	t, err := rowdata.Parse(text)
	if err != nil {
		panic(err)
	}
	return t
}

func (g *generator) sqlType(depth int) *rowdata.Type {
	switch choice := g.IntN(14); {
	case depth == 0 || choice > 3:
		return mustType(pick(g, pick(g, ladders)))
	case choice == 0:
		return &rowdata.Type{Kind: rowdata.Array, Element: g.sqlType(depth - 1)}
	case choice == 1:
		return &rowdata.Type{Kind: rowdata.Map, Key: mustType("INT"), Element: g.sqlType(depth - 1)}
	}
	return g.row(depth - 1)
}

func (g *generator) field(depth int) rowdata.Field {
	g.fields++
	return rowdata.Field{Name: fmt.Sprintf("c%d", g.fields), Type: g.sqlType(depth)}
}

func (g *generator) row(depth int) *rowdata.Type {
	t, n := rowdata.NewRow(), 1+g.IntN(5)
	if g.IntN(25) == 0 {
		// The null bits take a second word from the 57th field on.
		n, depth = 53+g.IntN(6), 0
	}
	for range n {
		t.Fields = append(t.Fields, g.field(depth))
	}
	return t
}

// change adds, reorders, widens and, if drops is not nil, removes fields at any depth.
func (g *generator) change(t *rowdata.Type, path string, drops *[]string) *rowdata.Type {
	changed := *t
	switch {
	case t.Element != nil:
		changed.Element = g.change(t.Element, path, drops)
	case t.Kind == rowdata.Row:
		changed.Fields = nil
		for i, field := range t.Fields {
			fieldPath := strings.TrimPrefix(path+"."+field.Name, ".")
			if drops != nil && i > 0 && g.IntN(8) == 0 {
				*drops = append(*drops, fieldPath)
				continue
			}
			changed.Fields = append(changed.Fields, rowdata.Field{Name: field.Name, Type: g.change(field.Type, fieldPath, drops)})
		}
		for range g.IntN(3) {
			changed.Fields = slices.Insert(changed.Fields, g.IntN(len(changed.Fields)+1), g.field(1))
		}
		if g.IntN(3) == 0 {
			g.Shuffle(len(changed.Fields), func(i, j int) { changed.Fields[i], changed.Fields[j] = changed.Fields[j], changed.Fields[i] })
		}
	case g.IntN(4) == 0:
		for _, ladder := range ladders {
			if i := slices.Index(ladder, t.String()); i >= 0 {
				return mustType(pick(g, ladder[i:]))
			}
		}
	}
	return &changed
}

func pow10(n int) *big.Int { return new(big.Int).Exp(big.NewInt(10), big.NewInt(int64(n)), nil) }

func (g *generator) values(n int, typeOf func(int) *rowdata.Type) []any {
	values := make([]any, n)
	for i := range values {
		if g.IntN(5) > 0 {
			values[i] = g.value(typeOf(i))
		}
	}
	return values
}

func (g *generator) value(t *rowdata.Type) any {
	element := func(int) *rowdata.Type { return t.Element }
	switch t.Kind {
	case rowdata.Row:
		return rowdata.RowValue{Kind: rowdata.RowKind(g.IntN(4)), Fields: g.values(len(t.Fields), func(i int) *rowdata.Type { return t.Fields[i].Type })}
	case rowdata.Array:
		return g.values(pick(g, []int{0, 1, 3, 33}), element)
	case rowdata.Map:
		return rowdata.MapValue{Keys: []any{int64(-1), int64(0), int64(44)}, Values: g.values(3, element)}
	case rowdata.Boolean:
		return g.IntN(2) == 0
	case rowdata.Float:
		return float32(g.NormFloat64())
	case rowdata.Double:
		return g.NormFloat64()
	case rowdata.Char, rowdata.VarChar:
		return strings.Repeat(",", g.IntN(18))
	case rowdata.VarBinary:
		return []byte(strings.Repeat("\xff", g.IntN(18)))
	case rowdata.Decimal:
		digits := new(big.Int).Sub(pow10(g.IntN(t.Precision+1)), big.NewInt(1))
		return rowdata.DecimalValue{Unscaled: digits.Mul(digits, big.NewInt(int64(1-2*g.IntN(2)))), Scale: t.Scale}
	case rowdata.Timestamp, rowdata.TimestampLTZ:
		return rowdata.TimestampValue{Millis: g.Int64N(1<<42) - 1<<41, Nanos: g.IntN(1e6) * min(1, max(0, t.Precision-3))}
	case rowdata.TinyInt:
		return int64(int8(g.Uint32()))
	case rowdata.SmallInt:
		return int64(int16(g.Uint32()))
	case rowdata.BigInt:
		return pick(g, []int64{math.MinInt64, -1, g.Int64()})
	}
	return int64(int32(g.Uint32()))
}

// reference migrates a decoded value in the plainest way.
func reference(value any, from, to *rowdata.Type) any {
	each := func(values []any) []any {
		migrated := make([]any, len(values))
		for i := range values {
			migrated[i] = reference(values[i], from.Element, to.Element)
		}
		return migrated
	}
	switch v := value.(type) {
	case rowdata.RowValue:
		fields := make([]any, len(to.Fields))
		for i, field := range to.Fields {
			if old := slices.Index(from.Names(), field.Name); old >= 0 {
				fields[i] = reference(v.Fields[old], from.Fields[old].Type, field.Type)
			}
		}
		return rowdata.RowValue{Kind: v.Kind, Fields: fields}
	case []any:
		return each(v)
	case rowdata.MapValue:
		return rowdata.MapValue{Keys: v.Keys, Values: each(v.Values)}
	case rowdata.DecimalValue:
		return rowdata.DecimalValue{Unscaled: new(big.Int).Mul(v.Unscaled, pow10(to.Scale-v.Scale)), Scale: to.Scale}
	case float32:
		if to.Kind == rowdata.Double {
			return float64(v)
		}
	}
	return value
}

// tree makes a serializer with rows at any depth.
func (g *generator) tree(depth int) *snapshot.Node {
	switch choice := g.IntN(7); {
	case depth == 0 || choice < 3:
		return snapshot.NewRow(g.row(2))
	case choice == 3:
		return snapshot.New(snapshot.List, g.tree(depth-1))
	case choice == 4:
		return snapshot.New(snapshot.Map, snapshot.New(snapshot.String), g.tree(depth-1))
	}
	return snapshot.New(snapshot.Tuple, g.tree(depth-1), snapshot.New(snapshot.Long), g.tree(depth-1))
}

// changeTree leaves some rows as they are.
func (g *generator) changeTree(n *snapshot.Node, drops *[]string) *snapshot.Node {
	if n.Kind == snapshot.Row && g.IntN(4) > 0 {
		return snapshot.NewRow(g.change(n.Type, "", drops))
	}
	children := slices.Clone(n.Children)
	for i := range children {
		children[i] = g.changeTree(children[i], drops)
	}
	return n.WithChildren(children...)
}

// treeValue returns a value of the old tree, and what it must become in the new one.
func (g *generator) treeValue(from, to *snapshot.Node) (before, after any) {
	children := func(indexes ...int) (before, after []any) {
		before, after = []any{}, []any{}
		for _, i := range indexes {
			b, a := g.treeValue(from.Children[i], to.Children[i])
			before, after = append(before, b), append(after, a)
		}
		return before, after
	}
	switch from.Kind {
	case snapshot.Row:
		before = g.value(from.Type)
		return before, reference(before, from.Type, to.Type)
	case snapshot.List:
		return children(make([]int, g.IntN(3))...)
	case snapshot.Tuple:
		return children(0, 1, 2)
	case snapshot.Map:
		b, a := children(1, 1)
		keys := []any{"é", "b", "null"}
		return rowdata.MapValue{Keys: keys, Values: append(b, nil)}, rowdata.MapValue{Keys: keys, Values: append(a, nil)}
	}
	return int64(44), int64(44)
}
