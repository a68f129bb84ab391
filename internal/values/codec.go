package values

import (
	"encoding/binary"
	"fmt"
	"slices"

	"statemig/internal/javaio"
	"statemig/internal/rowdata"
	"statemig/internal/snapshot"
)

// Codec joins a serializer with the shape of its values.
type Codec struct {
	Node  *snapshot.Node
	Shape *Shape
	// bare says that values are the only field of the serializer's row.
	bare bool
}

// NewCodec returns the codec of a serializer.
func NewCodec(n *snapshot.Node) *Codec { return &Codec{Node: n, Shape: Of(n)} }

// NewKeyCodec is NewCodec for an operator's key. SQL wraps a key of one column in a row. Unless that
// column has a name, the row says nothing, and the key is the column's value.
func NewKeyCodec(n *snapshot.Node) *Codec {
	c := NewCodec(n)
	if n.Kind == snapshot.Row && len(n.Type.Fields) == 1 && !n.Type.Named() {
		c.Shape, c.bare = c.Shape.Fields[0].Shape, true
	}
	return c
}

// Read reads one value, and leaves a failure in d.
func (c *Codec) Read(d *javaio.Decoder) any {
	value := c.Node.Decode(d)
	if c.bare && d.Err() == nil {
		return value.(rowdata.RowValue).Fields[0]
	}
	return value
}

// Decode reads data, which must be exactly one value. Byte values alias it.
func (c *Codec) Decode(data []byte) (any, error) {
	d := javaio.NewDecoder(data, 0)
	value := c.Read(d)
	d.End("the value")
	return value, d.Err()
}

// Encode appends a value. If it is a binary row, style is the layout of its own wide NULLs.
func (c *Codec) Encode(out []byte, value any, style rowdata.NullStyle) ([]byte, error) {
	if c.bare {
		value = rowdata.RowValue{Fields: []any{value}}
	}
	row := c.Row()
	if row == nil {
		return c.Node.Encode(out, value)
	} else if value == nil {
		return nil, c.Shape.Mismatch("null")
	}
	start := len(out)
	out, err := rowdata.Encode(append(out, 0, 0, 0, 0), row, value, style)
	if err == nil {
		binary.BigEndian.PutUint32(out[start:], uint32(len(out)-start-4))
	}
	return out, err
}

// Row returns the type of a serializer that writes binary rows, or nil.
func (c *Codec) Row() *rowdata.Type {
	n := c.Node
	if n.Kind == "External" {
		n = n.Children[0]
	}
	if n.Kind != snapshot.Row {
		return nil
	}
	return n.Type
}

// HasWideNull reports whether a row in the value has a NULL that can be laid out in two ways.
func (s *Shape) HasWideNull(value any) bool {
	switch s.Kind {
	case Record:
		for i, field := range s.FieldsOf(value) {
			if shape := s.Fields[i].Shape; field == nil && shape.HasTwoNulls() || shape.HasWideNull(field) {
				return true
			}
		}
	case List:
		items, _ := value.([]any)
		return slices.ContainsFunc(items, s.Element.HasWideNull)
	case Map:
		m, _ := value.(rowdata.MapValue)
		return slices.ContainsFunc(m.Keys, s.Key.HasWideNull) || slices.ContainsFunc(m.Values, s.Element.HasWideNull)
	}
	return false
}

// WithNames gives the nameless rows of a stored serializer the field names of one that a user wrote.
// That may also be the stored one's only row, alone. Names that the savepoint holds stay.
func WithNames(stored, written *snapshot.Node) (*snapshot.Node, error) {
	if rows := stored.Rows(); !stored.Equal(written) && (len(rows) != 1 || !rows[0].Equal(written)) {
		return nil, fmt.Errorf("the savepoint holds %s; only the names of fields may differ from that", stored)
	}
	return stored.WithRowNames(written.RowNames()), nil
}
