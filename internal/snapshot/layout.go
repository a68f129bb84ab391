package snapshot

import "statemig/internal/javaio"

// layout describes the bytes of a value once, for both its walker and its decoder.
type layout struct {
	frame  func(n *Node, children []Walker) Walker
	decode func(n *Node, d *javaio.Decoder) any
	// node finds the serializer of the decoded value. It is nil where there is none.
	node func(n *Node) *Node
}

// laidOut completes c with the layout of its values.
func (l layout) laidOut(c codec) codec {
	c.frame, c.decode = l.frame, l.decode
	return c
}

// leaf is the codec of a serializer that has this layout and an empty snapshot.
func (l layout) leaf(kind Kind, size int, classes ...string) *codec {
	c := l.laidOut(*leaf(kind, classes[0], nil))
	c.classes, c.size = classes, func(*Node) int { return size }
	return &c
}

func scalar(skip Walker, decode func(d *javaio.Decoder) any) layout {
	return layout{
		frame:  func(*Node, []Walker) Walker { return skip },
		decode: func(_ *Node, d *javaio.Decoder) any { return decode(d) },
	}
}

func signed(size int) layout {
	return scalar(skipBytes(size), func(d *javaio.Decoder) any { return readSigned(d, size) })
}

func decodeStr(d *javaio.Decoder) any {
	if text, ok := d.Str(); ok {
		return text
	}
	return nil
}

var (
	i32  = signed(4)
	i64  = signed(8)
	flag = scalar(func(c *Cursor) { c.Bool() }, func(d *javaio.Decoder) any { return d.Bool() })
	str  = scalar(func(c *Cursor) { c.SkipStr() }, decodeStr)
	utf  = scalar(func(c *Cursor) { c.Bytes(int(c.U16())) }, func(d *javaio.Decoder) any { return d.UTF() })
)

// child is a value of the node's nested serializer i.
func child(i int) layout {
	return layout{
		frame:  func(_ *Node, children []Walker) Walker { return children[i] },
		decode: func(n *Node, d *javaio.Decoder) any { return n.Children[i].Decode(d) },
		node:   func(n *Node) *Node { return n.Children[i] },
	}
}

type namedLayout struct {
	name string
	layout
}

func (l layout) as(name string) namedLayout { return namedLayout{name, l} }

// record is its members one after another, decoded as an Object.
func record(members ...namedLayout) layout {
	return layout{
		frame: func(n *Node, children []Walker) Walker {
			walkers := make([]Walker, len(members))
			for i, member := range members {
				walkers[i] = member.frame(n, children)
			}
			return inSequence(walkers...)
		},
		decode: func(n *Node, d *javaio.Decoder) any {
			object := Object{Members: make([]Member, len(members))}
			for i, member := range members {
				object.Members[i] = Member{Name: member.name, Value: member.decode(n, d)}
				if member.node != nil {
					object.Members[i].Node = member.node(n)
				}
			}
			return object
		},
	}
}

// listOf is an i32 count and that many items.
func listOf(item layout) layout {
	return layout{
		frame: func(n *Node, children []Walker) Walker { return counted(item.frame(n, children)) },
		decode: func(n *Node, d *javaio.Decoder) any {
			items := []any{}
			for count := decodableCount(d); count > 0 && d.Err() == nil; count-- {
				items = append(items, item.decode(n, d))
			}
			return items
		},
	}
}

// tagged is a u8 that chooses one of the cases, counted from first.
func tagged(first byte, cases ...layout) layout {
	choose := func(n *Node, d *javaio.Decoder) (int, bool) {
		tag := d.U8()
		if int(tag-first) >= len(cases) {
			d.Corruptf("a value of %s has the unknown tag %d", n.Kind, tag)
		}
		return int(tag - first), d.Err() == nil
	}
	return layout{
		frame: func(n *Node, children []Walker) Walker {
			walkers := make([]Walker, len(cases))
			for i, c := range cases {
				walkers[i] = c.frame(n, children)
			}
			return func(c *Cursor) {
				if i, ok := choose(n, &c.Decoder); ok {
					walkers[i](c)
				}
			}
		},
		decode: func(n *Node, d *javaio.Decoder) any {
			if i, ok := choose(n, d); ok {
				return cases[i].decode(n, d)
			}
			return nil
		},
	}
}

var nothing = scalar(func(*Cursor) {}, func(*javaio.Decoder) any { return nil })

// ifPresent is a bool that is set when the value follows.
func ifPresent(value layout) layout {
	l := tagged(0, nothing, value)
	l.node = value.node
	return l
}

// ifNotNull is a bool that is clear when the value follows.
func ifNotNull(value layout) layout { return tagged(0, value, nothing) }

// byAge chooses the layout that a node of an evolvedComposite has.
func byAge(legacy, current layout) layout {
	choose := func(n *Node) layout {
		if n.Legacy {
			return legacy
		}
		return current
	}
	return layout{
		frame:  func(n *Node, children []Walker) Walker { return choose(n).frame(n, children) },
		decode: func(n *Node, d *javaio.Decoder) any { return choose(n).decode(n, d) },
	}
}

// wrapper completes the codec of a serializer that hands every value to its only child.
func wrapper(c codec) codec {
	c.transparent = true
	c.encode = func(out []byte, n *Node, value any) ([]byte, error) { return n.Children[0].Encode(out, value) }
	return child(0).laidOut(c)
}
