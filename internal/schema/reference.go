package schema

import (
	"statemig/internal/savepoint"
	"statemig/internal/snapshot"
)

// FromSavepoint takes the new job's expectations from a savepoint that it wrote. A state that the job
// had not yet registered is not in it, and so stays unchecked.
func FromSavepoint(reference *savepoint.Catalog) *Schema {
	s := &Schema{Source: reference.Location, Complete: true}
	if reference.Metadata != nil {
		s.MetadataVersion = reference.Metadata.Version
	}
	for _, op := range reference.Operators {
		s.Operators = append(s.Operators, Operator{Operator: op.Label(), New: true, Parallelism: op.Parallelism, MaxParallelism: op.MaxParallelism})
		for _, state := range op.States {
			entry := State{Operator: op.Label(), Name: state.Name, New: true, Kind: state.Kind, Key: state.Key, Type: wholeType(state)}
			if state.Readable() {
				if entry.Namespace, entry.TTL = state.Namespace, TTLOff; state.TTL {
					entry.TTL = TTLOn
				}
			}
			s.States = append(s.States, entry)
		}
	}
	return s
}

// wholeType is the state's serializer with the POJO subclasses that any of its subtasks has met.
func wholeType(state *savepoint.State) *snapshot.Node {
	whole := state.Type
	for _, variant := range state.Variants {
		whole = whole.WithSubclassesOf(variant.Type)
	}
	return whole
}
