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

func baseSnapshot(kind Kind) string { return innerSnapshot(basePackage, string(kind)) }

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

func booleanLeaf(kind Kind) *codec {
	c := fixedLeaf(kind, baseSnapshot(kind), 1)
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

func floatLeaf(kind Kind) *codec {
	c := integerLeaf(kind, baseSnapshot(kind), 4)
	c.decode = func(_ *Node, d *javaio.Decoder) any { return math.Float32frombits(uint32(d.I32())) }
	c.encode = encoder(func(out []byte, _ *Node, v float32) ([]byte, error) {
		return javaio.AppendI32(out, math.Float32bits(v)), nil
	})
	return c
}

func doubleLeaf(kind Kind) *codec {
	c := integerLeaf(kind, baseSnapshot(kind), 8)
	c.decode = func(_ *Node, d *javaio.Decoder) any { return math.Float64frombits(uint64(d.I64())) }
	c.encode = encoder(func(out []byte, _ *Node, v float64) ([]byte, error) {
		return javaio.AppendI64(out, int64(math.Float64bits(v))), nil
	})
	return c
}

func stringLeaf() *codec {
	c := leaf(String, innerSnapshot(basePackage, "String"), func(c *Cursor) { c.SkipStr() })
	c.decode = str.decode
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

func charLeaf(kind Kind) *codec {
	c := fixedLeaf(kind, baseSnapshot(kind), 2)
	c.decode = func(_ *Node, d *javaio.Decoder) any { return javaio.FromUTF16([]uint16{d.U16()}) }
	c.encode = encoder(func(out []byte, n *Node, v string) ([]byte, error) {
		units := javaio.UTF16(v)
		if len(units) != 1 {
			return nil, mismatch(n, v)
		}
		return javaio.AppendU16(out, int(units[0])), nil
	})
	c.hash = func(_ *Node, d *javaio.Decoder) int32 { return int32(d.U16()) }
	return c
}

// A StringValue is a varint count of UTF-16 units, each a varint. Unlike a String, it has no null.
func stringValueLeaf() *codec {
	c := leaf("StringValue", baseSnapshot("StringValue"), func(c *Cursor) {
		for n := c.Varint(); n > 0 && c.Err() == nil; n-- {
			c.Varint()
		}
	})
	c.decode = func(_ *Node, d *javaio.Decoder) any {
		var units []uint16
		for n := d.Varint(); n > 0 && d.Err() == nil; n-- {
			units = append(units, uint16(d.Varint()))
		}
		return javaio.FromUTF16(units)
	}
	return c
}

// mutableLeaves are the serializers of org.apache.flink.types.Value. They write what the plain ones
// do, but their classes have hash codes of their own.
func mutableLeaves() []*codec {
	none := fixedLeaf("NullValue", baseSnapshot("NullValue"), 0)
	none.decode = func(*Node, *javaio.Decoder) any { return nil }
	codecs := []*codec{
		none, stringValueLeaf(), booleanLeaf("BooleanValue"), charLeaf("CharValue"), floatLeaf("FloatValue"), doubleLeaf("DoubleValue"),
	}
	for kind, size := range map[Kind]int{"ByteValue": 1, "ShortValue": 2, "IntValue": 4, "LongValue": 8} {
		codecs = append(codecs, integerLeaf(kind, baseSnapshot(kind), size))
	}
	for _, c := range codecs {
		c.hash = nil
	}
	return codecs
}

// undecodedLeaf decodes to the bytes that skip steps over.
func undecodedLeaf(kind Kind, class string, skip func(d *javaio.Decoder)) *codec {
	c := leaf(kind, class, func(c *Cursor) { skip(&c.Decoder) })
	c.decode = func(_ *Node, d *javaio.Decoder) any {
		start := d.Offset()
		skip(d)
		return d.Since(start)
	}
	return c
}

func tuple0Leaf() *codec {
	const mark = 42
	c := fixedLeaf("Tuple0", runtimePackage+"Tuple0SerializerSnapshot", 1)
	c.decode = func(_ *Node, d *javaio.Decoder) any { d.U8(); return []any{} }
	c.encode = func(out []byte, _ *Node, _ any) ([]byte, error) { return append(out, mark), nil }
	return c
}

func leafCodecs() []*codec {
	return append(mutableLeaves(),
		booleanLeaf(Boolean), charLeaf("Char"), floatLeaf("Float"), doubleLeaf("Double"), stringLeaf(), stringDataLeaf(), tuple0Leaf(),
		integerLeaf("Byte", baseSnapshot("Byte"), 1),
		integerLeaf("Short", baseSnapshot("Short"), 2),
		integerLeaf(Integer, baseSnapshot("Int"), 4),
		integerLeaf(Long, baseSnapshot(Long), 8),
		bytesLeaf("Bitmap", baseSnapshot("Bitmap")),
		// A variant is the size of its value, the size of its metadata, then the two.
		undecodedLeaf("Variant", baseSnapshot("Variant"), func(d *javaio.Decoder) { d.Skip(int64(d.Count(1)) + int64(d.Count(1))) }),
		undecodedLeaf("Serializable", innerSnapshot(statePackage, "Java"), func(d *javaio.Decoder) { d.Java() }),
		voidLeaf("Void", baseSnapshot("Void")),
		voidLeaf(VoidNamespace, innerSnapshot(statePackage, "VoidNamespace")),
		voidLeaf("Null", innerSnapshot(viewPackage, "Null")),
	)
}
