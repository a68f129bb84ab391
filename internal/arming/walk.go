package arming

import (
	"cmp"
	"slices"

	"statemig/internal/finding"
	"statemig/internal/reconfigure"
	"statemig/internal/savepoint"
	"statemig/internal/schema"
	"statemig/internal/snapshot"
)

// walk is one pass over a stored serializer and the new one.
type walk struct {
	options     Options
	entry       *schema.State
	reach       reach
	naming      naming
	ignoreRules bool

	findings []finding.Finding
	changes  []Change
	armed    bool
	// changed says that statemig must write the state, and flink what is then left for Flink to do.
	changed      bool
	flink        reconfigure.Verdict
	rewrite      Rewrite
	reconfigured *snapshot.Node
	names        [][]string
	// moved says that some value changes its place or is replaced.
	moved bool
	// crossed is a field that a rename fills although the stored row has one of that name.
	crossed string
}

func (r *resolver) newWalk(entry *schema.State, reach reach) *walk {
	return &walk{options: r.options, entry: entry, reach: reach}
}

func (w *walk) note(findings ...finding.Finding) { w.findings = append(w.findings, findings...) }

// place is where the walk stands.
type place struct {
	// here and below are armed, or the codes that reject a changed row at this node and under it.
	here, below finding.Code
	// inKey marks bytes that Flink compares, and atEnd a value that ends its entry.
	inKey, atEnd bool
}

// outcome is what the walk found for one node.
type outcome struct {
	// node is the snapshot to write: the stored one itself when statemig changes nothing.
	node *snapshot.Node
	// rewrite is nil when the bytes stay as they are.
	rewrite snapshot.Walker
	// final is the serializer that Flink ends up with.
	final *snapshot.Node
	flink reconfigure.Verdict
	// lossy says that two values may become equal.
	lossy bool
}

func (w *walk) state(state *savepoint.State, target *snapshot.Node) {
	next := &savepoint.State{Kind: state.Kind, Type: target}
	item := w.node(state.Item(), next.Item(), place{here: w.reach.item, below: w.reach.below, atEnd: state.Kind != savepoint.List && state.Kind != savepoint.Broadcast})
	whole, key := item, outcome{}
	switch {
	case state.Kind.IsMap():
		key = w.node(state.MapKey(), next.MapKey(), place{here: w.reach.mapKey, below: w.reach.mapKey, inKey: true, atEnd: state.Kind.Keyed()})
		whole.node, whole.final = state.Type.WithChildren(key.node, item.node), target.WithChildren(key.final, item.final)
	case state.Kind.IsList():
		whole.node, whole.final = state.Type.WithChildren(item.node), target.WithChildren(item.final)
	}
	w.flink, w.reconfigured = max(item.flink, key.flink), whole.final
	ttl := w.judgeTTL(state)
	if state.Kind == savepoint.Map && w.flink == reconfigure.ByFlink && key.flink != reconfigure.AsIs {
		w.note(finding.MapKeyChanged.At("", "Flink would have to migrate this map state, which it does only if the key's serializer is unchanged").
			WithHint("keep the key as it is in this upgrade"))
	}
	if w.names = knownNames(target); w.naming.source == nowhere || len(w.naming.rows) > 0 && w.naming.source == supplied && !w.allRowsNamed(state.Type) {
		w.names = nil
	} else if w.names == nil && whole.node == state.Type {
		w.names = knownNames(state.Type)
	}
	w.rewrite.State, w.changed = state, whole.node != state.Type || ttl != state.TTL
	if w.changed && !finding.AnyError(w.findings) {
		w.compile(state, whole.node, ttl, key, item)
	}
}

func (w *walk) allRowsNamed(tree *snapshot.Node) bool {
	return !slices.ContainsFunc(tree.Rows(), func(row *snapshot.Node) bool { return !w.naming.of(row).Named() })
}

// judgeTTL returns whether the written state has a TTL.
func (w *walk) judgeTTL(state *savepoint.State) bool {
	asked := w.entry.TTL
	wanted := asked == schema.TTLOn || asked == schema.TTLAdd
	if asked == schema.TTLUnchanged || wanted == state.TTL {
		return state.TTL
	}
	w.changes = append(w.changes, Change{Change: map[bool]string{true: "ttl-added", false: "ttl-stripped"}[wanted]})
	switch {
	case !state.Kind.Keyed() || state.Kind == savepoint.Timer:
		w.note(finding.TTLChanged.At("", "a %s state cannot have a TTL", state.Kind).WithHint("leave out ttl:"))
	case asked == schema.TTLAdd || asked == schema.TTLStrip:
		return wanted
	case targetMigratesTTL(w.options.Target):
		w.flink = max(w.flink, reconfigure.ByFlink)
	case wanted:
		w.note(finding.TTLChanged.At("", "the state is stored without a TTL, and the new job's has one"))
	default:
		w.note(finding.TTLChanged.At("", "the state is stored with a TTL, and the new job's has none"))
	}
	return state.TTL
}

