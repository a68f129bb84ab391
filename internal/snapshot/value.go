package snapshot

import (
	"errors"
	"fmt"

	"statemig/internal/javaio"
)

// Decoded values are those of package rowdata: nil, bool, int64, float32, float64, string, []byte,
// decimals, timestamps and rows. Lists, sets, arrays and tuples are []any; maps are rowdata.MapValue.
// A JavaRow is a rowdata.RowValue. Enum constants, characters and Java's dates and times are strings.

// Object is a value with named members: a POJO, an Avro record, or a structure of Flink's own.
type Object struct {
	// Class is set for a POJO that is a subclass of the declared one.
	Class   string
	Members []Member
}

// Member is one named value. Node is its serializer, or nil where it has none of its own.
type Member struct {
	Name  string
	Node  *Node
	Value any
}

// Get returns the value of the named member, or nil.
func (o Object) Get(name string) any {
	for _, member := range o.Members {
		if member.Name == name {
			return member.Value
		}
	}
	return nil
}

// Unwrapped returns the serializer whose values Decode gives. That is the node itself, unless it only
// wraps another, as Nullable does.
func (n *Node) Unwrapped() *Node {
	for n.codec().transparent {
		n = n.Children[0]
	}
	return n
}

// TTLValue is a value with the time of its last access.
type TTLValue struct {
	Millis int64
	Value  any
}

// TimerValue is one registered timer.
type TimerValue struct {
	Millis         int64
	Key, Namespace any
}

// Decode reads one value. Where only the serializer itself could, it leaves ErrOpaque in d.
func (n *Node) Decode(d *javaio.Decoder) any {
	decode := n.codec().decode
	if decode == nil {
		d.SetErr(ErrOpaque)
	}
	if d.Err() != nil {
		return nil
	}
	return decode(n, d)
}

// Encode appends a value of the form that Decode gives.
func (n *Node) Encode(out []byte, value any) ([]byte, error) {
	if encode := n.codec().encode; encode != nil {
		return encode(out, n, value)
	}
	return nil, fmt.Errorf("statemig cannot write a value of %s: %w", n, errors.ErrUnsupported)
}

// Hashable reports whether HashCode knows how Java hashes this serializer's values.
func (n *Node) Hashable() bool {
	return !n.Contains(func(node *Node) bool {
		// A user's subclass of a tuple may override hashCode.
		return node.codec().hash == nil || node.ClassName != "" || node != n && (node.Kind == Row || node.Kind == binaryRow)
	})
}

// HashCode reads one value of a Hashable serializer and returns its hashCode.
func (n *Node) HashCode(d *javaio.Decoder) int32 { return n.codec().hash(n, d) }

// Hasher is HashCode for many values. It is nil unless the serializer is Hashable.
func (n *Node) Hasher() func(*javaio.Decoder) int32 {
	if !n.Hashable() {
		return nil
	}
	hash := n.codec().hash
	return func(d *javaio.Decoder) int32 { return hash(n, d) }
}

func mismatch(n *Node, value any) error {
	if value == nil {
		value = "null"
	}
	return fmt.Errorf("%v is not a value of %s", value, n)
}

// encoder adapts the encoding of one Go type to the table's signature.
func encoder[T any](encode func(out []byte, n *Node, value T) ([]byte, error)) func([]byte, *Node, any) ([]byte, error) {
	return func(out []byte, n *Node, value any) ([]byte, error) {
		typed, ok := value.(T)
		if !ok {
			return nil, mismatch(n, value)
		}
		return encode(out, n, typed)
	}
}
