package savepoint

// Generation is what statemig knows about a savepoint beyond what Flink stores. The journal of a Flink
// savepoint and the catalog of a Pebble-backed one hold it as JSON, so its members are a stored format.
type Generation struct {
	// Number counts the changes made since Flink wrote the savepoint.
	Number int `json:"number"`
	// Request is a digest of what was asked for by the run that made this generation.
	Request string `json:"request,omitempty"`
	// Now is the time, in milliseconds, with which that run stamped values, if it stamped any.
	Now int64 `json:"now,omitempty"`
	// Names holds the field names that version 3 row snapshots cannot.
	Names []StateNames `json:"names,omitempty"`
}

// StateNames names the top-level fields of each row of a state's serializer, depth first.
type StateNames struct {
	Operator string     `json:"operator"`
	State    string     `json:"state"`
	Kind     Kind       `json:"kind"`
	Rows     [][]string `json:"rows"`
}

// Next is the generation that follows for a request which changes no row's fields.
func (g Generation) Next(request string) Generation {
	return Generation{Number: g.Number + 1, Request: request, Names: g.Names}
}

func (g Generation) nameRows(catalog *Catalog) {
	type identity struct {
		operator, state string
		kind            Kind
	}
	rows := map[identity][][]string{}
	for _, names := range g.Names {
		rows[identity{names.Operator, names.State, names.Kind}] = names.Rows
	}
	for _, op := range catalog.Operators {
		for _, state := range op.States {
			if names, ok := rows[identity{op.ID.String(), state.Name, state.Kind}]; ok {
				for _, variant := range state.All() {
					variant.Type = variant.Type.WithRowNames(names)
				}
			}
		}
	}
}