// compile turns the outcomes into the state's rewrite, or rejects what could not be carried out.
func (w *walk) compile(state *savepoint.State, whole *snapshot.Node, ttl bool, key, item outcome) {
	rewrite := &w.rewrite
	rewrite.MapKey, rewrite.LossyKey, rewrite.Item = key.rewrite, key.lossy && key.rewrite != nil, item.rewrite
	if item.rewrite == nil && ttl != state.TTL {
		if rewrite.Item = snapshot.SkipRest; state.Kind == savepoint.List {
			rewrite.Item = w.skipper(state.Item())
		}
	}
	switch {
	case rewrite.Item == nil:
	case ttl && state.TTL:
		rewrite.Item = snapshot.KeepTTL(rewrite.Item)
	case ttl:
		rewrite.Item, rewrite.Stamps = snapshot.AddTTL(rewrite.Item, w.options.Now), true
	case state.TTL:
		rewrite.Item = snapshot.StripTTL(rewrite.Item)
	}
	switch {
	case state.Kind == savepoint.Map && rewrite.MapKey != nil:
		w.skipper(state.Key)
		w.skipper(state.Namespace)
	case state.Kind == savepoint.Broadcast && rewrite.ChangesEntries():
		w.skipper(state.Type)
	}
	if rewrite.LossyKey {
		w.note(finding.MapKeyCollision.At("", "two stored map keys may become equal").WithHint("`statemig migrate --dry-run` settles it").AsWarning())
	}
	var err error
	if rewrite.State, err = state.WithType(whole, ttl); err != nil {
		w.note(finding.UnsupportedState.At("", "%v", err).WithHint("leave that field or state as it is"))
	}
}

// skipper rejects the state if a value that lies in the way cannot be stepped over.
func (w *walk) skipper(node *snapshot.Node) snapshot.Walker {
	if !node.Walkable() {
		w.note(finding.UnknownSerializer.At("", "the bytes to rewrite lie beside a value of %s, whose end only its own serializer can find", node))
	}
	return node.Skipper()
}

func isBinary(node *snapshot.Node) bool {
	return node.Kind == snapshot.Row || node.Kind == snapshot.ArrayData || node.Kind == snapshot.MapData
}

func (w *walk) node(old, next *snapshot.Node, at place) outcome {
	switch {
	case old.Kind == next.Kind && isBinary(old):
		return w.binary(old, next, at)
	case old.Open() && old.SameOuter(next) && old.Contains(isBinary):
		return w.composite(old, next, at)
	}
	// Rows that no routine can reach may not change, but their names must still be checked.
	if oldRows, newRows := old.Rows(), next.Rows(); old.SameOuter(next) && len(oldRows) == len(newRows) {
		closed := place{here: cmp.Or(at.below, finding.NotArmed), inKey: at.inKey}
		for i, row := range oldRows {
			first := len(w.findings)
			w.binary(row, newRows[i], closed)
			for j := first; j < len(w.findings); j++ {
				if w.findings[j].Severity == finding.Error {
					w.findings[j].Hint = "a row inside " + string(old.Kind) + " cannot be rewritten: keep it as it is"
				}
			}
		}
	}
	result := reconfigure.Resolve(old, next, "", w.options.Target)
	w.note(result.Findings...)
	w.changes = append(w.changes, result.Changes...)
	return outcome{node: old, final: cmp.Or(result.Reconfigured, next), flink: result.Verdict}
}

func (w *walk) composite(old, next *snapshot.Node, at place) (result outcome) {
	count := len(old.Children)
	nodes, finals, rewrites := make([]*snapshot.Node, count), make([]*snapshot.Node, count), make([]snapshot.Walker, count)
	rewritten, lossyKeys := false, false
	endsEntry := func(i int) bool { return at.atEnd && old.Kind == snapshot.Tuple && i == count-1 }
	for i, child := range old.Children {
		isKey := i == 0 && old.Keyed()
		o := w.node(child, next.Children[i], place{here: at.below, below: at.below, inKey: at.inKey || isKey, atEnd: endsEntry(i)})
		nodes[i], finals[i], rewrites[i] = o.node, o.final, o.rewrite
		result.flink, result.lossy = max(result.flink, o.flink), result.lossy || o.lossy
		rewritten, lossyKeys = rewritten || o.rewrite != nil, lossyKeys || isKey && o.lossy
	}
	result.node, result.final = old.WithChildren(nodes...), next.WithChildren(finals...)
	if !rewritten {
		return result
	}
	for i, child := range old.Children {
		switch {
		case rewrites[i] != nil:
		case endsEntry(i) && !child.Walkable():
			rewrites[i] = snapshot.SkipRest
		default:
			rewrites[i] = w.skipper(child)
		}
	}
	if lossyKeys {
		w.note(finding.MapKeyCollision.At("", "two keys of a stored %s may become equal", old.Kind).WithHint("`statemig migrate --dry-run` settles it").AsWarning())
	}
	result.rewrite = old.RewriteChildren(rewrites, lossyKeys)
	return result
}
