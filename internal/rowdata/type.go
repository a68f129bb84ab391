// Package rowdata holds Flink's SQL types and the binary rows, arrays and maps that store their values.
package rowdata

import (
	"bytes"
	"math"
	"slices"

	"statemig/internal/javaio"
)

// Limits on one type, far above real use.
const (
	MaxDepth  = 100
	MaxFields = 1 << 16
)

// MaxLength is the length of STRING and BYTES.
const MaxLength = math.MaxInt32

// Kind is Flink's LogicalTypeRoot.
type Kind uint8

// The kinds of Type.
const (
	Boolean Kind = iota + 1
	TinyInt
	SmallInt
	Int
	BigInt
	Float
	Double
	Decimal
	Char
	VarChar
	Binary
	VarBinary
	Date
	Time
	Timestamp
	TimestampLTZ
	TimestampTZ
	YearMonthInterval
	DayTimeInterval
	Array
	Multiset
	Map
	Row
	Structured
	Distinct
	Raw
	Variant
	Bitmap
	Null
)

// Type is a SQL type. Treat it as immutable once built: types are shared.
type Type struct {
	Kind    Kind
	NotNull bool
	// Length is for character and binary strings.
	Length int
	// Precision is for decimals, times and timestamps, and for an interval's years or days.
	Precision int
	// Scale is for decimals, and for a day-time interval's fractional seconds.
	Scale int
	// Resolution is an interval's, such as DAY_TO_SECOND.
	Resolution string
	// TimeAttribute is ROWTIME, PROCTIME or empty. Flink stores it but never compares it.
	TimeAttribute string
	// Key is a MAP's key. Element is its value, an ARRAY's or MULTISET's element, or a distinct type's source.
	Key, Element *Type
	// Fields belong to a ROW or a structured type.
	Fields []Field
	// Class names a RAW, structured or distinct type.
	Class string
	// Stored is what a savepoint holds for a RAW, structured or distinct type. These embed users'
	// classes, so they can be written only by copying.
	Stored *Stored
}

// Stored is the serialized form of a type that cannot be built from its text.
type Stored struct {
	// Java is the LogicalType object.
	Java *javaio.Object
	// Snapshot is the field's serializer snapshot. It is empty below an ARRAY, MAP or MULTISET.
	Snapshot []byte
}

// Field is one field of a row. Its Name is empty where a snapshot does not store it.
type Field struct {
	Name       string
	Type       *Type
	Comment    string
	HasComment bool
}

// NewRow returns a nullable ROW.
func NewRow(fields ...Field) *Type { return &Type{Kind: Row, Fields: fields} }

// Named reports whether every field has a name.
func (t *Type) Named() bool {
	return !slices.ContainsFunc(t.Fields, func(f Field) bool { return f.Name == "" })
}

// Names lists the names of the fields.
func (t *Type) Names() []string {
	names := make([]string, len(t.Fields))
	for i, f := range t.Fields {
		names[i] = f.Name
	}
	return names
}

// WithNames returns a copy of a row whose fields have the given names; missing ones are empty.
func (t *Type) WithNames(names []string) *Type {
	named := *t
	named.Fields = slices.Clone(t.Fields)
	for i := range named.Fields {
		named.Fields[i].Name = ""
		if i < len(names) {
			named.Fields[i].Name = names[i]
		}
	}
	return &named
}

// WithNotNull returns a copy with the given nullability.
func (t *Type) WithNotNull(notNull bool) *Type {
	changed := *t
	changed.NotNull = notNull
	return &changed
}

// NeedsStored reports whether this type itself can only be written by copying it from a savepoint.
func (t *Type) NeedsStored() bool { return t.Kind == Raw || t.Kind == Structured || t.Kind == Distinct }

// Contains reports whether match holds for the type or any type inside it.
func (t *Type) Contains(match func(*Type) bool) bool {
	return t != nil && (match(t) || t.Key.Contains(match) || t.Element.Contains(match) ||
		slices.ContainsFunc(t.Fields, func(f Field) bool { return f.Type.Contains(match) }))
}

// Equal follows LogicalType.equals: the names and comments of fields count, time attributes do not.
func (t *Type) Equal(other *Type) bool {
	if t == nil || other == nil {
		return t == other
	}
	return t.Kind == other.Kind && t.NotNull == other.NotNull && t.Length == other.Length &&
		t.Precision == other.Precision && t.Scale == other.Scale && t.Resolution == other.Resolution &&
		t.Class == other.Class && t.sameRawSerializer(other) &&
		t.Key.Equal(other.Key) && t.Element.Equal(other.Element) &&
		slices.EqualFunc(t.Fields, other.Fields, func(a, b Field) bool {
			return a.Name == b.Name && a.HasComment == b.HasComment && a.Comment == b.Comment && a.Type.Equal(b.Type)
		})
}

// sameRawSerializer can tell only when both types come from savepoints.
func (t *Type) sameRawSerializer(other *Type) bool {
	if t.Kind != Raw || t.Stored == nil || other.Stored == nil {
		return true
	}
	a, b := t.Stored, other.Stored
	if len(a.Snapshot) > 0 && len(b.Snapshot) > 0 {
		return bytes.Equal(a.Snapshot, b.Snapshot)
	}
	return bytes.Equal(javaio.AppendJava(nil, a.Java.Field("serializer")), javaio.AppendJava(nil, b.Java.Field("serializer")))
}

// SameFieldTypes compares two top-level rows as a version 3 snapshot does: by the list of field types.
func (t *Type) SameFieldTypes(other *Type) bool {
	return slices.EqualFunc(t.Fields, other.Fields, func(a, b Field) bool { return a.Type.Equal(b.Type) })
}
