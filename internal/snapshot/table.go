package snapshot

import (
	"encoding/binary"
	"fmt"
	"strings"

	"github.com/twmb/murmur3"

	"statemig/internal/javaio"
	"statemig/internal/rowdata"
)

// The kinds of the table runtime's decimal and timestamp serializers.
const (
	DecimalData   Kind = "DecimalData"
	TimestampData Kind = "TimestampData"
)

func tableCodecs() []*codec {
	return []*codec{
		rowCodec(),
		collectionCodec(ArrayData, rowdata.Array), collectionCodec(MapData, rowdata.Map),
		decimalCodec(), timestampCodec(), rawValueCodec(), externalCodec(), sortedMapCodec(),
	}
}

// binaryCodec completes the codec of a value that is a counted binary row, array or map.
func binaryCodec(c codec) *codec {
	c.classes, c.version = []string{innerSnapshot(tablePackage, strings.Replace(string(c.kind), "ROW", "RowData", 1))}, 3
	c.frame = func(*Node, []Walker) Walker { return skipBlob }
	c.decode = func(n *Node, d *javaio.Decoder) any {
		data := d.Blob()
		value, err := rowdata.Decode(n.Type, data)
		if err != nil {
			d.Corruptf("%w", err)
		}
		return value
	}
	c.encode = func(out []byte, n *Node, value any) ([]byte, error) {
		start := len(out)
		out, err := rowdata.Encode(append(out, 0, 0, 0, 0), n.Type, value, rowdata.Plain)
		if err == nil {
			binary.BigEndian.PutUint32(out[start:], uint32(len(out)-start-4))
		}
		return out, err
	}
	return &c
}

func hashBinaryRow(_ *Node, d *javaio.Decoder) int32 { return int32(murmur3.SeedSum32(42, d.Blob())) }

func (r *reader) logicalType() *rowdata.Type {
	item := r.Java()
	t, err := rowdata.FromJava(item)
	if err != nil {
		r.Unsupportedf("%w", err)
	}
	return t
}

// collectionCodec reads ArrayData (element type, element serializer) and MapData (key type, value type,
// key serializer, value serializer). Each of these is a Java object stream.
func collectionCodec(kind Kind, sqlKind rowdata.Kind) *codec {
	build := func(next func() *rowdata.Type, between func()) *rowdata.Type {
		t := &rowdata.Type{Kind: sqlKind}
		if sqlKind == rowdata.Map {
			t.Key = next()
			between()
		}
		t.Element = next()
		return t
	}
	return binaryCodec(codec{
		kind: kind,
		read: func(r *reader, n *Node) {
			r.requireVersion(n, n.Version, 3)
			n.Type = build(r.logicalType, func() {})
			for range collectionParts(n.Type) {
				r.Java()
			}
		},
		write: func(out []byte, n *Node) ([]byte, error) {
			types, err := rowdata.JavaTypes(collectionParts(n.Type)...)
			if err != nil {
				return nil, err
			}
			serializers, err := javaSerializers(collectionParts(n.Type))
			for _, item := range append(types, serializers...) {
				out = javaio.AppendJava(out, item)
			}
			return out, err
		},
		parse: func(s *rowdata.Scanner, n *Node) {
			s.Expect("<")
			n.Type = build(s.Type, func() { s.Expect(",") })
			s.Expect(">")
		},
		print: func(n *Node) string {
			text := n.Type.String()
			return text[strings.IndexByte(text, '<'):]
		},
	})
}

func collectionParts(t *rowdata.Type) []*rowdata.Type {
	if t.Kind == rowdata.Array {
		return []*rowdata.Type{t.Element}
	}
	key, value := t.Entry()
	return []*rowdata.Type{key, value}
}

