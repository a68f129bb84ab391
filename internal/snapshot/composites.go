package snapshot

import (
	"fmt"
	"math"

	"statemig/internal/javaio"
	"statemig/internal/rowdata"
)

// CompositeTypeSerializerSnapshot: magic, i32 outer version, outer body, nested snapshots.
const (
	compositeMagic   = 0x000de704
	compositeVersion = 3
)

// composite describes a serializer whose snapshot is a CompositeTypeSerializerSnapshot.
type composite struct {
	outerVersion int32
	arguments    arguments
	// readOuter and appendOuter handle the outer body. Both are nil when there is none.
	readOuter   func(r *reader, n *Node)
	appendOuter func(out []byte, n *Node) []byte
}

// codec completes c with the snapshot's bytes and text.
func (k composite) codec(c codec) *codec {
	c.version, c.read, c.write, c.parse, c.print = compositeVersion, k.read, k.write, k.arguments.parse, k.arguments.print
	return &c
}

func (k composite) read(r *reader, n *Node) {
	r.requireVersion(n, n.Version, compositeVersion)
	r.Expect(compositeMagic, "the mark of a composite serializer")
	start := r.Offset()
	r.requireVersion(n, r.I32(), k.outerVersion)
	if k.readOuter != nil {
		k.readOuter(r, n)
	}
	n.outer = r.Since(start)
	n.Children = r.nested()
	if want := k.arguments.children; want != anyCount && len(n.Children) != want {
		r.Corruptf("%s has %d nested serializers, not %d", n.Kind, len(n.Children), want)
	}
}

func (k composite) write(out []byte, n *Node) ([]byte, error) {
	out = javaio.AppendI32(out, compositeMagic)
	switch {
	case n.outer != nil:
		out = append(out, n.outer...)
	case k.appendOuter != nil:
		out = k.appendOuter(javaio.AppendI32(out, k.outerVersion), n)
	case k.readOuter != nil:
		return nil, errCannotWrite(n)
	default:
		out = javaio.AppendI32(out, k.outerVersion)
	}
	return appendNested(out, n.Children)
}

func compositeCodecs() []*codec {
	return []*codec{
		listCodec(List, basePackage+"ListSerializerSnapshot"),
		listCodec("ArrayList", statePackage+"ArrayListSerializerSnapshot"),
		mapCodec(), tupleCodec(), ttlCodec(), timerCodec(),
	}
}

func listCodec(kind Kind, class string) *codec {
	return composite{outerVersion: 1, arguments: arguments{children: 1}}.codec(codec{
		kind: kind, classes: []string{class}, open: true,
		frame: func(_ *Node, children []Walker) Walker { return counted(children[0]) },
		decode: func(n *Node, d *javaio.Decoder) any {
			items := []any{}
			for count := d.Count(1); count > 0 && d.Err() == nil; count-- {
				items = append(items, n.Children[0].Decode(d))
			}
			return items
		},
		encode: encoder(func(out []byte, n *Node, items []any) (_ []byte, err error) {
			out = javaio.AppendI32(out, len(items))
			for i := 0; i < len(items) && err == nil; i++ {
				out, err = n.Children[0].Encode(out, items[i])
			}
			return out, err
		}),
	})
}

// A map is a count, then for each entry: key, bool isNull, value unless null.
func frameMap(_ *Node, children []Walker) Walker {
	return counted(inSequence(children[0], unlessNull(children[1])))
}

func decodeMap(n *Node, d *javaio.Decoder) any {
	var m rowdata.MapValue
	for count := d.Count(2); count > 0 && d.Err() == nil; count-- {
		m.Keys = append(m.Keys, n.Children[0].Decode(d))
		var value any
		if !d.Bool() {
			value = n.Children[1].Decode(d)
		}
		m.Values = append(m.Values, value)
	}
	return m
}

func mapCodec() *codec {
	return composite{outerVersion: 1, arguments: arguments{children: 2}}.codec(codec{
		kind: Map, classes: []string{basePackage + "MapSerializerSnapshot"}, open: true, keyed: true,
		frame: frameMap, decode: decodeMap,
		encode: encoder(func(out []byte, n *Node, m rowdata.MapValue) (_ []byte, err error) {
			out = javaio.AppendI32(out, len(m.Keys))
			for i := 0; i < len(m.Keys) && err == nil; i++ {
				out, err = n.Children[0].Encode(out, m.Keys[i])
				if out = javaio.AppendBool(out, m.Values[i] == nil); err == nil && m.Values[i] != nil {
					out, err = n.Children[1].Encode(out, m.Values[i])
				}
			}
			return out, err
		}),
	})
}

