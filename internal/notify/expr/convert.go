package expr

import (
	"bytes"
	"fmt"
	"math"
	"slices"
	"strconv"

	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/ref"
	"cel.dev/cel-go/common/types/traits"

	"statemig/internal/rowdata"
	"statemig/internal/values"
)

// convertible is convert for types: false means that convert would fail for every value but null.
func (env *Env) convertible(t *types.Type, shape *values.Shape) bool {
	switch t.Kind() {
	case types.DynKind, types.TypeParamKind:
		return true
	case types.IntKind, types.UintKind:
		return slices.Contains([]values.Kind{values.Int, values.Float, values.Double, values.Decimal, values.Timestamp, values.Instant}, shape.Kind)
	case types.DoubleKind:
		return shape.Kind == values.Float || shape.Kind == values.Double || shape.Kind == values.Decimal
	case types.ListKind:
		return shape.Kind == values.List && env.convertible(t.Parameters()[0], shape.Element)
	case types.MapKind:
		if shape.Kind == values.Record {
			return env.convertible(t.Parameters()[0], &values.Shape{Kind: values.String})
		}
		return shape.Kind == values.Map && env.convertible(t.Parameters()[0], shape.Key) && env.convertible(t.Parameters()[1], shape.Element)
	case types.StructKind:
		source := env.records[t.TypeName()]
		return source != nil && shape.Kind == values.Record && !slices.ContainsFunc(source.Fields, func(f values.Field) bool {
			i, err := shape.FindField(f.Name)
			return err != nil || !env.convertible(env.typeOf(f.Shape), shape.Fields[i].Shape)
		})
	}
	return leafTypes[shape.Kind] != nil && t.IsExactType(leafTypes[shape.Kind])
}

// convert turns CEL's value into a decoded value of the shape. Only a float is ever rounded.
func convert(v ref.Val, shape *values.Shape) (any, error) {
	switch v := v.(type) {
	case *types.Err:
		return nil, v
	case types.Null:
		return nil, shape.Fits(nil)
	case *record:
		if shape.Kind == values.Record {
			return convertRecord(v, shape)
		}
	case traits.Mapper:
		if shape.Kind == values.Record {
			fields := make([]any, len(shape.Fields))
			if err := assignFields(fields, shape, v); err != nil {
				return nil, err
			}
			return shape.NewRecord(fields, nil), shape.CheckNulls(fields)
		}
		if shape.Kind == values.Map {
			return convertMap(v, shape)
		}
	case traits.Lister:
		if shape.Kind == values.List {
			return convertList(v, shape)
		}
	default:
		if value, ok, err := convertLeaf(v, shape); err != nil {
			return nil, err
		} else if ok {
			return value, shape.Fits(value)
		}
	}
	text, err := appendJSON(nil, v)
	if err != nil {
		text = []byte(v.Type().TypeName())
	}
	return nil, shape.Mismatch(string(text))
}

func convertLeaf(v ref.Val, shape *values.Shape) (value any, ok bool, err error) {
	if unsigned, isUnsigned := v.(types.Uint); isUnsigned {
		v = unsigned.ConvertToType(types.IntType)
	}
	whole, isWhole := v.(types.Int)
	switch shape.Kind {
	case values.Bool:
		_, ok = v.(types.Bool)
		return v == types.True, ok, nil
	case values.Int:
		return int64(whole), isWhole, nil
	case values.Float, values.Double:
		real, isReal := v.(types.Double)
		if isWhole {
			real = types.Double(whole)
		}
		if shape.Kind == values.Double {
			return float64(real), isReal || isWhole, nil
		}
		overflows := math.IsInf(float64(float32(real)), 0) && !math.IsInf(float64(real), 0)
		return float32(real), (isReal || isWhole) && !overflows, nil
	case values.Decimal:
		switch number := toDecimal(v).(type) {
		case *decimal:
			value, err = shape.FromNumber(number.value, number.scale)
			return value, true, err
		case *types.Err:
			if v.Type() == types.DoubleType {
				return nil, false, number
			}
		}
	case values.String, values.Date, values.Time:
		if text, isText := v.(types.String); isText {
			value, err = shape.ParseText(string(text))
			return value, true, err
		}
	case values.Bytes:
		data, isBytes := v.(types.Bytes)
		return []byte(data), isBytes, nil
	case values.Timestamp, values.Instant:
		if moment, isMoment := v.(types.Timestamp); isMoment {
			return values.TimestampOf(moment.Time), true, nil
		}
		return rowdata.TimestampValue{Millis: int64(whole)}, isWhole, nil
	}
	return nil, false, nil
}

