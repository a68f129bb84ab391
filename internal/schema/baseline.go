package schema

import (
	"cmp"
	"fmt"

	"statemig/internal/metadata"
	"statemig/internal/savepoint"
	"statemig/internal/snapshot"
	"statemig/internal/textfile"
)

// Catalog returns the savepoint that a job with this schema would write, without data. It lets a
// committed schema file stand in for a savepoint.
func (s *Schema) Catalog() (*savepoint.Catalog, error) {
	catalog := &savepoint.Catalog{Location: s.Source, Movable: true}
	renamed, removed := map[string]string{}, map[string]bool{}
	operator := func(reference string) *savepoint.Operator {
		reference = cmp.Or(renamed[reference], reference)
		id, isID := metadata.ParseID(reference)
		uid := ""
		if !isID {
			id, uid = metadata.IDFromUID(reference), reference
		}
		if catalog.Operator(id) == nil {
			catalog.Operators = append(catalog.Operators, &savepoint.Operator{ID: id, UID: uid})
		}
		return catalog.Operator(id)
	}
	for _, entry := range s.Operators {
		if renamed[entry.Operator], removed[entry.Operator] = entry.Rename, entry.Remove; !entry.Remove {
			op := operator(entry.Operator)
			op.Parallelism, op.MaxParallelism = entry.Parallelism, entry.MaxParallelism
		}
	}
	for _, entry := range s.States {
		if entry.Remove || removed[entry.Operator] {
			continue
		}
		state, err := entry.baseline()
		if err != nil {
			return nil, &textfile.Error{File: s.Source, Line: entry.Line, Column: entry.Column, Message: err.Error()}
		}
		op := operator(entry.Operator)
		op.States = append(op.States, state)
	}
	return catalog, nil
}

func (s State) baseline() (*savepoint.State, error) {
	const advice = "`statemig inspect SAVEPOINT --emit-schema` writes a whole one"
	if s.Type == nil {
		return nil, fmt.Errorf("state %q has no type:, which a baseline needs; %s", s.Name, advice)
	}
	state := &savepoint.State{Name: s.Name, Kind: s.Kind, Type: s.Type, TTL: s.TTL == TTLOn || s.TTL == TTLAdd, Key: s.Key, Namespace: s.Namespace}
	isList, isMap := s.Type.Kind == snapshot.List || s.Type.Kind == "ArrayList", s.Type.Kind == snapshot.Map
	switch {
	case s.Kind == "" && (isList || isMap):
		// The kind decides what is armed, and a value state can hold a list or a map too.
		return nil, fmt.Errorf("state %q has no kind:, which a baseline needs for a %s; %s", s.Name, s.Type.Kind, advice)
	case s.Kind == "":
		state.Kind = savepoint.Value
	case state.Readable() && (s.Kind.IsList() && !isList || s.Kind.IsMap() && !isMap):
		return nil, fmt.Errorf("state %q is a %s state, which cannot have the type %s", s.Name, s.Kind, s.Type)
	}
	if s.Type.Kind == snapshot.Timer {
		state.Kind, state.Key, state.Namespace = savepoint.Timer, s.Type.Children[0], s.Type.Children[1]
	}
	if state.Kind.Keyed() {
		// A key that the baseline leaves out is not known, so a new job that states one cannot be checked.
		state.Key = cmp.Or(state.Key, snapshot.New(snapshot.VoidNamespace))
		state.Namespace = cmp.Or(state.Namespace, snapshot.New(snapshot.VoidNamespace))
	}
	return state, nil
}
