package expr

import (
	"errors"
	"reflect"
	"slices"
	"strconv"

	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/ref"
	"cel.dev/cel-go/common/types/traits"

	"statemig/internal/rowdata"
	"statemig/internal/snapshot"
	"statemig/internal/values"
)

// LazyRecord may stand for a record whose fields are decoded on demand.
type LazyRecord interface {
	Has(field int) bool
	Field(field int) any
}

// LazyMap may stand for a map that has an index of its own.
type LazyMap interface {
	Len() int
	Keys() []any
	Get(key any) (value any, found bool)
}

// wrap turns a decoded value into CEL's.
func (env *Env) wrap(shape *values.Shape, value any) ref.Val {
	shape, value = shape.Refine(value)
	switch v := value.(type) {
	case nil:
		return types.NullValue
	case bool:
		return types.Bool(v)
	case int64:
		if shape.Kind == values.Date || shape.Kind == values.Time {
			return types.String(shape.CalendarText(v))
		}
		return types.Int(v)
	case float32:
		// By way of its text, so that a FLOAT of 0.1 equals 0.1.
		wide, _ := strconv.ParseFloat(strconv.FormatFloat(float64(v), 'g', -1, 32), 64)
		return types.Double(wide)
	case float64:
		return types.Double(v)
	case string:
		return types.String(v)
	case []byte:
		return types.Bytes(v)
	case rowdata.DecimalValue:
		return decimalOf(v)
	case rowdata.TimestampValue:
		return types.Timestamp{Time: values.TimeOf(v)}
	case rowdata.MapValue:
		return &mapping{env: env, shape: shape, entries: &decodedMap{MapValue: v, key: shape.Key}}
	case LazyMap:
		return &mapping{env: env, shape: shape, entries: v}
	}
	if shape.Kind == values.Record {
		return &record{env: env, shape: shape, value: value}
	}
	if object, ok := value.(snapshot.Object); ok {
		members := map[ref.Val]ref.Val{}
		for _, member := range object.Members {
			members[types.String(member.Name)] = env.wrap(shape.OfMember(member), member.Value)
		}
		return types.NewRefValMap(types.DefaultTypeAdapter, members)
	}
	items, ok := value.([]any)
	if !ok || shape.Kind != values.List {
		return types.NewErr("a value of %s cannot be read", shape)
	}
	return env.wrapList(shape.Element, items)
}

func (env *Env) wrapList(element *values.Shape, items []any) traits.Lister {
	wrapped := make([]ref.Val, len(items))
	for i, item := range items {
		wrapped[i] = env.wrap(element, item)
	}
	return types.NewRefValList(types.DefaultTypeAdapter, wrapped)
}

// notNative is embedded by values that never leave CEL as Go values.
type notNative struct{}

func (notNative) ConvertToNative(reflect.Type) (any, error) { return nil, errors.ErrUnsupported }

func convertToType(v ref.Val, target ref.Type) ref.Val {
	if target == types.TypeType {
		return v.Type().(*types.Type)
	}
	return types.NewErr("%s cannot be converted to %s", v.Type().TypeName(), target.TypeName())
}

// record is a row, a tuple or an object.
type record struct {
	notNative
	env   *Env
	shape *values.Shape
	value any
}

func (r *record) Type() ref.Type                   { return r.env.typeOf(r.shape) }
func (r *record) Value() any                       { return r }
func (r *record) ConvertToType(t ref.Type) ref.Val { return convertToType(r, t) }

func (r *record) has(i int) bool {
	if lazy, ok := r.value.(LazyRecord); ok {
		return lazy.Has(i)
	}
	return r.shape.FieldsOf(r.value)[i] != nil
}

func (r *record) field(i int) ref.Val {
	if lazy, ok := r.value.(LazyRecord); ok {
		return r.env.wrap(r.shape.Fields[i].Shape, lazy.Field(i))
	}
	return r.env.wrap(r.shape.Fields[i].Shape, r.shape.FieldsOf(r.value)[i])
}

func (r *record) byName(name ref.Val, read func(i int) ref.Val) ref.Val {
	text, _ := name.(types.String)
	if i := r.shape.FieldIndex(string(text)); i >= 0 {
		return read(i)
	}
	return types.NewErr("there is no field %v", name.Value())
}

