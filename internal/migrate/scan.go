package migrate

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"sync"

	"statemig/internal/javaio"
	"statemig/internal/operatorstate"
	"statemig/internal/savepoint"
	"statemig/internal/snapshot"
)

// Scanned is what a scan found. States are the operators' own, with their variants added in.
type Scanned struct {
	// Entries lacks the states that could not even be counted.
	Entries Counts
	// Undecoded counts the entries that only their own serializer can read.
	Undecoded Counts
	// Skipped has the operators with a part whose entries cannot be told apart without their serializers.
	Skipped map[*savepoint.Operator]bool
}

// Scan reads every entry, and fails at the first that does not decode or is not in its key group.
func Scan(ctx context.Context, source savepoint.Reader, options Options) (*Scanned, error) {
	if err := source.Catalog().RequireNoChannelState(); err != nil {
		return nil, err
	}
	result := &Scanned{Entries: Counts{}, Undecoded: Counts{}, Skipped: map[*savepoint.Operator]bool{}}
	primary, uncounted := map[*savepoint.State]*savepoint.State{}, map[*savepoint.State]bool{}
	for _, op := range source.Catalog().Operators {
		for _, state := range op.States {
			for _, variant := range state.All() {
				primary[variant] = state
			}
		}
	}
	var mutex sync.Mutex
	err := options.each(ctx, splitParts(source.Catalog().Parts(), options.Workers), func(ctx context.Context, u unit, meter *meter) error {
		checks, err := scanUnit(ctx, source, u, meter)
		skipped := errors.Is(err, snapshot.ErrOpaque)
		mutex.Lock()
		defer mutex.Unlock()
		for i, state := range u.part.Header.States {
			result.Entries[primary[state]] += checks[i].entries
			result.Undecoded[primary[state]] += checks[i].undecoded
			uncounted[primary[state]] = uncounted[primary[state]] || skipped
		}
		if skipped {
			result.Skipped[u.part.Operator], err = true, nil
		}
		return err
	})
	for state, skipped := range uncounted {
		if skipped {
			delete(result.Entries, state)
		}
	}
	return result, err
}

// check is a routine that looks inside every value, and at every key.
type check struct {
	routine
	operator *savepoint.Operator
	// hash is nil where only Java can hash the key.
	hash      func(*javaio.Decoder) int32
	undecoded int64
	// lastKey saves hashing the key of each entry of a map again.
	lastKey   []byte
	lastGroup int
}

func newCheck(op *savepoint.Operator, state *savepoint.State) *check {
	c := &check{routine: routine{kind: state.Kind}, operator: op, lastGroup: -1}
	if state.Kind != savepoint.Timer {
		c.item = state.StoredItem().Checker()
	}
	if key := state.MapKey(); key != nil {
		c.mapKey = key.Checker()
	} else if state.Kind.IsMap() {
		c.mapKey = c.item
	}
	if state.Kind.Keyed() {
		c.keys, c.hash = savepoint.NewKeyLayout(op, state), state.Key.Hasher()
	}
	return c
}

func (c *check) entry(e *savepoint.Entry) error {
	keyErr := c.entryKey(e)
	if keyErr != nil && !errors.Is(keyErr, snapshot.ErrOpaque) {
		return keyErr
	}
	before := c.entries
	if err := c.keyed(e); err != nil {
		return c.tolerate(err, max(1, c.entries-before), before)
	}
	return c.tolerate(keyErr, c.entries-before, before)
}

// tolerate counts and passes what only a serializer's own class can read.
func (c *check) tolerate(err error, entries, before int64) error {
	if err == nil || !errors.Is(err, snapshot.ErrOpaque) {
		return err
	}
	c.entries, c.undecoded = before+entries, c.undecoded+entries
	return nil
}

func (c *check) entryKey(e *savepoint.Entry) error {
	cursor := &c.key
	key := c.keys.Split(cursor, e.Key).Key
	if c.mapKey != nil {
		c.mapKey(cursor)
	}
	cursor.End("an entry's key")
	if err := cursor.Err(); err != nil || c.hash == nil || e.Group == c.lastGroup && bytes.Equal(key, c.lastKey) {
		return err
	}
	cursor.Reset(key, 0)
	if group := savepoint.KeyGroupOf(c.hash(&cursor.Decoder), c.operator.MaxParallelism); group != e.Group {
		return fmt.Errorf("%w: the key %#x belongs in key group %d, so Flink would never find it", javaio.ErrCorrupt, key[:min(len(key), 64)], group)
	}
	c.lastKey, c.lastGroup = append(c.lastKey[:0], key...), e.Group
	return nil
}

func (c *check) operatorEntry(data []byte) error {
	before := c.entries
	_, err := c.operatorItem(data, nil)
	entries := int64(1)
	if c.kind == savepoint.Broadcast {
		entries = int64(javaio.NewDecoder(data, 0).I32())
	}
	return c.tolerate(err, entries, before)
}

func scanUnit(ctx context.Context, source savepoint.Reader, u unit, meter *meter) ([]*check, error) {
	states := u.part.Header.States
	checks := make([]*check, len(states))
	for i, state := range states {
		checks[i] = newCheck(u.part.Operator, state)
	}
	placed := func(state, group int, err error) error {
		if err == nil {
			return nil
		}
		return &savepoint.EntryError{Part: u.part, State: states[state].Name, Group: group, Cause: err}
	}
	if !u.part.Keyed() {
		return checks, operatorstate.Read(ctx, source, u.part, false, func(state int, data []byte) error {
			return placed(state, 0, checks[state].operatorEntry(data))
		})
	}
	return checks, source.ReadKeyed(ctx, u.part, u.groups, nil, func(e *savepoint.Entry) error {
		if meter.reach(e.Group); e.State >= len(checks) {
			return nil
		}
		return placed(e.State, e.Group, checks[e.State].entry(e))
	})
}
