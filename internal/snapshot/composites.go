package snapshot

import (
	"fmt"
	"math"
	"slices"

	"statemig/internal/javaio"
	"statemig/internal/rowdata"
)

func compositeCodecs() []*codec {
	return []*codec{
		listCodec(List, basePackage+"ListSerializerSnapshot"),
		listCodec(ArrayList, statePackage+"ArrayListSerializerSnapshot"),
		mapCodec(), tupleCodec(), ttlCodec(), timerCodec(),
	}
}

func listCodec(kind Kind, class string) *codec {
	return plainComposite(1, 1).codec(codec{
		kind: kind, classes: []string{class}, open: true,
		frame:  listOf(child(0)).frame,
		decode: listOf(child(0)).decode,
		encode: encoder(func(out []byte, n *Node, items []any) ([]byte, error) {
			return encodeItems(out, items, n.Children[0].Encode)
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
	return plainComposite(1, 2).codec(codec{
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

// sizeOfTuple follows TupleSerializerBase, for which a field that reports no length makes the tuple
// variable. VoidNamespace reports none, though it writes a byte.
func sizeOfTuple(n *Node) int {
	if slices.ContainsFunc(n.Children, func(field *Node) bool { return field.Size() == 0 || field.Kind == VoidNamespace }) {
		return Variable
	}
	return sizeOfFields(n)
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
	body := composite{
		outerVersion: 2, arguments: arguments{class: optional, children: anyCount},
		readOuter: readClassName,
		appendOuter: func(out []byte, n *Node) []byte {
			if n.ClassName == "" {
				return javaio.AppendUTF(out, standardTuple(len(n.Children)))
			}
			return javaio.AppendUTF(out, n.ClassName)
		},
	}
	c := body.codec(codec{
		kind: Tuple, classes: []string{runtimePackage + "TupleSerializerSnapshot"}, open: true,
		size: sizeOfTuple, frame: frameFields, decode: decodeFields, encode: encoder(encodeFields),
		hash: func(n *Node, d *javaio.Decoder) (hash int32) {
			for _, child := range n.Children {
				hash = 31*hash + child.HashCode(d)
			}
			return hash
		},
	})
	c.read = func(r *reader, n *Node) {
		if body.read(r, n); n.ClassName == standardTuple(len(n.Children)) {
			n.ClassName = ""
		}
	}
	return c
}

// NewTTL wraps a serializer as state with a time to live does.
func NewTTL(value *Node) *Node { return New(TTL, New(Long), value) }

func ttlCodec() *codec {
	return plainComposite(2, 2).codec(codec{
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
	return plainComposite(2, 2).codec(codec{
		kind: Timer, classes: []string{streamPackage + "api.operators.TimerSerializerSnapshot"},
		size:  func(n *Node) int { return sizeOfFields(New(Tuple, New(Long), n.Children[0], n.Children[1])) },
		frame: func(_ *Node, children []Walker) Walker { return inSequence(skipBytes(8), children[0], children[1]) },
		decode: func(n *Node, d *javaio.Decoder) any {
			return TimerValue{Millis: d.I64() ^ math.MinInt64, Key: n.Children[0].Decode(d), Namespace: n.Children[1].Decode(d)}
		},
		encode: encoder(func(out []byte, n *Node, v TimerValue) ([]byte, error) {
			return encodeFields(javaio.AppendI64(out, v.Millis^math.MinInt64), n, []any{v.Key, v.Namespace})
		}),
	})
}
