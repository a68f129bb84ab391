package snapshot

import (
	"statemig/internal/javaio"
	"statemig/internal/rowdata"
)

// encodeItems appends an i32 count and the items.
func encodeItems(out []byte, items []any, encode func(out []byte, item any) ([]byte, error)) (_ []byte, err error) {
	out = javaio.AppendI32(out, len(items))
	for i := 0; i < len(items) && err == nil; i++ {
		out, err = encode(out, items[i])
	}
	return out, err
}

// arrayLeaf is an i32 count and that many values of another leaf. A size of Variable is walked one by one.
func arrayLeaf(element Kind, class string, size int) *codec {
	item := New(element)
	c := listOf(layout{
		frame:  func(*Node, []Walker) Walker { return item.Skipper() },
		decode: func(_ *Node, d *javaio.Decoder) any { return item.Decode(d) },
	}).leaf(element+"Array", Variable, innerSnapshot(basePackage+"array.", class))
	if size != Variable {
		c.frame = func(*Node, []Walker) Walker { return func(c *Cursor) { c.Bytes(size * c.Count(size)) } }
	}
	c.encode = encoder(func(out []byte, _ *Node, items []any) ([]byte, error) { return encodeItems(out, items, item.Encode) })
	return c
}

func arrayCodecs() []*codec {
	integers := arrayLeaf(Integer, "IntPrimitiveArray", 4)
	integers.kind = "IntArray"
	codecs := []*codec{
		integers, arrayLeaf(String, "StringArray", Variable),
		bytesLeaf("ByteArray", innerSnapshot(basePackage+"array.", "BytePrimitiveArray")),
	}
	for element, size := range map[Kind]int{Boolean: 1, "Char": 2, "Short": 2, "Float": 4, Long: 8, "Double": 8} {
		codecs = append(codecs, arrayLeaf(element, string(element)+"PrimitiveArray", size))
	}
	return codecs
}

// flaggedItems completes the codec of a list whose items each follow a bool, which is nullFlag for null.
func flaggedItems(c codec, nullFlag bool) codec {
	item := ifPresent(child(0))
	if nullFlag {
		item = ifNotNull(child(0))
	}
	c.open = true
	c.encode = encoder(func(out []byte, n *Node, items []any) ([]byte, error) {
		return encodeItems(out, items, func(out []byte, item any) ([]byte, error) {
			if item == nil {
				return javaio.AppendBool(out, nullFlag), nil
			}
			return n.Children[0].Encode(javaio.AppendBool(out, !nullFlag), item)
		})
	})
	return listOf(item).laidOut(c)
}

// either is a bool that is set for the left side.
var either = tagged(0, record(child(1).as("right")), record(child(0).as("left")))

func collectionCodecs() []*codec {
	return []*codec{
		plainComposite(1, 1).codec(flaggedItems(codec{kind: "Set", classes: []string{basePackage + "SetSerializerSnapshot"}, keyed: true}, true)),
		classComposite(1, 1).codec(flaggedItems(codec{kind: "ObjectArray", classes: []string{basePackage + "GenericArraySerializerSnapshot"}}, false)),
		plainComposite(1, 2).codec(either.laidOut(codec{kind: Either, classes: []string{runtimePackage + "JavaEitherSerializerSnapshot"}, open: true})),
		nullableCodec(), javaRowCodec(),
	}
}

// A Nullable is a bool, then the value or, for null, Number bytes of padding.
func nullableCodec() *codec {
	padding := layout{
		frame:  func(n *Node, _ []Walker) Walker { return skipBytes(n.Number) },
		decode: func(n *Node, d *javaio.Decoder) any { d.Bytes(n.Number); return nil },
	}
	return composite{
		outerVersion: 2, arguments: arguments{number: optional, children: 1},
		readOuter:   func(r *reader, n *Node, _ int32) { n.Number = r.natural("a padding") },
		appendOuter: func(out []byte, n *Node) []byte { return javaio.AppendI32(out, n.Number) },
	}.codec(tagged(0, child(0), padding).laidOut(codec{
		kind: "Nullable", classes: []string{innerSnapshot(runtimePackage, "Nullable")}, open: true, transparent: true,
		size: func(n *Node) int {
			if n.Number == 0 {
				return Variable
			}
			return 1 + n.Number
		},
		encode: func(out []byte, n *Node, value any) ([]byte, error) {
			if value == nil {
				return append(append(out, 1), make([]byte, n.Number)...), nil
			}
			return n.Children[0].Encode(append(out, 0), value)
		},
	}))
}

// natural reads an i32 that cannot be negative.
func (r *reader) natural(what string) int {
	n := r.I32()
	if n < 0 {
		r.Corruptf("%s is %d", what, n)
	}
	return int(n)
}

// mask is a run of bits as MaskUtils writes them: the highest of each byte first.
type mask []byte

func readMask(d *javaio.Decoder, bits int) mask { return d.Bytes((bits + 7) / 8) }

// has is false past the end, so an absent mask has no bit set.
func (m mask) has(bit int) bool { return bit/8 < len(m) && m[bit/8]&(0x80>>(bit%8)) != 0 }

func (m mask) set(bit int) { m[bit/8] |= 0x80 >> (bit % 8) }

// A JavaRow is a mask and the fields that are not null. The mask holds the row kind's low and high
// bit, unless the layout is the legacy one, then a null bit for each field.
func javaRowCodec() *codec {
	kindBits := func(n *Node) int {
		if n.Legacy {
			return 0
		}
		return 2
	}
	return evolvedComposite(3, 4, anyCount).codec(codec{
		kind: "JavaRow", classes: []string{innerSnapshot(runtimePackage, "Row")}, open: true,
		frame: func(n *Node, fields []Walker) Walker {
			first := kindBits(n)
			return func(c *Cursor) {
				nulls := readMask(&c.Decoder, first+len(fields))
				for i, field := range fields {
					if !nulls.has(first + i) {
						field(c)
					}
				}
			}
		},
		decode: func(n *Node, d *javaio.Decoder) any {
			first := kindBits(n)
			nulls, row := readMask(d, first+len(n.Children)), rowdata.RowValue{Fields: make([]any, len(n.Children))}
			for bit := range first {
				if nulls.has(bit) {
					row.Kind |= 1 << bit
				}
			}
			for i, field := range n.Children {
				if !nulls.has(first + i) {
					row.Fields[i] = field.Decode(d)
				}
			}
			return row
		},
		encode: encoder(func(out []byte, n *Node, row rowdata.RowValue) (_ []byte, err error) {
			if len(row.Fields) != len(n.Children) {
				return nil, mismatch(n, row.Fields)
			}
			first, start := kindBits(n), len(out)
			out = append(out, make(mask, (first+len(row.Fields)+7)/8)...)
			for bit := range first {
				if row.Kind>>bit&1 != 0 {
					mask(out[start:]).set(bit)
				}
			}
			for i := 0; i < len(row.Fields) && err == nil; i++ {
				if row.Fields[i] == nil {
					mask(out[start:]).set(first + i)
				} else {
					out, err = n.Children[i].Encode(out, row.Fields[i])
				}
			}
			return out, err
		}),
	})
}
