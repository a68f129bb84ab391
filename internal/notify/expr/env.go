// Package expr compiles and runs CEL expressions over decoded state values. It adds to CEL what state
// needs: rows as typed objects, exact decimals, maps with keys of any type, and null for every type.
package expr

import (
	"fmt"
	"slices"

	"cel.dev/cel-go/cel"
	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/ref"
	"cel.dev/cel-go/ext"
	"cel.dev/cel-go/interpreter"

	"statemig/internal/values"
)

// Variable is a name that expressions may use. Value gives its value of the moment.
type Variable struct {
	Name  string
	Shape *values.Shape
	Value func() any
}

// Env compiles expressions over a set of variables. It and its expressions are for one goroutine.
type Env struct {
	cel       *cel.Env
	variables []Variable
	costLimit uint64
	// celTypes and records map shapes to CEL's types, and the names of object types back.
	celTypes map[*values.Shape]*types.Type
	records  map[string]*values.Shape
}

// NewEnv returns an environment in which one evaluation may cost at most costLimit.
func NewEnv(costLimit uint64, variables ...Variable) (*Env, error) {
	env := &Env{variables: variables, costLimit: costLimit, celTypes: map[*values.Shape]*types.Type{}, records: map[string]*values.Shape{}}
	registry, err := types.NewRegistry()
	if err != nil {
		return nil, err
	}
	anyType := cel.TypeParamType("T")
	options := append(slices.Concat(decimalFunctions(), rewrittenDeclarations()),
		cel.CustomTypeProvider(provider{registry, env}),
		cel.EnableIdentifierEscapeSyntax(), cel.CrossTypeNumericComparisons(true),
		ext.Strings(), ext.Math(), ext.Lists(), ext.Bindings(), ext.TwoVarComprehensions(),
		cel.Function("coalesce", cel.Overload("coalesce", []*cel.Type{anyType, anyType}, anyType, cel.BinaryBinding(coalesce))),
		cel.Function("with", cel.MemberOverload("record_with", []*cel.Type{anyType, cel.MapType(cel.StringType, cel.DynType)}, anyType, cel.BinaryBinding(with))),
	)
	for _, variable := range variables {
		options = append(options, cel.Variable(variable.Name, env.typeOf(variable.Shape)))
	}
	env.cel, err = cel.NewEnv(options...)
	return env, err
}

func coalesce(value, fallback ref.Val) ref.Val {
	if value == types.NullValue {
		return fallback
	}
	return value
}

var leafTypes = map[values.Kind]*types.Type{
	values.Opaque: types.DynType, values.Dynamic: types.DynType, values.Void: types.DynType, values.Bool: types.BoolType, values.Int: types.IntType,
	values.Float: types.DoubleType, values.Double: types.DoubleType, values.Decimal: decimalType, values.Bytes: types.BytesType,
	values.String: types.StringType, values.Date: types.StringType, values.Time: types.StringType,
	values.Timestamp: types.TimestampType, values.Instant: types.TimestampType,
}

func (env *Env) typeOf(shape *values.Shape) *types.Type {
	t := env.celTypes[shape]
	if t != nil {
		return t
	}
	switch shape.Kind {
	case values.List:
		t = types.NewListType(env.typeOf(shape.Element))
	case values.Map:
		t = types.NewMapType(env.typeOf(shape.Key), env.typeOf(shape.Element))
	case values.Record:
		// Records with the same fields are one type, so that they can be compared.
		name := "{"
		for i, field := range shape.Fields {
			name += fmt.Sprintf("%s%s: %s", [2]string{"", ", "}[min(i, 1)], field.Name, env.typeOf(field.Shape))
		}
		t, env.records[name+"}"] = types.NewObjectType(name+"}"), shape
	default:
		t = leafTypes[shape.Kind]
	}
	env.celTypes[shape] = t
	return t
}

// provider tells CEL the fields of records.
type provider struct {
	*types.Registry
	env *Env
}

func (p provider) FindStructType(name string) (*types.Type, bool) {
	if shape := p.env.records[name]; shape != nil {
		return types.NewTypeTypeWithParam(p.env.typeOf(shape)), true
	}
	return p.Registry.FindStructType(name)
}

func (p provider) FindStructFieldNames(name string) ([]string, bool) {
	if shape := p.env.records[name]; shape != nil {
		return shape.FieldNames(), true
	}
	return p.Registry.FindStructFieldNames(name)
}

func (p provider) FindStructFieldType(name, field string) (*types.FieldType, bool) {
	shape := p.env.records[name]
	if shape == nil {
		return p.Registry.FindStructFieldType(name, field)
	}
	i := shape.FieldIndex(field)
	if i < 0 {
		return nil, false
	}
	// A dyn can put any value where the checker expects this record.
	asRecord := func(target any) *record {
		if r, ok := target.(*record); ok && i < len(r.shape.Fields) && r.shape.Fields[i].Name == field {
			return r
		}
		return nil
	}
	return &types.FieldType{
		Type: p.env.typeOf(shape.Fields[i].Shape),
		IsSet: func(target any) bool {
			r := asRecord(target)
			return r != nil && r.has(i)
		},
		GetFrom: func(target any) (any, error) {
			if r := asRecord(target); r != nil {
				return r.field(i), nil
			}
			return nil, fmt.Errorf("cannot read the field %s of null; test for null first", field)
		},
	}, true
}

// activation gives an evaluation its variables.
type activation struct{ env *Env }

func (activation) Parent() interpreter.Activation { return nil }

func (a activation) ResolveName(name string) (any, bool) {
	i := slices.IndexFunc(a.env.variables, func(v Variable) bool { return v.Name == name })
	if i < 0 {
		return types.NullValue, name == nullVariable
	}
	return a.env.wrap(a.env.variables[i].Shape, a.env.variables[i].Value()), true
}
