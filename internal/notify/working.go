package notify

import (
	"bytes"
	"context"
	"encoding/binary"
	"slices"

	"statemig/internal/notify/workstore"
	"statemig/internal/savepoint"
	"statemig/internal/snapshot"
)

// The working store holds the entries of the program's keyed slots:
//
//	key   = u16 slot, u16 key group, Flink's key, rest (see record)
//	value = uvarint length of Flink's key, Flink's value
//
// A serialized key is never a prefix of another, so within a slot each set's entries lie together, and
// sets come in the same order in every slot.
const (
	slotSize  = workstore.SectionSize
	groupSize = 2
)

// working is the working store, and what has changed in it.
type working struct {
	program *Program
	store   *workstore.Store
	// groups has, for each slot, the key groups in which it ever held entries.
	groups []map[int]bool
	// changed has, for each part, whether each slot differs from the savepoint.
	changed map[*savepoint.Part][]bool
	// irregular says that some key is not where, or not as, a search for its value would look.
	irregular bool

	key, value []byte
}

func appendGroupStart(out []byte, slot, group int) []byte {
	return binary.BigEndian.AppendUint16(binary.BigEndian.AppendUint16(out, uint16(slot)), uint16(group))
}

// encode leaves a pair in w.key and w.value.
func (w *working) encode(s *slot, group int, key []byte, r record) {
	w.key = append(append(appendGroupStart(w.key[:0], s.number, group), key...), r.rest...)
	w.value = append(binary.AppendUvarint(w.value[:0], uint64(len(key))), r.value...)
}

// splitPair is the reverse of encode. id is the key group and Flink's key.
func splitPair(key, value []byte) (id []byte, r record) {
	keySize, n := binary.Uvarint(value)
	end := slotSize + groupSize + int(keySize)
	return key[slotSize:end], record{rest: key[end:], value: value[n:]}
}

// load copies the slots' entries from the savepoint. With checkKeys it also sets irregular.
func (w *working) load(ctx context.Context, checkKeys bool) error {
	loader := w.store.NewLoader()
	for range w.program.keyed {
		w.groups = append(w.groups, map[int]bool{})
	}
	for _, part := range w.program.keyedParts {
		if err := w.loadPart(ctx, loader, part, checkKeys); err != nil {
			return err
		}
	}
	return loader.Finish(ctx)
}

func (w *working) loadPart(ctx context.Context, loader *workstore.Loader, part *savepoint.Part, checkKeys bool) error {
	p, states := w.program, len(part.Header.States)
	slots, wanted, observed := make([]*slot, states), make([]bool, states), make([]*form, states)
	for _, s := range p.keyed {
		if i := s.indexIn(part); i >= 0 {
			if slots[i], wanted[i] = s, true; s.needsLayout(s.formIn(part)) {
				observed[i] = s.formIn(part)
			}
		}
	}
	splitter := newKeySplitter(part)
	lastGroup, lastState := -1, -1
	return p.source.ReadKeyed(ctx, part, part.Groups, wanted, func(entry *savepoint.Entry) error {
		s := slots[entry.State]
		if entry.Group != lastGroup {
			if err := loader.Boundary(ctx); err != nil {
				return err
			}
		}
		if entry.Group != lastGroup || entry.State != lastState {
			lastGroup, lastState, w.groups[s.number][entry.Group] = entry.Group, entry.State, true
		}
		key, rest, err := splitter.split(entry, s.state.Kind == savepoint.Timer)
		if f := observed[entry.State]; f != nil && err == nil {
			err = s.observeLayout(f, rest[min(len(rest), len(voidNamespace)):])
		}
		if err != nil {
			return &savepoint.EntryError{Part: part, State: s.name, Group: entry.Group, Cause: err}
		}
		if checkKeys && !w.irregular {
			w.irregular = !isRegular(part, entry.Group, key)
		}
		r := record{rest: rest}
		if s.read || s.written {
			r.value = entry.Value
		}
		w.encode(s, entry.Group, key, r)
		return loader.Add(ctx, w.key, w.value)
	})
}

// keySplitter needs only the key's serializer, so it also serves states whose others are unknown.
type keySplitter struct {
	prefixSize int
	skipKey    snapshot.Walker
	cursor     snapshot.Cursor
	rest       []byte
}

func newKeySplitter(part *savepoint.Part) *keySplitter {
	return &keySplitter{prefixSize: part.Operator.PrefixSize(), skipKey: part.Header.Key.Skipper()}
}

func (k *keySplitter) split(entry *savepoint.Entry, isTimer bool) (key, rest []byte, err error) {
	c := &k.cursor
	c.Start(entry.Key, nil)
	c.Bytes(k.prefixSize)
	var time []byte
	if isTimer {
		time = c.Bytes(timeSize)
	}
	start := c.Offset()
	k.skipKey(c)
	key = c.Since(start)
	k.rest = append(append(k.rest[:0], c.Rest()...), time...)
	return key, k.rest, c.Err()
}

// appendEntryKey is the reverse of split.
func appendEntryKey(out []byte, op *savepoint.Operator, group int, key, rest []byte, isTimer bool) []byte {
	if out = op.AppendPrefix(out, group); isTimer {
		out, rest = append(out, rest[len(rest)-timeSize:]...), rest[:len(rest)-timeSize]
	}
	return append(append(out, key...), rest...)
}

// save stores what the rules did to a set, and reports whether any byte differs.
func (w *working) save(t *set) (changed bool, err error) {
	for _, s := range w.program.keyed {
		h := &t.states[s.number]
		if !h.edited {
			continue
		}
		differs, err := w.saveState(t, s, h)
		if err != nil {
			return false, err
		} else if !differs {
			continue
		}
		if w.changed[t.part] == nil {
			w.changed[t.part] = make([]bool, len(t.states))
		}
		changed, w.changed[t.part][s.number], w.groups[s.number][t.group] = true, true, true
	}
	return changed, nil
}

// saveState walks the old and the new records in step, both in the order of the store.
func (w *working) saveState(t *set, s *slot, h *heldState) (differs bool, err error) {
	byRest := func(a, b record) int { return bytes.Compare(a.rest, b.rest) }
	before, after := h.stored, h.records
	slices.SortFunc(after, byRest)
	for len(before)+len(after) > 0 && err == nil {
		if len(after) == 0 || len(before) > 0 && byRest(before[0], after[0]) < 0 {
			w.encode(s, t.group, t.key, record{rest: before[0].rest})
			before, differs, err = before[1:], true, w.store.Delete(w.key)
			continue
		}
		same := false
		if len(before) > 0 && byRest(before[0], after[0]) == 0 {
			before, same = before[1:], bytes.Equal(before[0].value, after[0].value)
		}
		if !same {
			w.encode(s, t.group, t.key, after[0])
			differs, err = true, w.store.Set(w.key, w.value)
		}
		after = after[1:]
	}
	return differs, err
}
