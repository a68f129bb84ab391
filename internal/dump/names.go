package dump

import (
	"cmp"
	"fmt"

	"statemig/internal/savepoint"
	"statemig/internal/schema"
	"statemig/internal/snapshot"
	"statemig/internal/textfile"
	"statemig/internal/values"
)

// names has the serializers of a schema file that spell out the stored ones with their field names.
type names struct {
	states map[*savepoint.State]*snapshot.Node
	keys   map[*savepoint.Operator]*snapshot.Node
}

// namesFrom takes an entry's previous type where the savepoint holds that, and else its new type. The
// same file therefore serves before and after a migration.
func namesFrom(s *schema.Schema, catalog *savepoint.Catalog) (names, error) {
	n := names{states: map[*savepoint.State]*snapshot.Node{}, keys: map[*savepoint.Operator]*snapshot.Node{}}
	if s == nil {
		return n, nil
	}
	for _, entry := range s.States {
		fault := &textfile.Error{File: s.Source, Line: entry.Line, Column: entry.Column}
		op, err := catalog.FindOne(entry.Operator)
		if err != nil {
			continue // The entry is for a new or a renamed operator.
		}
		if entry.Key != nil {
			n.keys[op] = entry.Key
		}
		state := cmp.Or(op.State(entry.PreviousName), op.State(entry.Name))
		switch {
		case state == nil:
		case state.Type.Equal(entry.Previous):
			n.name(state, entry.Previous)
		case state.Type.Equal(entry.Type):
			n.name(state, entry.Type)
		case entry.Previous != nil:
			fault.Message = fmt.Sprintf("state %q holds %s, which is neither its previous nor its type", state.Name, state.Type)
			return n, fault
		}
	}
	return n, nil
}

func (n names) name(state *savepoint.State, written *snapshot.Node) {
	for _, variant := range state.All() {
		n.states[variant] = written
	}
}

func withNames(stored, written *snapshot.Node) *snapshot.Node {
	if named, err := values.WithNames(stored, written); err == nil {
		return named
	}
	return stored
}

func (n names) state(stored *savepoint.State) *savepoint.State {
	named := *stored
	named.Type = withNames(stored.Type, n.states[stored])
	return &named
}

func (n names) key(op *savepoint.Operator, stored *snapshot.Node) *values.Codec {
	return values.NewKeyCodec(withNames(stored, n.keys[op]))
}
