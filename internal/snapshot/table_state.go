package snapshot

import (
	"math"

	"statemig/internal/javaio"
	"statemig/internal/rowdata"
)

const (
	binaryRow Kind = "BinaryRowData"

	operatorsPackage = "org.apache.flink.table.runtime.operators."
	multisetPackage  = "org.apache.flink.table.runtime.sequencedmultisetstate.linked."
)

// tableStateCodecs are those of the structures in which SQL operators keep their rows.
func tableStateCodecs() []*codec {
	const windows = operatorsPackage + "window."
	fields := func(kind Kind, class string) *codec {
		return plainComposite(0, anyCount).codec(codec{
			kind: kind, classes: []string{innerSnapshot(multisetPackage, class)}, open: true,
			size: sizeOfFields, frame: frameFields, decode: decodeFields, encode: encoder(encodeFields),
		})
	}
	view := func(kind Kind) *codec {
		return plainComposite(1, 1).codec(wrapper(codec{kind: kind, classes: []string{viewPackage + string(kind) + "SerializerSnapshot"}, open: true}))
	}
	return []*codec{
		timeWindowLeaf("TableTimeWindow", windows),
		voidLeaf("TableGlobalWindow", windowSnapshot(windows, "GlobalWindow")),
		i64.leaf("CountWindow", 8, windowSnapshot(windows, "CountWindow")),
		scalar(skipBytes(8), func(d *javaio.Decoder) any { return d.I64() ^ math.MinInt64 }).
			leaf("SortedLong", 8, innerSnapshot(operatorsPackage+"sink.", "SortedLong")),
		plainComposite(1, 1).codec(record(i64.as("window"), child(0).as("key")).laidOut(codec{
			kind: "WindowKey", classes: []string{innerSnapshot(tablePackage, "WindowKey")},
		})),
		fields("MultisetNode", "Node"), fields("MultisetRowInfo", "RowSqnInfo"), fields("MultisetInfo", "MetaSqnInfo"),
		view("ListView"), view("MapView"),
		binaryRowCodec(), linkedListCodec(), nullAwareMapCodec(), rowDataKeyCodec(),
	}
}

// The snapshot of a BinaryRowData holds its arity and no types, so a value stays bytes.
func binaryRowCodec() *codec {
	syntax := arguments{number: required}
	c := bytesLeaf(binaryRow, innerSnapshot(tablePackage, string(binaryRow)))
	c.parse, c.print, c.hash = syntax.parse, syntax.print, hashBinaryRow
	c.read = func(r *reader, n *Node) {
		r.requireVersion(n, n.Version, 3)
		n.Number = r.natural("a row's arity")
	}
	c.write = func(out []byte, n *Node) ([]byte, error) { return javaio.AppendI32(out, n.Number), nil }
	return c
}

// A LinkedList is an i32 count, a mask of null bits unless the layout is the legacy one, and the
// elements that are not null.
func linkedListCodec() *codec {
	start := func(n *Node, d *javaio.Decoder) (count int, nulls mask) {
		if count = decodableCount(d); !n.Legacy {
			nulls = readMask(d, count)
		}
		return count, nulls
	}
	return evolvedComposite(2, 3, 1).codec(codec{
		kind: "LinkedList", classes: []string{innerSnapshot(tablePackage, "LinkedList")}, open: true,
		frame: func(n *Node, children []Walker) Walker {
			return func(c *Cursor) {
				count, nulls := start(n, &c.Decoder)
				for i := 0; i < count && c.Err() == nil; i++ {
					if !nulls.has(i) {
						children[0](c)
					}
				}
			}
		},
		decode: func(n *Node, d *javaio.Decoder) any {
			items := []any{}
			count, nulls := start(n, d)
			for i := 0; i < count && d.Err() == nil; i++ {
				if items = append(items, nil); !nulls.has(i) {
					items[i] = n.Children[0].Decode(d)
				}
			}
			return items
		},
	})
}

// A NullAwareMap is a Map whose keys have a null flag too.
func nullAwareMapCodec() *codec {
	key, value := ifNotNull(child(0)), ifNotNull(child(1))
	return plainComposite(1, 2).codec(codec{
		kind: "NullAwareMap", classes: []string{viewPackage + "NullAwareMapSerializerSnapshot"}, open: true, keyed: true,
		frame: listOf(record(key.as("key"), value.as("value"))).frame,
		decode: func(n *Node, d *javaio.Decoder) any {
			var m rowdata.MapValue
			for count := d.Count(2); count > 0 && d.Err() == nil; count-- {
				m.Keys = append(m.Keys, key.decode(n, d))
				m.Values = append(m.Values, value.decode(n, d))
			}
			return m
		},
	})
}

// rowDataKeyCodec is not open: its two blobs are generated code that knows the row's layout.
func rowDataKeyCodec() *codec {
	syntax := arguments{children: 1}
	c := wrapper(codec{
		kind: "RowDataKey", classes: []string{multisetPackage + "RowDataKeySerializerSnapshot"},
		size: sizeOfFields, parse: syntax.parse, print: syntax.print,
		read: func(r *reader, n *Node) {
			r.requireVersion(n, n.Version, 0)
			r.Blob()
			r.Blob()
			n.Children = []*Node{r.snapshot()}
		},
	})
	return &c
}
