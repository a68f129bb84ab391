package arming

import (
	"cmp"

	"statemig/internal/finding"
	"statemig/internal/savepoint"
	"statemig/internal/schema"
	"statemig/internal/snapshot"
)

// armed is the reach of a position where rows may change.
const armed finding.Code = ""

// reach says where in a state's serializer a row may change. Each position is armed, or has the code
// with which a changed row there is rejected.
type reach struct {
	// item is the value, list element or map value itself, and below is anything inside it.
	item, below, mapKey finding.Code
	deep                bool
}

// arm decides a state's reach. It follows from the state's kind, never from its serializer's shape: a
// value state that holds a List is migrated as one value, so no routine would visit the elements.
func (r *resolver) arm(state *savepoint.State, entry *schema.State) (reach, []finding.Finding) {
	deep := r.options.Deep
	if entry.Deep != nil {
		deep = *entry.Deep
	}
	if deep {
		return reach{deep: true}, nil
	}
	if !state.Kind.Keyed() {
		return reach{item: finding.OperatorState, below: finding.OperatorState, mapKey: finding.OperatorState}, r.shareDescriptor(state, entry)
	}
	keyed := reach{item: armed, below: finding.NotArmed, mapKey: finding.MapKeyChanged}
	descriptorArmed, built := r.descriptors[entry.Descriptor]
	switch {
	case entry.Prebuilt:
		keyed.item = finding.NotArmed
	case !r.options.Evolve:
		keyed.item = finding.EvolutionDisabled
	case built && !descriptorArmed:
		keyed.item = finding.NotArmed
	}
	if entry.Descriptor != "" && !built {
		r.descriptors[entry.Descriptor] = keyed.item == armed && holdsRow(state, entry)
	}
	return keyed, nil
}

// shareDescriptor registers operator state with its descriptor, which keeps the serializer that it
// first built.
func (r *resolver) shareDescriptor(state *savepoint.State, entry *schema.State) []finding.Finding {
	descriptorArmed, built := r.descriptors[entry.Descriptor]
	if entry.Descriptor != "" && !built {
		r.descriptors[entry.Descriptor] = false
	}
	if !descriptorArmed || !holdsRow(state, entry) {
		return nil
	}
	return []finding.Finding{finding.ArmedOperatorState.At("", "descriptor %q was armed by keyed state before this %s state used it", entry.Descriptor, state.Kind)}
}

// holdsRow reports whether the new job's value, list element or map value is itself a row.
func holdsRow(state *savepoint.State, entry *schema.State) bool {
	whole := cmp.Or(entry.Type, state.Type)
	if !fitsKind(whole, state.Kind) {
		return false
	}
	return (&savepoint.State{Kind: state.Kind, Type: whole}).Item().Kind == snapshot.Row
}

// fitsKind reports whether a state of that kind can have the serializer.
func fitsKind(whole *snapshot.Node, kind savepoint.Kind) bool {
	switch {
	case whole.Kind == snapshot.Custom:
		return true
	case kind.IsList():
		return whole.Kind == snapshot.List || whole.Kind == "ArrayList"
	case kind.IsMap():
		return whole.Kind == snapshot.Map
	}
	return true
}
