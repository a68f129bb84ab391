package dump

import (
	"cmp"
	"errors"
	"slices"

	"statemig/internal/metadata"
	"statemig/internal/rowdata"
	"statemig/internal/savepoint"
	"statemig/internal/textfile"
	"statemig/internal/values"
)

// keyFilter picks one key of one operator. A nil filter picks all.
type keyFilter struct {
	identity string
	// group is -1 where statemig cannot work out Java's hash of the key, and all groups are searched.
	group int
}

// keyFilters leaves out the operators whose keys are of another type. It fails if that is all of them.
func (d *dumper) keyFilters(operators []*savepoint.Operator) (map[*savepoint.Operator]*keyFilter, error) {
	if d.Key == nil {
		return nil, nil
	}
	filters := map[*savepoint.Operator]*keyFilter{}
	var refusal error
	for _, op := range operators {
		i := slices.IndexFunc(op.Parts, (*savepoint.Part).Keyed)
		if i < 0 || op.Parts[i].Header.Key == nil || d.State != "" && op.State(d.State) != nil && !hasKeyedState(op, d.State) {
			continue
		}
		filter, err := newKeyFilter(op, d.names.key(op, op.Parts[i].Header.Key), *d.Key)
		if refusal = cmp.Or(refusal, err); err == nil {
			filters[op] = filter
		}
	}
	if len(filters) == 0 {
		return nil, usagef("--key: %v", cmp.Or(refusal, errors.New("none of the chosen state has keys")))
	}
	return filters, nil
}

func hasKeyedState(op *savepoint.Operator, name string) bool {
	return slices.ContainsFunc(op.States, func(s *savepoint.State) bool { return s.Name == name && s.Kind.Keyed() })
}

func newKeyFilter(op *savepoint.Operator, codec *values.Codec, text string) (*keyFilter, error) {
	key, err := parseKey(codec.Shape, text)
	if err != nil {
		return nil, err
	}
	filter := &keyFilter{identity: codec.Shape.Identity(key), group: -1}
	// A NULL can have two layouts, and so two hashes.
	if key == nil || codec.Shape.HasWideNull(key) || !codec.Node.Hashable() {
		return filter, nil
	}
	data, err := codec.Encode(nil, key, rowdata.Plain)
	if group, ok := op.GroupOfKey(codec.Node, data); err == nil && ok {
		filter.group = group
	}
	return filter, err
}

func parseKey(shape *values.Shape, text string) (any, error) {
	switch shape.Kind {
	case values.Opaque, values.Dynamic:
		return nil, errors.New("statemig cannot look for keys of " + shape.Name)
	case values.String:
		return text, nil
	}
	node, err := textfile.ParseYAML("", []byte(text))
	if err != nil {
		return nil, err
	}
	key, err := shape.Parse(node)
	if err != nil && len(shape.Fields) == 1 {
		if field, fieldErr := parseKey(shape.Fields[0].Shape, text); fieldErr == nil {
			return shape.NewRecord([]any{field}, nil), nil
		}
	}
	return key, err
}

// within narrows a run of key groups to those that can hold the key.
func (f *keyFilter) within(groups metadata.KeyGroups) metadata.KeyGroups {
	switch {
	case f == nil || f.group < 0:
		return groups
	case groups.Contains(f.group):
		return metadata.KeyGroups{First: f.group, Count: 1}
	}
	return metadata.KeyGroups{}
}

// accepts takes a key as JSON.
func (f *keyFilter) accepts(key []byte) bool { return f == nil || f.identity == string(key) }
