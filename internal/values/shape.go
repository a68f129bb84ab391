// Package values gives decoded state values one description, whichever serializer or SQL type they come
// from, and converts them to and from JSON. The values themselves are those of snapshot.Node.Decode.
package values

import (
	"fmt"
	"slices"
	"strconv"
	"sync"

	"statemig/internal/rowdata"
	"statemig/internal/snapshot"
)

// Kind is what a value is to a user.
type Kind uint8

// The kinds of Shape.
const (
	// Opaque values can be read only by their own serializer.
	Opaque Kind = iota
	Void
	Bool
	Int
	Float
	Double
	String
	Bytes
	Decimal
	Date
	Time
	// Timestamp has no time zone, and Instant is a point in UTC.
	Timestamp
	Instant
	List
	Map
	Record
	// Dynamic values can be read, and only each value says what it is: Avro, Either and the like.
	Dynamic
)

// Shape describes decoded values. Treat it as immutable once built, and never copy it.
type Shape struct {
	Kind Kind
	// Name is the type as messages print it.
	Name string
	// Key is a map's key. Element is its value, or a list's element.
	Key, Element *Shape
	Fields       []Field

	// sql holds the limits of a value, where a SQL type states them.
	sql *rowdata.Type
	// maybePrimitive marks a POJO's field that may be an int and not an Integer. Snapshots do not say.
	maybePrimitive bool
	// build makes a record's value from its fields. like is a value that it replaces, or nil.
	build func(fields []any, like any) any
	// members remembers the shapes of the serializers that objects have named.
	members sync.Map
}

// Field is one field of a record. A nameless one is called f0, f1 and so on, as Flink calls it.
type Field struct {
	Name  string
	Shape *Shape
}

func (s *Shape) String() string { return s.Name }

// FieldIndex returns -1 for a name that the record does not have.
func (s *Shape) FieldIndex(name string) int {
	return slices.IndexFunc(s.Fields, func(f Field) bool { return f.Name == name })
}

// FieldNames lists the names of a record's fields.
func (s *Shape) FieldNames() []string {
	names := make([]string, len(s.Fields))
	for i, field := range s.Fields {
		names[i] = field.Name
	}
	return names
}

// Same reports whether values of one shape can be read as the other's.
func (s *Shape) Same(other *Shape) bool {
	if s == nil || other == nil {
		return s == other
	}
	return s.Kind == other.Kind && s.Key.Same(other.Key) && s.Element.Same(other.Element) &&
		slices.EqualFunc(s.Fields, other.Fields, func(a, b Field) bool { return a.Name == b.Name && a.Shape.Same(b.Shape) })
}

// Contains reports whether match holds for the shape or any inside it.
func (s *Shape) Contains(match func(*Shape) bool) bool {
	return s != nil && (match(s) || s.Key.Contains(match) || s.Element.Contains(match) ||
		slices.ContainsFunc(s.Fields, func(f Field) bool { return f.Shape.Contains(match) }))
}

// HasTwoNulls reports whether, as a field of a binary row, its NULL can be laid out in two ways.
func (s *Shape) HasTwoNulls() bool { return s.sql != nil && s.sql.HasTwoNulls() }

// NewRecord makes a record's value. What is not a field, such as a row's kind, is taken from like,
// which may be nil.
func (s *Shape) NewRecord(fields []any, like any) any {
	if s.build == nil {
		return fields
	}
	return s.build(fields, like)
}

// FieldsOf returns the fields of a record's value. A POJO's subclass has more, which are left out.
func (s *Shape) FieldsOf(record any) []any {
	switch v := record.(type) {
	case rowdata.RowValue:
		return v.Fields
	case snapshot.Object:
		fields := make([]any, len(s.Fields))
		for _, member := range v.Members {
			if i := s.FieldIndex(member.Name); i >= 0 {
				fields[i] = member.Value
			}
		}
		return fields
	}
	fields, _ := record.([]any)
	return fields
}

// ListOf describes lists.
func ListOf(element *Shape) *Shape {
	return &Shape{Kind: List, Name: fmt.Sprintf("List<%s>", element), Element: element}
}

// MapOf describes maps.
func MapOf(key, value *Shape) *Shape {
	return &Shape{Kind: Map, Name: fmt.Sprintf("Map<%s, %s>", key, value), Key: key, Element: value}
}

func fieldName(name string, i int) string {
	if name == "" {
		return "f" + strconv.Itoa(i)
	}
	return name
}

func buildRow(fields []any, like any) any {
	old, _ := like.(rowdata.RowValue)
	return rowdata.RowValue{Kind: old.Kind, Fields: fields}
}

var sqlKinds = map[rowdata.Kind]Kind{
	rowdata.Null: Void, rowdata.Boolean: Bool, rowdata.Float: Float, rowdata.Double: Double, rowdata.Decimal: Decimal,
	rowdata.TinyInt: Int, rowdata.SmallInt: Int, rowdata.Int: Int, rowdata.BigInt: Int,
	rowdata.YearMonthInterval: Int, rowdata.DayTimeInterval: Int, rowdata.Char: String, rowdata.VarChar: String,
	rowdata.Binary: Bytes, rowdata.VarBinary: Bytes, rowdata.Raw: Bytes, rowdata.Variant: Bytes, rowdata.Bitmap: Bytes,
	rowdata.Date: Date, rowdata.Time: Time, rowdata.Timestamp: Timestamp, rowdata.TimestampLTZ: Instant, rowdata.TimestampTZ: Instant,
	rowdata.Array: List, rowdata.Map: Map, rowdata.Multiset: Map, rowdata.Row: Record, rowdata.Structured: Record,
}

// OfType describes the values of a SQL type.
func OfType(t *rowdata.Type) *Shape {
	if t.Kind == rowdata.Distinct {
		return OfType(t.Element)
	}
	s := &Shape{Kind: sqlKinds[t.Kind], Name: t.String(), sql: t}
	switch s.Kind {
	case List:
		s.Element = OfType(t.Element)
	case Map:
		key, value := t.Entry()
		s.Key, s.Element = OfType(key), OfType(value)
	case Record:
		s.build = buildRow
		for i, field := range t.Fields {
			s.Fields = append(s.Fields, Field{fieldName(field.Name, i), OfType(field.Type)})
		}
	}
	return s
}