func frameFields(_ *Node, children []Walker) Walker { return inSequence(children...) }

func sizeOfFields(n *Node) int {
	total := 0
	for _, child := range n.Children {
		size := child.Size()
		if size == Variable {
			return Variable
		}
		total += size
	}
	return total
}

func decodeFields(n *Node, d *javaio.Decoder) any {
	fields := make([]any, len(n.Children))
	for i, child := range n.Children {
		fields[i] = child.Decode(d)
	}
	return fields
}

func encodeFields(out []byte, n *Node, fields []any) (_ []byte, err error) {
	if len(fields) != len(n.Children) {
		return nil, mismatch(n, fields)
	}
	for i := 0; i < len(fields) && err == nil; i++ {
		out, err = n.Children[i].Encode(out, fields[i])
	}
	return out, err
}

func standardTuple(arity int) string {
	return fmt.Sprintf("org.apache.flink.api.java.tuple.Tuple%d", arity)
}

// tupleCodec keeps a ClassName only for users' subclasses of the tuples.
func tupleCodec() *codec {
	layout := composite{
		outerVersion: 2, arguments: arguments{class: optional, children: anyCount},
		readOuter: func(r *reader, n *Node) { n.ClassName = r.UTF() },
		appendOuter: func(out []byte, n *Node) []byte {
			if n.ClassName == "" {
				return javaio.AppendUTF(out, standardTuple(len(n.Children)))
			}
			return javaio.AppendUTF(out, n.ClassName)
		},
	}
	c := layout.codec(codec{
		kind: Tuple, classes: []string{runtimePackage + "TupleSerializerSnapshot"}, open: true,
		size: sizeOfFields, frame: frameFields, decode: decodeFields, encode: encoder(encodeFields),
		hash: func(n *Node, d *javaio.Decoder) (hash int32) {
			for _, child := range n.Children {
				hash = 31*hash + child.HashCode(d)
			}
			return hash
		},
	})
	c.read = func(r *reader, n *Node) {
		if layout.read(r, n); n.ClassName == standardTuple(len(n.Children)) {
			n.ClassName = ""
		}
	}
	return c
}

// NewTTL wraps a serializer as state with a time to live does.
func NewTTL(value *Node) *Node { return New(TTL, New(Long), value) }

func ttlCodec() *codec {
	return composite{outerVersion: 2, arguments: arguments{children: 2}}.codec(codec{
		kind: TTL, open: true, size: sizeOfFields, frame: frameFields,
		classes: []string{
			statePackage + "ttl.TtlStateFactory$TtlSerializerSnapshot",
			statePackage + "v2.ttl.TtlStateFactory$TtlSerializerSnapshot",
		},
		decode: func(n *Node, d *javaio.Decoder) any { return TTLValue{Millis: d.I64(), Value: n.Children[1].Decode(d)} },
		encode: encoder(func(out []byte, n *Node, v TTLValue) ([]byte, error) {
			return n.Children[1].Encode(javaio.AppendI64(out, v.Millis), v.Value)
		}),
	})
}

// A timer is its time with the sign bit flipped, so that it sorts, then its key and namespace.
func timerCodec() *codec {
	return composite{outerVersion: 2, arguments: arguments{children: 2}}.codec(codec{
		kind: Timer, classes: []string{"org.apache.flink.streaming.api.operators.TimerSerializerSnapshot"},
		frame: func(_ *Node, children []Walker) Walker { return inSequence(skipBytes(8), children[0], children[1]) },
		decode: func(n *Node, d *javaio.Decoder) any {
			return TimerValue{Millis: d.I64() ^ math.MinInt64, Key: n.Children[0].Decode(d), Namespace: n.Children[1].Decode(d)}
		},
		encode: encoder(func(out []byte, n *Node, v TimerValue) ([]byte, error) {
			return encodeFields(javaio.AppendI64(out, v.Millis^math.MinInt64), n, []any{v.Key, v.Namespace})
		}),
	})
}
