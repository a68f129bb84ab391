package savepoint

import (
	"encoding/binary"
	"math"

	"github.com/twmb/murmur3"

	"statemig/internal/javaio"
	"statemig/internal/snapshot"
)

// ListSeparator stands between the elements of a list entry. It can also occur inside them.
const ListSeparator = ','

// KeyGroupOf follows KeyGroupRangeAssignment, given the key's hashCode.
func KeyGroupOf(hashCode int32, maxParallelism int) int {
	var b [4]byte
	binary.LittleEndian.PutUint32(b[:], uint32(hashCode))
	mixed := int32(murmur3.Sum32(b[:]))
	if mixed == math.MinInt32 {
		mixed = 0
	}
	return int(max(mixed, -mixed)) % maxParallelism
}

// PrefixSize is the number of bytes that hold the key group at the start of each entry's key.
func (op *Operator) PrefixSize() int {
	if op.MaxParallelism > 128 {
		return 2
	}
	return 1
}

// AppendPrefix starts an entry's key.
func (op *Operator) AppendPrefix(out []byte, group int) []byte {
	if op.PrefixSize() == 2 {
		out = append(out, byte(group>>8))
	}
	return append(out, byte(group))
}

// KeyLayout splits and builds the keys of one state's entries (CompositeKeySerializationUtils):
//
//	entry = prefix, key, [length], namespace, [length], [map key]
//	timer = prefix, i64 time, key, namespace
//
// The lengths are there only when key and namespace both vary in length. Each is the size of the item
// before it, low byte first, in as few bytes as hold it.
type KeyLayout struct {
	operator       *Operator
	start          int
	lengths        bool
	key, namespace snapshot.Walker
}

// KeyParts are the serialized pieces of an entry's key. MapKey is all that follows the namespace.
type KeyParts struct{ Key, Namespace, MapKey []byte }

// NewKeyLayout compiles the layout of a keyed state.
func NewKeyLayout(op *Operator, state *State) *KeyLayout {
	l := &KeyLayout{operator: op, start: op.PrefixSize(), key: state.Key.Skipper(), namespace: state.Namespace.Skipper()}
	if state.Kind == Timer {
		l.start += 8
	} else {
		l.lengths = state.Key.Size() == snapshot.Variable && state.Namespace.Size() == snapshot.Variable
	}
	return l
}

// Split leaves c at the map key. A failure is left in c: snapshot.ErrOpaque if only the key's or
// namespace's own serializer could find its end.
func (l *KeyLayout) Split(c *snapshot.Cursor, entryKey []byte) (parts KeyParts) {
	c.Start(entryKey, c.Out)
	c.Bytes(l.start)
	parts.Key = l.item(c, l.key)
	parts.Namespace = l.item(c, l.namespace)
	parts.MapKey = c.Rest()
	return parts
}

func (l *KeyLayout) item(c *snapshot.Cursor, walk snapshot.Walker) []byte {
	start := c.Offset()
	walk(c)
	item := c.Since(start)
	for n, more := len(item), l.lengths; more; n, more = n>>8, n > 0xff {
		if c.U8() != byte(n) {
			c.Corruptf("the length after a key or namespace of %d bytes is wrong", len(item))
		}
	}
	return item
}

// Append builds the key of an entry that is not a timer.
func (l *KeyLayout) Append(out []byte, group int, parts KeyParts) []byte {
	out = l.operator.AppendPrefix(out, group)
	for _, item := range [2][]byte{parts.Key, parts.Namespace} {
		out = append(out, item...)
		for n, more := len(item), l.lengths; more; n, more = n>>8, n > 0xff {
			out = append(out, byte(n))
		}
	}
	return append(out, parts.MapKey...)
}

// GroupOfKey returns the key group of a serialized key. ok is false if statemig cannot hash such keys.
func (op *Operator) GroupOfKey(serializer *snapshot.Node, key []byte) (group int, ok bool) {
	if !serializer.Hashable() || op.MaxParallelism == 0 {
		return 0, false
	}
	d := javaio.NewDecoder(key, 0)
	hashCode := serializer.HashCode(d)
	return KeyGroupOf(hashCode, op.MaxParallelism), d.Err() == nil
}