func (r *record) Get(name ref.Val) ref.Val { return r.byName(name, r.field) }

func (r *record) IsSet(name ref.Val) ref.Val {
	return r.byName(name, func(i int) ref.Val { return types.Bool(r.has(i)) })
}

func (r *record) Equal(other ref.Val) ref.Val {
	o, equal := other.(*record)
	equal = equal && slices.Equal(r.shape.FieldNames(), o.shape.FieldNames())
	for i := 0; equal && i < len(r.shape.Fields); i++ {
		equal = types.Equal(r.field(i), o.field(i)) == types.True
	}
	return types.Bool(equal)
}

// with is record.with({"field": value}): a copy in which some fields differ.
func with(target, changes ref.Val) ref.Val {
	r, isRecord := target.(*record)
	if isRecord {
		_, lazy := r.value.(LazyRecord)
		isRecord = !lazy
	}
	given, isMap := changes.(traits.Mapper)
	if !isRecord || !isMap {
		return types.NewErr("with() changes the fields of a row, and this is %s", target.Type().TypeName())
	}
	fields := slices.Clone(r.shape.FieldsOf(r.value))
	if err := assignFields(fields, r.shape, given); err != nil {
		return types.WrapErr(err)
	}
	return &record{env: r.env, shape: r.shape, value: r.shape.NewRecord(fields, r.value)}
}

// mapping is a stored map. Unlike CEL's own, it keeps its order and takes rows and decimals as keys.
type mapping struct {
	notNative
	env     *Env
	shape   *values.Shape
	entries LazyMap
}

func (m *mapping) Type() ref.Type                   { return types.MapType }
func (m *mapping) Value() any                       { return m }
func (m *mapping) ConvertToType(t ref.Type) ref.Val { return convertToType(m, t) }
func (m *mapping) Size() ref.Val                    { return types.Int(m.entries.Len()) }

func (m *mapping) Iterator() traits.Iterator {
	return m.env.wrapList(m.shape.Key, m.entries.Keys()).Iterator()
}

func (m *mapping) Find(key ref.Val) (ref.Val, bool) {
	// A key that the type cannot hold is not in the map.
	decoded, err := convert(key, m.shape.Key)
	if err != nil {
		return nil, false
	}
	value, found := m.entries.Get(decoded)
	return m.env.wrap(m.shape.Element, value), found
}

func (m *mapping) Contains(key ref.Val) ref.Val {
	_, found := m.Find(key)
	return types.Bool(found)
}

func (m *mapping) Get(key ref.Val) ref.Val {
	if value, found := m.Find(key); found {
		return value
	}
	return types.NewErr("no such key: %v", key.Value())
}

func (m *mapping) Equal(other ref.Val) ref.Val {
	o, isMap := other.(traits.Mapper)
	if !isMap || o.Size() != m.Size() {
		return types.False
	}
	for keys := o.Iterator(); keys.HasNext() == types.True; {
		key := keys.Next()
		if value, found := m.Find(key); !found || types.Equal(value, o.Get(key)) != types.True {
			return types.False
		}
	}
	return types.True
}

// decoded returns all of the map.
func (m *mapping) decoded() rowdata.MapValue {
	whole := rowdata.MapValue{Keys: m.entries.Keys()}
	for _, key := range whole.Keys {
		value, _ := m.entries.Get(key)
		whole.Values = append(whole.Values, value)
	}
	return whole
}

// decodedMap indexes a map that lies inside a value, when it is first searched.
type decodedMap struct {
	rowdata.MapValue
	key   *values.Shape
	index map[string]int
}

func (d *decodedMap) Len() int    { return len(d.Values) }
func (d *decodedMap) Keys() []any { return d.MapValue.Keys }

func (d *decodedMap) Get(key any) (any, bool) {
	if d.index == nil {
		d.index = map[string]int{}
		for i, stored := range d.MapValue.Keys {
			d.index[d.key.Identity(stored)] = i
		}
	}
	if i, found := d.index[d.key.Identity(key)]; found {
		return d.Values[i], true
	}
	return nil, false
}
