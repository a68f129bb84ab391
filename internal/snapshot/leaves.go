package snapshot

import (
	"math"

	"statemig/internal/javaio"
)

const simpleVersion = 3

// leaf is a serializer whose snapshot has no body (SimpleTypeSerializerSnapshot).
func leaf(kind Kind, class string, walk Walker) *codec {
	return &codec{
		kind: kind, classes: []string{class}, version: simpleVersion,
		read: func(r *reader, n *Node) {
			r.requireVersion(n, n.Version, 2, simpleVersion)
			if n.Version == 2 {
				r.UTF()
			}
		},
		write: func(out []byte, _ *Node) ([]byte, error) { return out, nil },
		frame: func(*Node, []Walker) Walker { return walk },
	}
}

func fixedLeaf(kind Kind, class string, size int) *codec {
	c := leaf(kind, class, skipBytes(size))
	c.size = func(*Node) int { return size }
	return c
}

func readSigned(d *javaio.Decoder, size int) int64 {
	var v int64
	for _, b := range d.Bytes(size) {
		v = v<<8 | int64(b)
	}
	return v << (64 - 8*size) >> (64 - 8*size)
}

func hashLong(v int64) int32 { return int32(v ^ v>>32) }

func integerLeaf(kind Kind, class string, size int) *codec {
	c := fixedLeaf(kind, class, size)
	c.decode = func(_ *Node, d *javaio.Decoder) any { return readSigned(d, size) }
	c.encode = encoder(func(out []byte, n *Node, v int64) ([]byte, error) {
		if v<<(64-8*size)>>(64-8*size) != v {
			return nil, mismatch(n, v)
		}
		return append(out, javaio.AppendI64(nil, v)[8-size:]...), nil
	})
	c.hash = func(_ *Node, d *javaio.Decoder) int32 {
		if size == 8 {
			return hashLong(d.I64())
		}
		return int32(readSigned(d, size))
	}
	return c
}

func booleanLeaf() *codec {
	c := fixedLeaf(Boolean, innerSnapshot(basePackage, "Boolean"), 1)
	c.decode = func(_ *Node, d *javaio.Decoder) any { return d.Bool() }
	c.encode = encoder(func(out []byte, _ *Node, v bool) ([]byte, error) { return javaio.AppendBool(out, v), nil })
	c.hash = func(_ *Node, d *javaio.Decoder) int32 {
		if d.Bool() {
			return 1231
		}
		return 1237
	}
	return c
}

func floatLeaf() *codec {
	c := integerLeaf("Float", innerSnapshot(basePackage, "Float"), 4)
	c.decode = func(_ *Node, d *javaio.Decoder) any { return math.Float32frombits(uint32(d.I32())) }
	c.encode = encoder(func(out []byte, _ *Node, v float32) ([]byte, error) {
		return javaio.AppendI32(out, math.Float32bits(v)), nil
	})
	return c
}

func doubleLeaf() *codec {
	c := integerLeaf("Double", innerSnapshot(basePackage, "Double"), 8)
	c.decode = func(_ *Node, d *javaio.Decoder) any { return math.Float64frombits(uint64(d.I64())) }
	c.encode = encoder(func(out []byte, _ *Node, v float64) ([]byte, error) {
		return javaio.AppendI64(out, int64(math.Float64bits(v))), nil
	})
	return c
}

func stringLeaf() *codec {
	c := leaf(String, innerSnapshot(basePackage, "String"), func(c *Cursor) { c.SkipStr() })
	c.decode = func(_ *Node, d *javaio.Decoder) any {
		if text, ok := d.Str(); ok {
			return text
		}
		return nil
	}
	c.encode = func(out []byte, n *Node, value any) ([]byte, error) {
		switch v := value.(type) {
		case nil:
			return append(out, 0), nil
		case string:
			return javaio.AppendStr(out, v), nil
		}
		return nil, mismatch(n, value)
	}
	c.hash = func(_ *Node, d *javaio.Decoder) (hash int32) {
		for n := d.Varint(); n > 1 && d.Err() == nil; n-- {
			hash = 31*hash + int32(uint16(d.Varint()))
		}
		return hash
	}
	return c
}

func bytesLeaf(kind Kind, class string) *codec {
	c := leaf(kind, class, skipBlob)
	c.decode = func(_ *Node, d *javaio.Decoder) any { return d.Blob() }
	c.encode = encoder(func(out []byte, _ *Node, v []byte) ([]byte, error) { return javaio.AppendBlob(out, v), nil })
	return c
}

func stringDataLeaf() *codec {
	c := leaf("StringData", innerSnapshot(tablePackage, "StringData"), skipBlob)
	c.decode = func(_ *Node, d *javaio.Decoder) any { return string(d.Blob()) }
	c.encode = encoder(func(out []byte, _ *Node, v string) ([]byte, error) { return javaio.AppendBlob(out, []byte(v)), nil })
	return c
}

// voidLeaf writes one zero byte for the only value that it has.
func voidLeaf(kind Kind, class string) *codec {
	c := fixedLeaf(kind, class, 1)
	c.decode = func(_ *Node, d *javaio.Decoder) any { d.U8(); return nil }
	c.encode = func(out []byte, _ *Node, _ any) ([]byte, error) { return append(out, 0), nil }
	return c
}

func leafCodecs() []*codec {
	const windows = "org.apache.flink.streaming.api.windowing.windows."
	return []*codec{
		booleanLeaf(), floatLeaf(), doubleLeaf(), stringLeaf(), stringDataLeaf(),
		integerLeaf("Byte", innerSnapshot(basePackage, "Byte"), 1),
		integerLeaf("Short", innerSnapshot(basePackage, "Short"), 2),
		integerLeaf(Integer, innerSnapshot(basePackage, "Int"), 4),
		integerLeaf(Long, innerSnapshot(basePackage, "Long"), 8),
		bytesLeaf("ByteArray", innerSnapshot(basePackage+"array.", "BytePrimitiveArray")),
		bytesLeaf("Bitmap", innerSnapshot(basePackage, "Bitmap")),
		leaf("Variant", innerSnapshot(basePackage, "Variant"), func(c *Cursor) { c.Skip(int64(c.Count(1)) + int64(c.Count(1))) }),
		voidLeaf(VoidNamespace, innerSnapshot(statePackage, "VoidNamespace")),
		voidLeaf("Null", innerSnapshot("org.apache.flink.table.dataview.", "Null")),
		voidLeaf("GlobalWindow", windows+"GlobalWindow$Serializer$GlobalWindowSerializerSnapshot"),
		fixedLeaf("TimeWindow", windows+"TimeWindow$Serializer$TimeWindowSerializerSnapshot", 16),
		fixedLeaf("TableTimeWindow", "org.apache.flink.table.runtime.operators.window.TimeWindow$Serializer$TimeWindowSerializerSnapshot", 16),
	}
}
