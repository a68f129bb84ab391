package snapshot

import (
	"fmt"
	"slices"
	"strings"

	"statemig/internal/javaio"
	"statemig/internal/rowdata"
)

// RowDataSerializerSnapshot:
//
//	version 3 = i32 n, n Java streams of LogicalType, nested snapshots of the fields
//	version 4 = the same, bool hasNames, n utf names if set
const (
	NamelessRowVersion = 3
	NamedRowVersion    = 4
)

func rowCodec() *codec {
	return binaryCodec(codec{
		kind: Row, read: readRow, write: writeRow, hash: hashBinaryRow,
		parse: func(s *rowdata.Scanner, n *Node) {
			// A state's row is never null, so saying so changes nothing.
			if n.Type = s.RowFields(); s.Accept("NOT") {
				s.Expect("NULL")
			}
		},
		print: func(n *Node) string { return strings.TrimPrefix(n.Type.WithNotNull(false).String(), "ROW") },
	})
}

func readRow(r *reader, n *Node) {
	r.requireVersion(n, n.Version, NamelessRowVersion, NamedRowVersion)
	count := r.Count(5)
	if count > rowdata.MaxFields {
		r.Unsupportedf("a row has %d fields, and the limit is %d", count, rowdata.MaxFields)
	}
	n.Type = rowdata.NewRow()
	for ; count > 0 && r.Err() == nil; count-- {
		n.Type.Fields = append(n.Type.Fields, rowdata.Field{Type: r.logicalType()})
	}
	if n.fields = r.nested(); len(n.fields) != len(n.Type.Fields) {
		r.Corruptf("a row has %d types and %d serializers", len(n.Type.Fields), len(n.fields))
	}
	if r.Err() != nil {
		return
	}
	attachFieldSnapshots(n.Type, n.fields)
	if n.Version >= NamedRowVersion && r.Bool() {
		for i := range n.Type.Fields {
			n.Type.Fields[i].Name = r.UTF()
		}
	}
}

// attachFieldSnapshots lets the types that cannot be built from text carry their snapshots with them.
func attachFieldSnapshots(row *rowdata.Type, snapshots []*Node) {
	for i := range min(len(row.Fields), len(snapshots)) {
		if t := row.Fields[i].Type; t.NeedsStored() {
			t.Stored.Snapshot = snapshots[i].Stored
		} else if t.Kind == rowdata.Row {
			attachFieldSnapshots(t, snapshots[i].fields)
		}
	}
}

// reuseFields finds, for each field of t, a stored snapshot of an equal type, or nil.
func (n *Node) reuseFields(t *rowdata.Type) []*Node {
	byText := map[string]int{}
	for i := range n.fields {
		byText[n.Type.Fields[i].Type.String()] = i
	}
	fields := make([]*Node, len(t.Fields))
	for i, field := range t.Fields {
		if old, ok := byText[field.Type.String()]; ok && n.Type.Fields[old].Type.Equal(field.Type) {
			fields[i] = n.fields[old]
		}
	}
	return fields
}

func writeRow(out []byte, n *Node) ([]byte, error) {
	types, err := rowdata.JavaTypes(n.Type.FieldTypes()...)
	if err != nil {
		return nil, err
	}
	out = javaio.AppendI32(out, len(types))
	fields := make([]*Node, len(types))
	copy(fields, n.fields)
	for i, javaType := range types {
		out = javaio.AppendJava(out, javaType)
		if fields[i] == nil {
			if fields[i], err = fieldSnapshot(n.Type.Fields[i].Type, n.Version); err != nil {
				return nil, err
			}
		}
	}
	if out, err = appendNested(out, fields); err != nil || n.Version < NamedRowVersion {
		return out, err
	}
	if out = javaio.AppendBool(out, n.Type.Named()); n.Type.Named() {
		for _, field := range n.Type.Fields {
			out = javaio.AppendUTF(out, field.Name)
		}
	}
	return out, nil
}

// fieldKinds follows Flink's InternalSerializers, for the types whose serializer has no parameters.
var fieldKinds = map[rowdata.Kind]Kind{
	rowdata.Char: "StringData", rowdata.VarChar: "StringData", rowdata.Binary: "ByteArray", rowdata.VarBinary: "ByteArray",
	rowdata.Boolean: Boolean, rowdata.TinyInt: "Byte", rowdata.SmallInt: "Short", rowdata.Float: "Float", rowdata.Double: "Double",
	rowdata.Int: Integer, rowdata.Date: Integer, rowdata.Time: Integer, rowdata.YearMonthInterval: Integer,
	rowdata.BigInt: Long, rowdata.DayTimeInterval: Long, rowdata.Variant: "Variant", rowdata.Bitmap: "Bitmap",
}

// fieldSnapshot returns the serializer that Flink's table runtime uses for a SQL type.
func fieldSnapshot(t *rowdata.Type, rowVersion int32) (*Node, error) {
	if kind, ok := fieldKinds[t.Kind]; ok {
		return New(kind), nil
	}
	switch t.Kind {
	case rowdata.Decimal:
		return &Node{Kind: DecimalData, Type: t.WithNotNull(false)}, nil
	case rowdata.Timestamp, rowdata.TimestampLTZ:
		return &Node{Kind: TimestampData, Type: &rowdata.Type{Kind: rowdata.Timestamp, Precision: t.Precision}}, nil
	case rowdata.Array:
		return &Node{Kind: ArrayData, Type: t.WithNotNull(false)}, nil
	case rowdata.Map, rowdata.Multiset:
		key, value := t.Entry()
		return &Node{Kind: MapData, Type: &rowdata.Type{Kind: rowdata.Map, Key: key, Element: value}}, nil
	case rowdata.Row:
		return &Node{Kind: Row, Type: t, Version: rowVersion}, nil
	}
	if t.Stored == nil || len(t.Stored.Snapshot) == 0 {
		return nil, fmt.Errorf("statemig cannot write a serializer for %s", t)
	}
	d := javaio.NewDecoder(slices.Clone(t.Stored.Snapshot), 0)
	n := Read(d)
	return n, d.Err()
}
