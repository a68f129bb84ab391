package notify

import (
	"statemig/internal/javaio"
	"statemig/internal/rowdata"
	"statemig/internal/savepoint"
)

// table is a set's map state, or a copy of a broadcast state. Keys are matched by value. An entry that
// no rule touches keeps its bytes, and a key that is put again keeps the bytes that Flink gave it.
type table struct {
	scope *scope
	slot  *slot
	form  *form
	fail  func(cause error)

	entries []tableEntry
	// index has the last entry of each key, and size counts the keys that are alive.
	index map[string]int
	size  int
}

type tableEntry struct {
	key             any
	keyBytes, value []byte
	// twin is an earlier entry whose key has the same value in other bytes, or -1.
	twin int
	// A removed entry is not written. An expired one is, but expressions do not see it.
	removed, expired bool
}

func (e *tableEntry) alive() bool { return !e.removed && !e.expired }

func newTable(c *scope, s *slot, f *form, fail func(error)) *table {
	return &table{scope: c, slot: s, form: f, fail: fail, index: map[string]int{}}
}

// hasNullFlag is true of keyed map state. Broadcast state has no flag, so it has no null but a String's.
func (t *table) hasNullFlag() bool { return t.form.state.Kind == savepoint.Map }

// open returns a decoder at an entry's item or its stamp, or nil if the value is null.
func (t *table) open(value []byte) *javaio.Decoder {
	d := javaio.NewDecoder(value, 0)
	if t.hasNullFlag() && d.Bool() {
		return nil
	}
	return d
}

func (t *table) load(keyBytes, value []byte) {
	key, err := t.form.mapKey.Decode(keyBytes)
	if err != nil {
		t.fail(err)
		return
	}
	entry := tableEntry{key: key, keyBytes: keyBytes, value: value}
	if d := t.open(value); d != nil {
		entry.expired = !t.scope.readStamp(t.slot, t.form, d)
	}
	t.add(entry)
}

func (t *table) add(entry tableEntry) {
	identity := t.form.mapKey.Shape.Identity(entry.key)
	if entry.twin = t.find(identity); entry.twin >= 0 && t.entries[entry.twin].alive() {
		t.size--
	}
	if entry.alive() {
		t.size++
	}
	t.index[identity], t.entries = len(t.entries), append(t.entries, entry)
}

func (t *table) find(identity string) int {
	if i, found := t.index[identity]; found {
		return i
	}
	return -1
}

func (t *table) Len() int { return t.size }

func (t *table) Keys() (keys []any) {
	for i, entry := range t.entries {
		if entry.alive() && (len(t.entries) == len(t.index) || t.find(t.form.mapKey.Shape.Identity(entry.key)) == i) {
			keys = append(keys, entry.key)
		}
	}
	return keys
}

func (t *table) Get(key any) (value any, found bool) {
	i := t.find(t.form.mapKey.Shape.Identity(key))
	if i < 0 || !t.entries[i].alive() {
		return nil, false
	}
	d := t.open(t.entries[i].value)
	if d == nil {
		return nil, true
	}
	value, _ = t.scope.readItem(t.slot, t.form, d)
	if d.End("the value"); d.Err() != nil {
		t.fail(d.Err())
		return nil, true
	}
	return value, true
}

func (t *table) decoded() rowdata.MapValue {
	whole := rowdata.MapValue{Keys: t.Keys()}
	for _, key := range whole.Keys {
		value, _ := t.Get(key)
		whole.Values = append(whole.Values, value)
	}
	return whole
}

// overwrite gives every entry of a key a value, or removes them if it is nil. It reports whether there is one.
func (t *table) overwrite(key any, value []byte) bool {
	last := t.find(t.form.mapKey.Shape.Identity(key))
	if last < 0 {
		return false
	}
	if t.entries[last].alive() {
		t.size--
	}
	if value != nil {
		t.size++
	}
	for i := last; i >= 0; i = t.entries[i].twin {
		t.entries[i].value, t.entries[i].removed, t.entries[i].expired = value, value == nil, false
	}
	return true
}

func (t *table) remove(key any) { t.overwrite(key, nil) }

func (t *table) put(key, item any) (err error) {
	var value []byte
	// With a time to live, Flink wraps a null like any other value, so the flag stays clear.
	flaggedNull := t.hasNullFlag() && item == nil && !t.form.state.TTL
	if t.hasNullFlag() {
		value = javaio.AppendBool(value, flaggedNull)
	}
	if !flaggedNull {
		if value, err = t.scope.appendItem(value, t.form, item); err != nil {
			return err
		}
	}
	if t.overwrite(key, value) {
		return nil
	}
	keyBytes, err := t.slot.encodeMapKey(t.form, key)
	if err != nil {
		return err
	}
	// A key can have several spellings, as a date's text has, and decoding gives the one that is indexed.
	if key, err = t.form.mapKey.Decode(keyBytes); err == nil && !t.overwrite(key, value) {
		t.add(tableEntry{key: key, keyBytes: keyBytes, value: value})
	}
	return err
}

// assign replaces the whole map with a decoded one, or with nothing.
func (t *table) assign(value any) error {
	for i := range t.entries {
		t.entries[i].removed = true
	}
	t.size = 0
	m, _ := value.(rowdata.MapValue)
	for i, key := range m.Keys {
		if err := t.put(key, m.Values[i]); err != nil {
			return err
		}
	}
	return nil
}

// stored yields the bytes of the entries that are to be written.
func (t *table) stored(yield func(key, value []byte) bool) {
	for _, entry := range t.entries {
		if !entry.removed && !yield(entry.keyBytes, entry.value) {
			return
		}
	}
}
