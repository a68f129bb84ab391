package sqlplan

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"statemig/internal/finding"
	"statemig/internal/metadata"
	"statemig/internal/savepoint"
	"statemig/internal/schema"
)

// Options are the user's choices for an upgrade.
type Options struct {
	// DropFields are the stored fields that may go: a path, a table's column, or an aggregate's alias.
	DropFields []string
	// RenameFields maps an old column to the new one that takes over its values.
	RenameFields map[string]string
	// Defaults has a SQL literal for added fields, by path.
	Defaults map[string]string
	// Deep says that every row may be rewritten. Time to live then follows the new plan too.
	Deep bool
	// Widen is the concern of the rules for rows, and changes nothing here.
	Widen bool
	// ConfirmSwap says that the old job wrote the savepoint, where its types cannot show that.
	ConfirmSwap bool
	// RemoveEmpty removes the operators that have no place in the new plan and hold no data.
	RemoveEmpty bool
}

// upgrade is one run of Derive.
type upgrade struct {
	*pairing
	before  placement
	after   *Plan
	options Options
	// guessed says that the old plan was not given, and the new one stands in for it.
	guessed bool
	// otherEvidence says that the savepoint does not fit the new plan, so it cannot have been migrated.
	otherEvidence bool
	// changes is set once something must be written.
	changes bool
	result  *schema.Schema
}

// Derive returns the schema that takes the savepoint from the old plan to the new one. before may be nil.
// Whatever forbids the upgrade is a finding in the schema, not an error.
func Derive(before, after *Plan, catalog *savepoint.Catalog, options Options) (*schema.Schema, error) {
	if after == nil || catalog == nil {
		return nil, errors.New("a schema can be derived only from a new plan and a savepoint")
	}
	u := &upgrade{after: after, options: options, guessed: before == nil, result: &schema.Schema{Source: after.Name, Derived: true}}
	migrated := lay(after, catalog)
	if u.before = migrated; before != nil {
		u.before = lay(before, catalog)
	}
	// A catalog that the old plan implies is the old plan's.
	u.otherEvidence = catalog.Metadata == nil || !migrated.fits()
	if !u.before.fits() {
		if u.otherEvidence {
			u.before.refuse(u.result, u.guessed)
			return u.result, nil
		}
		u.before = migrated
		u.result.Findings = append(u.result.Findings,
			finding.AlreadyMigrated.At("", "the savepoint does not fit %s, and fits %s as it is", before.Name, after.Name))
	}
	renames := options.RenameFields
	if u.before.plan == after {
		renames = nil
	}
	u.pairing = pair(u.before.plan, after, newLineage(renames, options.Defaults))
	u.run()
	return u.result, nil
}

func (u *upgrade) run() {
	var stateless []schema.Operator
	for _, op := range u.before.catalog.Operators {
		owner, owned := u.before.owners[op]
		entry := schema.Operator{Operator: op.ID.String()}
		if owned {
			entry.Operator = owner.String()
		}
		successor, continues := u.successorOf(owner)
		if continues && metadata.IDFromUID(successor.String()) != op.ID {
			entry.Rename = successor.String()
			entry.NewName = strings.Replace(op.Name, fmt.Sprintf("[%d]", owner.node.id), fmt.Sprintf("[%d]", successor.node.id), 1)
		}
		switch {
		case op.Stored != nil && !op.HasState():
			entry.Remove = owned && !continues
			stateless = append(stateless, entry)
			continue
		case continues:
			u.carryOver(op, &entry, owner, successor)
		default:
			u.leaveBehind(op, &entry, owner)
		}
		u.changes = u.changes || entry.Remove || entry.Rename != ""
		u.result.Operators = append(u.result.Operators, entry)
	}
	// Flink passes over operators without state, so they alone are no reason to write.
	for _, entry := range stateless {
		if !u.changes {
			entry = schema.Operator{Operator: entry.Operator}
		}
		u.result.Operators = append(u.result.Operators, entry)
	}
	u.checkNodesWithoutState()
}

func (u *upgrade) successorOf(owner uid) (uid, bool) {
	next := u.newOf[owner.node]
	if next == nil || next.kind == nodeTypes["sink"] && owner.isMain() && !next.materializes() {
		return uid{}, false
	}
	return owner.on(next), true
}