func decimalCodec() *codec {
	const maxCompact = 18
	return &codec{
		kind: DecimalData, classes: []string{tablePackage + "DecimalDataSerializer$DecimalSerializerSnapshot"}, version: 3,
		read: func(r *reader, n *Node) {
			r.requireVersion(n, n.Version, 3)
			n.Type = &rowdata.Type{Kind: rowdata.Decimal, Precision: int(r.I32()), Scale: int(r.I32())}
		},
		write: func(out []byte, n *Node) ([]byte, error) {
			return javaio.AppendI32(javaio.AppendI32(out, n.Type.Precision), n.Type.Scale), nil
		},
		parse: func(s *rowdata.Scanner, n *Node) {
			s.Expect("<")
			n.Type = &rowdata.Type{Kind: rowdata.Decimal, Precision: s.Int("the precision", 1, 38)}
			s.Expect(",")
			n.Type.Scale = s.Int("the scale", 0, n.Type.Precision)
			s.Expect(">")
		},
		print: func(n *Node) string { return fmt.Sprintf("<%d, %d>", n.Type.Precision, n.Type.Scale) },
		frame: func(n *Node, _ []Walker) Walker {
			if n.Type.Precision <= maxCompact {
				return skipBytes(8)
			}
			return skipBlob
		},
		decode: func(n *Node, d *javaio.Decoder) any {
			size := 8
			if n.Type.Precision > maxCompact {
				size = int(d.I32())
			}
			return rowdata.DecimalValue{Unscaled: rowdata.FromTwosComplement(d.Bytes(size)), Scale: n.Type.Scale}
		},
		encode: encoder(func(out []byte, n *Node, v rowdata.DecimalValue) ([]byte, error) {
			if n.Type.Precision <= maxCompact {
				return javaio.AppendI64(out, v.Unscaled.Int64()), rowdata.Fits(n.Type, v)
			}
			return javaio.AppendBlob(out, rowdata.TwosComplement(v.Unscaled)), rowdata.Fits(n.Type, v)
		}),
	}
}

func timestampCodec() *codec {
	size := func(n *Node) int {
		if n.Type.Precision <= 3 {
			return 8
		}
		return 12
	}
	return &codec{
		kind: TimestampData, classes: []string{innerSnapshot(tablePackage, "TimestampData")}, version: 1, size: size,
		read: func(r *reader, n *Node) {
			r.requireVersion(n, n.Version, 1)
			n.Type = &rowdata.Type{Kind: rowdata.Timestamp, Precision: int(r.I32())}
		},
		write: func(out []byte, n *Node) ([]byte, error) { return javaio.AppendI32(out, n.Type.Precision), nil },
		parse: func(s *rowdata.Scanner, n *Node) {
			s.Expect("<")
			n.Type = &rowdata.Type{Kind: rowdata.Timestamp, Precision: s.Int("the precision", 0, 9)}
			s.Expect(">")
		},
		print: func(n *Node) string { return fmt.Sprintf("<%d>", n.Type.Precision) },
		frame: func(n *Node, _ []Walker) Walker { return skipBytes(size(n)) },
		decode: func(n *Node, d *javaio.Decoder) any {
			v := rowdata.TimestampValue{Millis: d.I64()}
			if size(n) > 8 {
				v.Nanos = int(d.I32())
			}
			return v
		},
		encode: encoder(func(out []byte, n *Node, v rowdata.TimestampValue) ([]byte, error) {
			if out = javaio.AppendI64(out, v.Millis); size(n) > 8 {
				out = javaio.AppendI32(out, v.Nanos)
			}
			return out, rowdata.Fits(n.Type, v)
		}),
	}
}

func rawValueCodec() *codec {
	return composite{arguments: arguments{children: 1}}.codec(codec{
		kind: "RawValueData", classes: []string{innerSnapshot(tablePackage, "RawValueData")},
		framed: true,
		frame:  func(*Node, []Walker) Walker { return skipBlob },
		decode: func(_ *Node, d *javaio.Decoder) any { return d.Blob() },
	})
}

// externalCodec is not open: its snapshot also holds the DataType, which is only copied.
func externalCodec() *codec {
	return composite{
		outerVersion: 1, arguments: arguments{children: 1},
		readOuter: func(r *reader, _ *Node, _ int32) { r.Java(); r.Bool() },
	}.codec(wrapper(codec{kind: "External", classes: []string{innerSnapshot(tablePackage, "External")}, size: sizeOfFields}))
}

// sortedMapCodec is not open: its comparator is generated code that knows the key's layout.
func sortedMapCodec() *codec {
	syntax := arguments{children: 2}
	return &codec{
		kind: SortedMap, classes: []string{tablePackage + "SortedMapSerializerSnapshot"}, keyed: true,
		parse: syntax.parse, print: syntax.print, frame: frameMap, decode: decodeMap,
		read: func(r *reader, n *Node) {
			r.requireVersion(n, n.Version, 3)
			r.Java()
			if n.Children = r.nested(); len(n.Children) != 2 {
				r.Corruptf("a sorted map has %d nested serializers", len(n.Children))
			}
		},
	}
}
