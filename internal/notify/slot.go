package notify

import (
	"bytes"
	"errors"
	"fmt"
	"slices"

	"statemig/internal/rowdata"
	"statemig/internal/savepoint"
	"statemig/internal/snapshot"
	"statemig/internal/values"
)

// slot is a state that the function declares, or that its timers live in.
type slot struct {
	declaration
	state *savepoint.State
	// number is its position among the program's keyed slots, or its broadcast slots.
	number int
	// declared says that a set which holds this state is notified.
	declared bool
	// read and written say what the rules do with it. A state that is neither only shows which sets exist.
	read, written bool
	// takesKeys says that rules may add keys to this map.
	takesKeys bool

	// shape is what expressions see.
	shape *values.Shape
	// forms has one form for each of state.All().
	forms []*form
	// seenLayouts has the layouts of NULL that the stored map keys show.
	seenLayouts map[rowdata.NullStyle]bool
}

// form is a state as one subtask stored it. Serializers of one state can differ between subtasks, for
// instance in the order in which they met a POJO's subclasses.
type form struct {
	state *savepoint.State
	// item is for one value, list element or map value. mapKey and namespace are nil where there is none.
	item, mapKey, namespace *values.Codec
	layout                  *savepoint.KeyLayout
}

var instantShape = values.OfType(&rowdata.Type{Kind: rowdata.TimestampLTZ, Precision: 3, NotNull: true})

func (p *Program) newSlot(state *savepoint.State, d declaration) (*slot, error) {
	s := &slot{declaration: d, state: state, seenLayouts: map[rowdata.NullStyle]bool{}}
	if d.ttlMillis > 0 && !state.TTL {
		return nil, p.errorf(d.at, "state %q has no time to live in the savepoint; remove ttl", d.name)
	}
	for i, variant := range state.All() {
		named := *variant
		var err error
		if named.Type, err = p.withNames(variant.Type, d.typeText); err != nil {
			return nil, err
		}
		f := newForm(p.operator, &named)
		if s.forms = append(s.forms, f); i == 0 {
			s.shape = f.shape()
		} else if variant.Kind != state.Kind {
			return nil, p.unsupportedf("state %q is of different kinds in the subtasks of operator %s", d.name, p.operator.Label())
		} else if !s.shape.Same(f.shape()) {
			s.shape = &values.Shape{Name: "of different types in different subtasks"}
		}
	}
	list := &p.keyed
	if d.broadcast {
		list = &p.broadcast
	}
	s.number, *list = len(*list), append(*list, s)
	return s, nil
}

func newForm(op *savepoint.Operator, state *savepoint.State) *form {
	f := &form{state: state, item: values.NewCodec(state.Item())}
	if key := state.MapKey(); key != nil {
		f.mapKey = values.NewCodec(key)
	}
	if state.Kind.Keyed() && state.Namespace.Kind != snapshot.VoidNamespace {
		f.namespace, f.layout = values.NewCodec(state.Namespace), savepoint.NewKeyLayout(op, state)
	}
	return f
}

func (f *form) shape() *values.Shape {
	shape := f.item.Shape
	switch {
	case f.state.Kind == savepoint.Timer:
		return values.ListOf(instantShape)
	case !f.state.Readable():
		return shape
	case f.state.Kind.IsList():
		shape = values.ListOf(shape)
	case f.state.Kind.IsMap():
		shape = values.MapOf(f.mapKey.Shape, shape)
	}
	if f.namespace != nil {
		return values.MapOf(f.namespace.Shape, shape)
	}
	return shape
}

func readable(shape *values.Shape) bool {
	return !shape.Contains(func(s *values.Shape) bool { return s.Kind == values.Opaque })
}

// indexIn returns the state's position in a part's header, or -1 if that subtask never registered it.
func (s *slot) indexIn(part *savepoint.Part) int {
	return slices.IndexFunc(part.Header.States, func(other *savepoint.State) bool {
		return other.Name == s.name && other.Kind.Scope() == s.state.Kind.Scope()
	})
}

// formIn gives a subtask that never registered the state the form of the first that did.
func (s *slot) formIn(part *savepoint.Part) *form {
	if i := s.indexIn(part); i >= 0 {
		return s.forms[max(0, slices.Index(s.state.All(), part.Header.States[i]))]
	}
	return s.forms[0]
}

// needsLayout reports whether the stored keys must be searched for their layout of NULL.
func (s *slot) needsLayout(f *form) bool {
	return s.takesKeys && s.nullLayout == rowdata.UnknownStyle && f.mapKey.Row() != nil &&
		slices.ContainsFunc(f.mapKey.Shape.Fields, func(field values.Field) bool { return field.Shape.HasTwoNulls() })
}

// observeLayout notes which layout gives back the bytes of a stored map key, if only one does.
func (s *slot) observeLayout(f *form, stored []byte) error {
	key, err := f.mapKey.Decode(stored)
	if err != nil || !f.mapKey.Shape.HasWideNull(key) {
		return err
	}
	plain, plainErr := f.mapKey.Encode(nil, key, rowdata.Plain)
	reserved, reservedErr := f.mapKey.Encode(nil, key, rowdata.Reserved)
	if isPlain := bytes.Equal(stored, plain); isPlain != bytes.Equal(stored, reserved) {
		s.seenLayouts[map[bool]rowdata.NullStyle{true: rowdata.Plain, false: rowdata.Reserved}[isPlain]] = true
	}
	return errors.Join(plainErr, reservedErr)
}

// encodeMapKey writes a key that the map does not hold yet. Flink finds a key by its bytes, so the
// bytes must be those that the job will build, and are never guessed.
func (s *slot) encodeMapKey(f *form, key any) ([]byte, error) {
	shape, style := f.mapKey.Shape, s.nullLayout
	if !shape.HasWideNull(key) || style == rowdata.Plain {
		return f.mapKey.Encode(nil, key, rowdata.Plain)
	}
	const problem = "the key %s has a NULL wide decimal or timestamp, which Flink lays out in two ways"
	nested := f.mapKey.Row() == nil
	for i := 0; i < len(shape.Fields) && !nested; i++ {
		nested = shape.Fields[i].Shape.HasWideNull(shape.FieldsOf(key)[i])
	}
	if nested {
		return nil, fmt.Errorf(problem+"; in a nested row statemig writes one only with null-layout: plain", shape.Identity(key))
	}
	if style == rowdata.UnknownStyle && len(s.seenLayouts) != 1 {
		return nil, fmt.Errorf(problem+", and the stored keys do not settle which; give the state null-layout: plain or reserved", shape.Identity(key))
	}
	for seen := range s.seenLayouts {
		style = seen
	}
	return f.mapKey.Encode(nil, key, style)
}