// carryOver compares an operator that has state with the one that it becomes.
func (u *upgrade) carryOver(op *savepoint.Operator, entry *schema.Operator, owner, successor uid) {
	before, after := owner.node, successor.node
	var states []schema.State
	switch {
	case before.table != nil && (before.isSource() || !owner.isMain()):
		entry.Findings = connectorChanges(before, after)
		if slices.ContainsFunc(op.States, holdsKnownRows) && !sameColumns(before.columns, after.columns) {
			entry.Findings = append(entry.Findings, finding.UnsupportedNode.At("", "the connector of %s keeps rows in its own state, and its columns change", before).
				WithHint("migrate that state with a schema file"))
		}
	case before.layout == nil || after.layout == nil || !owner.isMain():
		entry.Findings = append(u.opaqueChanges(before, after), u.feedChanges(before, after)...)
	default:
		entry.Findings = slices.Concat(u.settingChanges(before.layout, after.layout), u.keyChanges(before.layout, after.layout), u.feedChanges(before, after))
		if !finding.AnyError(entry.Findings) {
			states = u.knownStates(op, entry.Operator, before, after)
		}
	}
	if entry.Rename != "" && !u.otherEvidence && !u.options.ConfirmSwap {
		entry.Findings = append(entry.Findings, finding.SwapUnverified.
			At("", "%s becomes %s, and the savepoint fits the new plan's ids as well as the old one's", owner, successor).WithHint(confirmHint))
	}
	if finding.AnyError(entry.Findings) && !holdsData(op) {
		if u.options.RemoveEmpty {
			*entry = schema.Operator{Operator: entry.Operator, Remove: true}
			return
		}
		for i, f := range entry.Findings {
			entry.Findings[i] = f.WithHint("its state is empty: pass --remove-empty to start it afresh")
		}
	}
	for _, state := range op.States[len(states):] {
		states = append(states, unchanged(entry.Operator, state))
	}
	u.result.States = append(u.result.States, states...)
}

func holdsKnownRows(state *savepoint.State) bool { return state.Readable() && holdsRows(state) }

// leaveBehind deals with state that no operator of the new plan takes over.
func (u *upgrade) leaveBehind(op *savepoint.Operator, entry *schema.Operator, owner uid) {
	var f finding.Finding
	switch {
	case !holdsData(op) && u.options.RemoveEmpty:
		entry.Remove = true
		return
	case !holdsData(op):
		f = finding.OrphanedState.At("", "no operator of the new plan owns this state, which is empty").AsWarning().
			WithHint("pass --remove-empty, or Flink restores the savepoint only with allowNonRestoredState")
		if _, taken := u.after.uids()[op.ID]; taken {
			entry.Remove, f = true, f.WithHint("it is removed, since another operator now has its id")
		}
	case owner.node == nil && (op.UID != "" || !u.connectorsMove()):
		f = finding.OrphanedState.At("", "no node is known to own this %s; it may be a connector's that sets its own uid", describeState(op)).
			AsWarning().WithHint("it is left as it is, and Flink refuses the restore if the new job has no such operator")
	case owner.node == nil:
		f = finding.OrphanedState.At("", "node ids shift, and no node is known to own this %s", describeState(op)).
			WithHint("if it is a connector's, give the connector a fixed uid; else remove it with a schema file")
	case u.rivals[owner.node] != nil:
		f = finding.AmbiguousPairing.At("", "%s of the old plan and others like it could be any of these in the new one: %s", owner.node, listNodes(u.rivals[owner.node]))
	default:
		f = finding.OrphanedState.At("", "no operator of the new plan takes over the %s of %s", describeState(op), owner.node).
			WithHint("to discard it, first migrate with a schema file that lists under operators: {operator: %s, remove: true}", owner)
	}
	entry.Findings = append(entry.Findings, f)
}

// connectorsMove reports whether a source or sink goes or changes its id.
func (u *upgrade) connectorsMove() bool {
	return slices.ContainsFunc(u.before.plan.nodes, func(n *node) bool {
		return n.table != nil && (u.newOf[n] == nil || u.newOf[n].id != n.id)
	})
}

// checkNodesWithoutState covers unknown nodes that no stored operator was found for, and new nodes.
func (u *upgrade) checkNodesWithoutState() {
	checked := map[*node]bool{}
	for op, owner := range u.before.owners {
		checked[owner.node] = checked[owner.node] || op.Stored == nil || op.HasState()
	}
	for _, n := range u.after.nodes {
		previous := u.oldOf[n]
		resumes := slices.ContainsFunc(u.facts[n].sources, func(source *node) bool { return u.oldOf[source] != nil })
		switch {
		case previous != nil && previous.kind == &unknownType && !checked[previous]:
			u.result.Findings = append(u.result.Findings, u.opaqueChanges(previous, n)...)
		case n.isSource() && previous == nil && u.oldTable[n] != nil:
			u.result.Findings = append(u.result.Findings, finding.ConnectorChanged.
				At("", "%s of the new plan is one more scan of its table, and does not go on from the savepoint's position", n))
		case resumes && (previous == nil && n.kind.role == keeping || n.typeName == "sink" && n.materializes() && (previous == nil || !previous.materializes())):
			u.result.Findings = append(u.result.Findings,
				finding.MissingHistory.At("", "%s of the new plan starts without state, while its sources go on from the savepoint", n))
		}
	}
}
