package schema

import "statemig/internal/savepoint"

// FromSavepoint takes the new job's expectations from a savepoint that it wrote.
func FromSavepoint(reference *savepoint.Catalog) *Schema {
	s := &Schema{Source: reference.Location, Complete: true}
	for _, op := range reference.Operators {
		s.Operators = append(s.Operators, Operator{Operator: op.Label(), New: true, MaxParallelism: op.MaxParallelism})
		for _, state := range op.States {
			entry := State{Operator: op.Label(), Name: state.Name, New: true, Kind: state.Kind, Key: state.Key, Type: state.Type}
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
