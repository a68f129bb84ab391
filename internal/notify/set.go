package notify

import (
	"slices"

	"statemig/internal/javaio"
	"statemig/internal/rowdata"
	"statemig/internal/savepoint"
	"statemig/internal/snapshot"
	"statemig/internal/values"
)

// voidNamespace is the namespace of all state outside windows.
var voidNamespace = []byte{0}

// record is one entry of a set. rest is what follows the key in Flink's entry: namespace and map key.
// For a timer it is the namespace and then the time.
type record struct{ rest, value []byte }

// set is one key with all that the program's keyed slots hold for it. It is reused from key to key.
type set struct {
	program *Program
	part    *savepoint.Part
	group   int
	key     []byte
	states  []heldState

	keyValue   any
	keyDecoded bool
}

// heldState is one slot of one set.
type heldState struct {
	form *form
	// stored is what the working store has, and records what the rules have made of it.
	stored, records []record
	edited          bool

	value   any
	decoded bool
}

func (h *heldState) replace(records []record) {
	h.records, h.edited, h.value, h.decoded = records, true, nil, false
}

func (t *set) fail(state string, cause error) { t.program.scope.fail(t.part, state, t.group, cause) }

func (t *set) decodedKey() any {
	if !t.keyDecoded {
		var err error
		t.keyValue, err = t.program.keys[t.part].Decode(t.key)
		t.keyDecoded = true
		if err != nil {
			t.keyValue = nil
			t.fail(t.program.keyed[slices.IndexFunc(t.states, func(h heldState) bool { return len(h.stored) > 0 })].name, err)
		}
	}
	return t.keyValue
}

// holdsState reports whether the next row will notify the set.
func (t *set) holdsState() bool {
	return slices.ContainsFunc(t.program.keyed, func(s *slot) bool { return s.declared && len(t.states[s.number].records) > 0 })
}

// value is the state as expressions see it, which is nil when it is absent.
func (t *set) value(s *slot) any {
	h := &t.states[s.number]
	if h.decoded || len(h.records) == 0 {
		return h.value
	}
	switch h.decoded = true; {
	case s.state.Kind == savepoint.Timer:
		h.value = timesOf(h.records)
	case h.form.namespace != nil:
		h.value = t.decodeNamespaces(s, h)
	default:
		h.value = t.decode(s, h.form, h.records, len(voidNamespace))
	}
	return h.value
}

// decode reads the records of one namespace, whose map keys start at mapKeyAt.
func (t *set) decode(s *slot, f *form, records []record, mapKeyAt int) any {
	if s.state.Kind.IsMap() {
		if entries := t.table(s, f, records, mapKeyAt); entries.Len() > 0 {
			return entries
		}
		return nil
	}
	var items []any
	d := javaio.NewDecoder(records[0].value, 0)
	for more := true; more && d.Err() == nil; {
		if item, alive := t.program.scope.readItem(s, f, d); alive {
			items = append(items, item)
		}
		if more = s.state.Kind.IsList() && d.Remaining() > 0; more && d.U8() != savepoint.ListSeparator {
			d.Corruptf("the elements of a list have no comma between them")
		}
	}
	d.End("the value")
	switch t.fail(s.name, d.Err()); {
	case items == nil || d.Err() != nil:
		return nil
	case s.state.Kind.IsList():
		return items
	}
	return items[0]
}

// readStamp reads the time to live's stamp, if the state has one, and reports whether the item is alive.
func (c *scope) readStamp(s *slot, f *form, d *javaio.Decoder) bool {
	if !f.state.TTL {
		return true
	}
	return d.I64() > c.now-s.ttlMillis || s.ttlMillis == 0
}

func (c *scope) readItem(s *slot, f *form, d *javaio.Decoder) (item any, alive bool) {
	alive = c.readStamp(s, f, d)
	return f.item.Read(d), alive
}

// appendItem writes one value, list element or map value, stamped if the state has a time to live.
func (c *scope) appendItem(out []byte, f *form, item any) ([]byte, error) {
	if f.state.TTL {
		out = javaio.AppendI64(out, c.now)
	}
	return f.item.Encode(out, item, rowdata.Plain)
}

func (t *set) decodeNamespaces(s *slot, h *heldState) any {
	var namespaces rowdata.MapValue
	var c snapshot.Cursor
	for rest := h.records; len(rest) > 0; {
		parts := h.form.layout.Split(&c, slices.Concat(t.program.operator.AppendPrefix(nil, t.group), t.key, rest[0].rest))
		namespace, err := h.form.namespace.Decode(parts.Namespace)
		if t.fail(s.name, c.Err()); err != nil || c.Err() != nil {
			t.fail(s.name, err)
			return nil
		}
		start, n := rest[0].rest[:len(rest[0].rest)-len(parts.MapKey)], 1
		for n < len(rest) && len(rest[n].rest) >= len(start) && slices.Equal(rest[n].rest[:len(start)], start) {
			n++
		}
		value := t.decode(s, h.form, rest[:n], len(start))
		if entries, isMap := value.(*table); isMap {
			value = entries.decoded()
		}
		if value != nil {
			namespaces.Keys, namespaces.Values = append(namespaces.Keys, namespace), append(namespaces.Values, value)
		}
		rest = rest[n:]
	}
	if namespaces.Keys == nil {
		return nil
	}
	return namespaces
}

func (t *set) table(s *slot, f *form, records []record, mapKeyAt int) *table {
	entries := newTable(&t.program.scope, s, f, func(cause error) { t.fail(s.name, cause) })
	for _, r := range records {
		entries.load(r.rest[min(mapKeyAt, len(r.rest)):], r.value)
	}
	return entries
}

// editMap runs an edit on a map state.
func (t *set) editMap(s *slot, edit func(*table) error) error {
	h := &t.states[s.number]
	entries := t.table(s, h.form, h.records, len(voidNamespace))
	if err := edit(entries); err != nil {
		return err
	}
	var records []record
	for key, value := range entries.stored {
		records = append(records, record{slices.Concat(voidNamespace, key), value})
	}
	h.replace(records)
	return nil
}

// assign sets a value or a list. As in Flink, null or an empty list clears the state.
func (t *set) assign(s *slot, value any) error {
	t.states[s.number].replace(nil)
	if value == nil {
		return nil
	} else if s.state.Kind.IsList() {
		return t.extend(s, value.([]any))
	}
	return t.extend(s, []any{value})
}

// extend appends items. Those that are there keep their bytes, and so their stamps.
func (t *set) extend(s *slot, items []any) error {
	h := &t.states[s.number]
	var joined []byte
	if len(h.records) > 0 {
		joined = slices.Clone(h.records[0].value)
	}
	for _, item := range items {
		if item == nil {
			return values.ListOf(h.form.item.Shape).Mismatch("a list with null in it")
		}
		if len(joined) > 0 {
			joined = append(joined, savepoint.ListSeparator)
		}
		var err error
		if joined, err = t.program.scope.appendItem(joined, h.form, item); err != nil {
			return err
		}
		h.replace([]record{{voidNamespace, joined}})
	}
	return nil
}
