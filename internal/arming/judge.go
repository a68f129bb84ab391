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

// judge gives a stored state its verdict. A state that subtasks stored differently takes the worst of them.
func (r *resolver) judge(s *StatePlan, pair pairing) {
	entry := pair.entry
	s.addFindings(entry.Findings...)
	if entry.Remove {
		s.Verdict, s.By, s.Remove, s.Changes = Migrate, ByStatemig, true, []Change{{Change: "state-removed"}}
		s.Note(slices.Clone(s.Findings)...)
		return
	}
	reach, shared := r.arm(s.State, entry)
	s.addFindings(shared...)
	renamed := r.judgeRename(s, pair)

	worst, written, rewrites := reconfigure.AsIs, renamed, map[*savepoint.State]*Rewrite{}
	for _, variant := range s.State.All() {
		w := r.judgeVariant(variant, entry, reach)
		if variant == s.State {
			s.Armed, s.Changes, s.names = w.armed, append(s.Changes, w.changes...), w.names
		}
		if w.flink == reconfigure.Reconfigure && s.Reconfigured == nil {
			s.Reconfigured = w.reconfigured
		}
		s.addFindings(w.findings...)
		worst, written = max(worst, w.flink), written || w.changed
		if renamed && w.rewrite.State != nil {
			w.rewrite.State = w.rewrite.State.Renamed(entry.Name)
		}
		rewrites[variant] = &w.rewrite
	}
	switch {
	case written:
		s.Verdict, s.By, s.Rewrites = Migrate, ByStatemig, rewrites
	case worst == reconfigure.ByFlink:
		s.Verdict, s.By = Migrate, ByFlink
	case worst == reconfigure.Reconfigure:
		s.Verdict = Reconfigure
	default:
		s.Verdict = AsIs
	}
	if worst == reconfigure.Rejected && !finding.AnyError(s.Findings) {
		s.addFindings(finding.SerializerChanged.At("", "the new serializer cannot read the stored state"))
	}
	s.Note(slices.Clone(s.Findings)...)
}

func (r *resolver) judgeRename(s *StatePlan, pair pairing) bool {
	if !pair.isMoving {
		return false
	}
	s.Changes = append(s.Changes, Change{Change: "state-renamed", From: s.State.Name, To: pair.entry.Name})
	switch {
	case pair.outcome == moveTaken:
		s.addFindings(finding.NameTaken.At("", "the operator already has a state named %q", pair.entry.Name))
	case pair.outcome == moveCycle && !r.options.ConfirmSwap:
		s.addFindings(finding.SwapUnverified.At("", "states %q and %q trade names, and both are stored either way", s.State.Name, pair.entry.Name))
	}
	return true
}

func (r *resolver) judgeVariant(state *savepoint.State, entry *schema.State, reach reach) *walk {
	target := cmp.Or(entry.Type, state.Type)
	w := r.newWalk(entry, reach)
	switch {
	case entry.Kind != "" && entry.Kind != state.Kind:
		w.note(finding.KindChanged.At("", "the state is stored as %s, and the new job's is %s", state.Kind, entry.Kind))
	case !fitsKind(target, state.Kind):
		w.note(finding.SerializerChanged.At("", "the state is stored as a %s of %s, and the new type is %s", state.Kind, state.Type, target).
			WithHint("write the whole serializer, as `statemig inspect` prints it"))
	case !state.Readable() || target.Kind == snapshot.Custom:
		w.unreadable(state, target)
	default:
		w = r.walkState(state, target, entry, reach)
	}
	w.sameKeyPart(finding.KeyChanged, "key", state.Key, entry.Key)
	w.sameKeyPart(finding.NamespaceChanged, "namespace", state.Namespace, entry.Namespace)
	return w
}

func (w *walk) unreadable(state *savepoint.State, target *snapshot.Node) {
	w.rewrite.State = state
	changesTTL := w.entry.TTL == schema.TTLAdd || w.entry.TTL == schema.TTLStrip
	switch {
	case state.Readable():
		w.note(finding.SerializerChanged.At("", "the state is stored as %s, and the new serializer is %s", state.Type, target))
	case changesTTL || reconfigure.Resolve(state.Type, target, "", w.options.Target).Verdict != reconfigure.AsIs:
		w.note(finding.UnknownSerializer.At("", "the state has the serializer %s, which statemig cannot read, so it cannot change", state.Type.ClassName))
	}
}

// sameKeyPart allows what Flink allows of a key or a namespace: reconfiguring, but no migration.
func (w *walk) sameKeyPart(code finding.Code, what string, stored, expected *snapshot.Node) {
	// No job is keyed by the void namespace: it stands for a key that a baseline leaves out.
	if expected == nil || code == finding.KeyChanged && stored != nil && stored.Kind == snapshot.VoidNamespace {
		return
	}
	if stored == nil {
		w.note(finding.KindChanged.At("", "the state is not keyed, and the new job's has a %s", what))
		return
	}
	if verdict := reconfigure.Resolve(stored, expected, "", w.options.Target).Verdict; verdict > reconfigure.Reconfigure {
		w.note(code.At("", "the %s is stored as %s, and the new job's is %s", what, stored, expected))
	} else {
		w.flink = max(w.flink, verdict)
	}
}

// walkState settles the stored rows' names, walks the trees, and guards against making a change twice.
func (r *resolver) walkState(state *savepoint.State, target *snapshot.Node, entry *schema.State, reach reach) *walk {
	names := nameRows(state.Type, target, entry, r.options.Applied)
	attempt := func(withRules bool) *walk {
		w := r.newWalk(entry, reach)
		w.naming, w.ignoreRules = names, !withRules
		w.note(names.findings...)
		if len(names.findings) == 0 {
			w.state(state, target)
		}
		return w
	}
	if entry.Derived {
		return attempt(true)
	}
	w := attempt(!r.options.Applied && names.source != alreadyNew)
	switch {
	case finding.AnyError(w.findings) && names.source == stored && sameRows(state.Type, target):
		// The rules do not fit because they have been carried out.
		return attempt(false)
	case finding.AnyError(w.findings) || r.options.ConfirmSwap:
	case w.moved && names.ambiguous:
		w.note(finding.SwapUnverified.At("", "the stored types fit both previous and type, and neither the snapshot nor a journal has the field names"))
	case w.crossed != "" && names.source == stored:
		w.note(finding.SwapUnverified.At(w.crossed, "field %s is renamed from another field, and the stored row has both", w.crossed))
	}
	return w
}