// convertRecord matches fields by name. A field that the source lacks is null.
func convertRecord(r *record, shape *values.Shape) (any, error) {
	if r.shape == shape {
		return r.value, nil
	}
	fields := make([]any, len(shape.Fields))
	for i, field := range r.shape.Fields {
		if err := assignField(fields, shape, field.Name, r.field(i)); err != nil {
			return nil, err
		}
	}
	return shape.NewRecord(fields, r.value), shape.CheckNulls(fields)
}

func assignField(fields []any, shape *values.Shape, name string, v ref.Val) error {
	i, err := shape.FindField(name)
	if err != nil {
		return err
	}
	fields[i], err = convert(v, shape.Fields[i].Shape)
	return shape.InField(i, err)
}

func assignFields(fields []any, shape *values.Shape, given traits.Mapper) error {
	for _, key := range orderedKeys(given) {
		if err := assignField(fields, shape, fmt.Sprint(key.Value()), given.Get(key)); err != nil {
			return err
		}
	}
	return nil
}

func convertList(list traits.Lister, shape *values.Shape) (any, error) {
	items := []any{}
	for i, item := range elements(list) {
		converted, err := convert(item, shape.Element)
		if err != nil {
			return nil, fmt.Errorf("element %d: %w", i, err)
		}
		items = append(items, converted)
	}
	return items, nil
}

func convertMap(given traits.Mapper, shape *values.Shape) (any, error) {
	var m rowdata.MapValue
	for _, key := range orderedKeys(given) {
		convertedKey, err := convert(key, shape.Key)
		if err != nil {
			return nil, err
		}
		value, err := convert(given.Get(key), shape.Element)
		if err != nil {
			return nil, fmt.Errorf("key %s: %w", shape.Key.Identity(convertedKey), err)
		}
		m.Keys, m.Values = append(m.Keys, convertedKey), append(m.Values, value)
	}
	return m, shape.CheckKeys(m)
}

func elements(collection traits.Iterable) (items []ref.Val) {
	for iterator := collection.Iterator(); iterator.HasNext() == types.True; {
		items = append(items, iterator.Next())
	}
	return items
}

// orderedKeys sorts the keys of CEL's own maps, whose order differs from run to run.
func orderedKeys(m traits.Mapper) []ref.Val {
	keys := elements(m)
	if _, stored := m.(*mapping); !stored {
		slices.SortFunc(keys, func(a, b ref.Val) int {
			first, _ := appendJSON(nil, a)
			second, _ := appendJSON(nil, b)
			return bytes.Compare(first, second)
		})
	}
	return keys
}

// appendJSON writes CEL's values as package values writes decoded ones.
func appendJSON(out []byte, v ref.Val) (_ []byte, err error) {
	switch v := v.(type) {
	case *types.Err:
		return nil, v
	case types.Null:
		return append(out, "null"...), nil
	case types.Bool, types.Int, types.Double, types.String, types.Bytes:
		return (&values.Shape{}).AppendJSON(out, v.Value()), nil
	case types.Uint:
		return strconv.AppendUint(out, uint64(v), 10), nil
	case types.Timestamp:
		return values.AppendTime(out, v.Time, true), nil
	case types.Duration:
		return appendJSON(out, v.ConvertToType(types.StringType))
	case *decimal:
		text, err := v.text()
		return append(out, text...), err
	case *record:
		if _, lazy := v.value.(LazyRecord); !lazy {
			return v.shape.AppendJSON(out, v.value), nil
		}
		out = append(out, '{')
		for i := 0; i < len(v.shape.Fields) && err == nil; i++ {
			out, err = appendJSON(values.AppendName(values.Comma(out, i), v.shape.Fields[i].Name), v.field(i))
		}
		return append(out, '}'), err
	case *mapping:
		return v.shape.AppendJSON(out, v.decoded()), nil
	case traits.Mapper:
		return appendMapJSON(out, v)
	case traits.Lister:
		out = append(out, '[')
		for i, item := range elements(v) {
			if out, err = appendJSON(values.Comma(out, i), item); err != nil {
				return nil, err
			}
		}
		return append(out, ']'), nil
	}
	return nil, fmt.Errorf("a value of type %s has no JSON form", v.Type().TypeName())
}

func appendMapJSON(out []byte, m traits.Mapper) (_ []byte, err error) {
	keys := orderedKeys(m)
	asObject := !slices.ContainsFunc(keys, func(key ref.Val) bool { return key.Type() != types.StringType })
	brackets := map[bool]string{true: "{}", false: "[]"}[asObject]
	out = append(out, brackets[0])
	for i := 0; i < len(keys) && err == nil; i++ {
		if out = values.Comma(out, i); asObject {
			out, err = appendJSON(values.AppendName(out, string(keys[i].(types.String))), m.Get(keys[i]))
		} else if out, err = appendJSON(append(out, `{"key":`...), keys[i]); err == nil {
			out, err = appendJSON(append(out, `,"value":`...), m.Get(keys[i]))
			out = append(out, '}')
		}
	}
	return append(out, brackets[1]), err
}
