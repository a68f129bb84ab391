package sqlplan

import (
	"errors"
	"slices"

	"statemig/internal/metadata"
	"statemig/internal/savepoint"
	"statemig/internal/snapshot"
)

// Catalog returns the operators and states that a job on this plan would have, for a check without a
// savepoint. It leaves out what only a savepoint shows: timers, views and the inside of connectors' state.
func Catalog(plan *Plan) (*savepoint.Catalog, error) {
	if plan == nil {
		return nil, errors.New("there is no plan to take the states from")
	}
	catalog := &savepoint.Catalog{Location: plan.Name, Movable: true}
	for _, n := range plan.nodes {
		if !n.keepsState() {
			continue
		}
		uid := n.mainUID().String()
		op := &savepoint.Operator{ID: metadata.IDFromUID(uid), UID: uid}
		if n.isSource() {
			splits := snapshot.New(snapshot.List, snapshot.New("ByteArray"))
			op.States = []*savepoint.State{{Name: sourceState, Kind: savepoint.OperatorList, Type: splits}}
		} else if n.layout != nil {
			op.States = n.layout.impliedStates()
		}
		if catalog.Operator(op.ID) == nil {
			catalog.Operators = append(catalog.Operators, op)
		}
	}
	return catalog, nil
}

func (n *node) keepsState() bool {
	return n.kind.role == keeping || n.isSource() || n.materializes() ||
		slices.Contains([]string{"async-calc", "async-correlate"}, n.typeName) || !n.spec.get("asyncOptions").missing ||
		n.typeName == "window-table-function" && n.spec.get("windowing", "window", "type").textOr("") == "SessionWindow"
}

func (l *layout) impliedStates() (states []*savepoint.State) {
	for _, spec := range l.states {
		if spec.shape != nil {
			states = append(states, &savepoint.State{
				Name: spec.name, Kind: spec.kind, TTL: spec.ttl == ttlOn,
				Key: snapshot.NewRow(rowOf(l.keys[0].columns)), Namespace: snapshot.New(snapshot.VoidNamespace),
				Type: spec.shape(snapshot.NewRow(rowOf(named(spec.row)))),
			})
		}
	}
	return states
}
