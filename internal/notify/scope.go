package notify

import (
	"statemig/internal/notify/expr"
	"statemig/internal/rowdata"
	"statemig/internal/savepoint"
	"statemig/internal/values"
)

// The variables of expressions.
const (
	rowVariable    = "row"
	keyVariable    = "key"
	stateVariable  = "state"
	timersVariable = "timers"
	nowVariable    = "now"
)

// scope is what the call in progress can see.
type scope struct {
	now int64
	row any
	// set is nil in the broadcast phase.
	set *set
	// copies has, for each broadcast slot, the copy that is read.
	copies []*broadcastCopy
	// fault is the first stored value that would not decode. It is kept apart from an expression's own
	// errors, which CEL's || and && may swallow.
	fault error
}

func (c *scope) fail(part *savepoint.Part, state string, group int, cause error) {
	if cause != nil && c.fault == nil {
		c.fault = &savepoint.EntryError{Part: part, State: state, Group: group, Cause: cause}
	}
}

// stateRecord is the variable state. It decodes only the states that an expression reaches.
type stateRecord struct{ program *Program }

func (r stateRecord) Has(field int) bool {
	s, c := r.program.visible[field], &r.program.scope
	if s.broadcast {
		return true
	} else if s.ttlMillis > 0 && s.read {
		return c.set.value(s) != nil
	}
	return len(c.set.states[s.number].records) > 0
}

func (r stateRecord) Field(field int) any {
	s, c := r.program.visible[field], &r.program.scope
	if s.broadcast {
		return c.copies[s.number].table
	}
	return c.set.value(s)
}

func (p *Program) variables() []expr.Variable {
	state := &values.Shape{Kind: values.Record, Name: stateVariable}
	for _, s := range p.visible {
		state.Fields = append(state.Fields, values.Field{Name: s.alias, Shape: s.shape})
	}
	c := &p.scope
	return []expr.Variable{
		{Name: rowVariable, Shape: p.rowShape, Value: func() any { return c.row }},
		{Name: keyVariable, Shape: p.keyShape, Value: func() any { return c.set.decodedKey() }},
		{Name: stateVariable, Shape: state, Value: func() any { return stateRecord{p} }},
		{Name: timersVariable, Shape: values.ListOf(timerShape), Value: func() any { return p.timers.list(c.set) }},
		{Name: nowVariable, Shape: instantShape, Value: func() any { return rowdata.TimestampValue{Millis: c.now} }},
	}
}
