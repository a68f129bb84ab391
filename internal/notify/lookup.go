package notify

import (
	"bytes"
	"encoding/binary"
	"slices"

	"statemig/internal/notify/expr"
	"statemig/internal/rowdata"
	"statemig/internal/savepoint"
	"statemig/internal/snapshot"
	"statemig/internal/values"
)

// lookup is a shortcut with no effect on the result. When every notification rule has a condition of
// the form key == (something of the row), no rule can apply to any other set, so a row goes straight to
// its own. Erasing a thousand users then costs a thousand seeks, not a thousand passes.
type lookup struct {
	program *Program
	// keys has, for each rule, the expression for the key, or one for each of its fields.
	keys [][]*expr.Expression
	// shapes are the shapes of those.
	shapes []*values.Shape
}

// planLookup returns nil where every set must be visited.
func (p *Program) planLookup() *lookup {
	l, names := &lookup{program: p, shapes: []*values.Shape{p.keyShape}}, []string{""}
	if p.keyShape.Kind == values.Record {
		l.shapes, names = nil, p.keyShape.FieldNames()
		for _, field := range p.keyShape.Fields {
			l.shapes = append(l.shapes, field.Shape)
		}
	}
	// Only for these are equal values equal bytes.
	if slices.ContainsFunc(l.shapes, func(s *values.Shape) bool { return s.Kind != values.Int && s.Kind != values.String }) ||
		slices.ContainsFunc(p.keyedParts, func(part *savepoint.Part) bool { return !part.Header.Key.Hashable() }) {
		return nil
	}
	for _, r := range p.onNotify {
		if r.when == nil {
			return nil
		}
		equalities := r.when.Equalities(keyVariable, func(e *expr.Expression) bool {
			return len(e.Uses(keyVariable))+len(e.Uses(stateVariable))+len(e.Uses(timersVariable)) == 0
		})
		var key []*expr.Expression
		for _, name := range names {
			if key = append(key, equalities[name]); equalities[name] == nil {
				return nil
			}
		}
		l.keys = append(l.keys, key)
	}
	return l
}

// isRegular reports whether a stored key is in the group that its hash names and, if a row, is an insert.
func isRegular(part *savepoint.Part, group int, key []byte) bool {
	const rowKindAt = 4
	if part.Header.Key.Kind == snapshot.Row && (len(key) <= rowKindAt || key[rowKindAt] != byte(rowdata.Insert)) {
		return false
	}
	hashed, ok := part.Operator.GroupOfKey(part.Header.Key, key)
	return ok && hashed == group
}

// ids returns the sets that the current row can affect. ok is false when a key cannot be worked out;
// a visit to every set then gives whatever the rules give.
func (l *lookup) ids() (ids [][]byte, ok bool) {
	p := l.program
	for _, expressions := range l.keys {
		fields := make([]any, len(expressions))
		for i, e := range expressions {
			var err error
			if fields[i], err = e.Value(l.shapes[i]); err != nil || fields[i] == nil {
				return nil, false
			}
		}
		value := fields[0]
		if p.keyShape.Kind == values.Record {
			value = p.keyShape.NewRecord(fields, nil)
		}
		codec := p.keys[p.keyedParts[0]]
		key, err := codec.Encode(nil, value, rowdata.Plain)
		if err != nil {
			return nil, false
		}
		if group, _ := p.operator.GroupOfKey(codec.Node, key); p.partOf(group) != nil {
			ids = append(ids, append(binary.BigEndian.AppendUint16(nil, uint16(group)), key...))
		}
	}
	slices.SortFunc(ids, bytes.Compare)
	return slices.CompactFunc(ids, bytes.Equal), true
}
