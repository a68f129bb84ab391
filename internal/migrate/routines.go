package migrate

import (
	"statemig/internal/arming"
	"statemig/internal/javaio"
	"statemig/internal/savepoint"
	"statemig/internal/snapshot"
)

// routine goes through the stored values of one state, by the state's kind. Its walkers rewrite, check
// or merely step over each item. It has buffers of its own, so each goroutine needs one.
type routine struct {
	kind savepoint.Kind
	// item walks one value, list element or map value. mapKey walks one key of a map.
	item, mapKey snapshot.Walker
	// rewritesItem and rewritesKey say whether the walkers' output is wanted.
	rewritesItem, rewritesKey bool
	keys                      *savepoint.KeyLayout

	value, key snapshot.Cursor
	// entries counts values, list elements and map entries.
	entries int64
}

// newRoutine compiles the migration of a state. With a nil rewrite, it only counts.
func newRoutine(op *savepoint.Operator, state *savepoint.State, rewrite *arming.Rewrite) *routine {
	r := &routine{kind: state.Kind}
	if rewrite != nil {
		r.item, r.mapKey = rewrite.Item, rewrite.MapKey
	}
	r.rewritesItem, r.rewritesKey = r.item != nil, r.mapKey != nil
	if r.item == nil && (state.Kind == savepoint.List || state.Kind == savepoint.Broadcast) && state.Type.Walkable() {
		r.item = state.StoredItem().Skipper()
	}
	if r.mapKey == nil && state.Kind == savepoint.Broadcast && r.item != nil {
		r.mapKey = state.MapKey().Skipper()
	}
	if r.rewritesKey && state.Kind == savepoint.Map {
		r.keys = savepoint.NewKeyLayout(op, state)
	}
	return r
}

// keyed handles one entry of keyed state. It points the entry at its own buffers where it rewrites.
func (r *routine) keyed(e *savepoint.Entry) error {
	if r.keys != nil && r.rewritesKey {
		c := &r.key
		c.Out = c.Out[:0]
		r.keys.Split(c, e.Key)
		r.mapKey(c)
		if c.End("a map key"); c.Err() != nil {
			return c.Err()
		}
		e.Key = c.Flush()
	}
	if r.item == nil {
		r.entries++
		return nil
	}
	c := &r.value
	if r.rewritesItem && len(e.Value) > cap(c.Out) {
		// Growing by steps would leave several copies of a long list to the collector.
		c.Out = make([]byte, 0, 2*len(e.Value))
	}
	c.Start(e.Value, c.Out[:0])
	switch r.kind {
	case savepoint.List:
		r.list(c)
	case savepoint.Map:
		r.mapValue(c)
	default:
		r.single(c)
	}
	if c.Err() == nil && r.rewritesItem {
		e.Value = c.Flush()
	}
	return c.Err()
}

// single is for value, reducing and aggregating state, and for an element of an operator list.
func (r *routine) single(c *snapshot.Cursor) {
	r.entries++
	r.item(c)
	c.End("a value")
}

// list walks each element in order. The separator also occurs inside elements, so only a walk finds it.
func (r *routine) list(c *snapshot.Cursor) {
	for more := c.Remaining() > 0; more && c.Err() == nil; {
		r.entries++
		r.item(c)
		if more = c.Remaining() > 0; more && c.U8() != savepoint.ListSeparator {
			c.Corruptf("the elements of a list are not separated by a comma")
		}
	}
}

// mapValue leaves a null value as it is, with whatever a serializer wrote after the flag.
func (r *routine) mapValue(c *snapshot.Cursor) {
	if isNull := c.Bool(); isNull {
		r.entries++
		c.Skip(c.Remaining())
	} else {
		r.single(c)
	}
}

// operatorItem handles one element of an operator list, or one whole broadcast state. seenKey, if not
// nil, is given each rewritten broadcast key.
func (r *routine) operatorItem(data []byte, seenKey func([]byte)) ([]byte, error) {
	c := &r.value
	c.Start(data, c.Out[:0])
	switch {
	case r.kind == savepoint.Broadcast && r.item == nil:
		r.entries += int64(max(0, javaio.NewDecoder(data, 0).I32()))
	case r.kind == savepoint.Broadcast:
		r.broadcast(c, seenKey)
	case r.item == nil:
		r.entries++
	default:
		r.single(c)
	}
	if c.Err() == nil && (r.rewritesItem || r.rewritesKey) {
		return c.Flush(), nil
	}
	return data, c.Err()
}

// broadcast walks a count and that many keys and values, which have no null flags.
func (r *routine) broadcast(c *snapshot.Cursor, seenKey func([]byte)) {
	for n := c.Count(1); n > 0 && c.Err() == nil; n-- {
		r.entries++
		if seenKey == nil {
			r.mapKey(c)
		} else {
			start := len(c.Flush())
			r.mapKey(c)
			seenKey(c.Flush()[start:])
		}
		r.item(c)
	}
	c.End("a broadcast state")
}
