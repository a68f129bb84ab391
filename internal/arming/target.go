package arming

import (
	"math/bits"
	"slices"
	"strings"

	"statemig/internal/finding"
	"statemig/internal/metadata"
	"statemig/internal/reconfigure"
	"statemig/internal/savepoint"
	"statemig/internal/schema"
	"statemig/internal/snapshot"
)

// The backends, as --target-backend names them.
const (
	heapBackend    = "hashmap"
	rocksDBBackend = "rocksdb"
	forStBackend   = "forst"
)

// Union state is large from either of these totals over all subtasks.
const (
	largeUnionElements = 10_000
	largeUnionBytes    = 10 << 20
)

// restore is what is known of the Flink that wrote the savepoint and the one that will restore it.
type restore struct {
	source, target reconfigure.Releases
	backend        string
}

// checkTarget adds what depends on the Flink that will restore the savepoint. It runs once every
// state has its verdict.
func checkTarget(plan *Plan, expected *schema.Schema, options Options) {
	r := restore{target: reconfigure.WritersOf(expected.MetadataVersion), backend: options.Target.Backend}
	if release := options.Target.Release(); release != (reconfigure.Release{}) {
		r.target = reconfigure.Releases{Oldest: release, Newest: release}
	}
	var ofSavepoint []finding.Finding
	if file := plan.Catalog.Metadata; file != nil {
		if r.source = reconfigure.WritersOf(file.Version); r.target.Predates(r.source.Oldest) {
			ofSavepoint = append(ofSavepoint, finding.TargetTooOld.At("", "_metadata has version %d, which needs Flink %s, and the target is %s", file.Version, r.source.Oldest, r.target))
		}
	}
	plan.Findings = append(plan.Findings, ofSavepoint...)
	for _, op := range plan.Operators {
		if op.Removed() {
			continue
		}
		ofOperator, ofKeyedState := checkParallelism(op), r.checkBackend(plan.Catalog, op)
		op.Findings = slices.Concat(op.Findings, ofOperator, ofKeyedState)
		for _, s := range op.States {
			if s.Remove {
				continue
			}
			s.Note(slices.Concat(errorsOf(ofSavepoint), errorsOf(ofOperator), r.checkState(op.Operator, s))...)
			if s.State.Kind.Keyed() {
				s.Note(errorsOf(ofKeyedState)...)
			}
		}
	}
}

func errorsOf(findings []finding.Finding) []finding.Finding {
	return slices.DeleteFunc(slices.Clone(findings), func(f finding.Finding) bool { return f.Severity != finding.Error })
}

func (r restore) checkState(op *savepoint.Operator, s *StatePlan) (findings []finding.Finding) {
	for _, variant := range s.State.All() {
		for _, tree := range []*snapshot.Node{variant.Key, variant.Namespace, variant.Type} {
			findings = slices.Concat(findings, reconfigure.Restorable(tree, r.target), r.checkKryo(tree))
		}
		if variant.Readable() {
			findings = slices.Concat(findings, unknownParts(variant.Key), unknownParts(variant.Type))
		}
	}
	if s.State.Async && s.By == ByFlink {
		findings = append(findings, finding.UnsupportedState.At("", "Flink does not migrate state of the asynchronous API").
			WithHint("keep the serializer as it is, or use a new state name"))
	}
	if s.State.Kind == savepoint.UnionList {
		if elements, size := unionSize(op, s.State.Name); elements >= largeUnionElements || size >= largeUnionBytes {
			findings = append(findings, finding.LargeUnionState.At("", "every subtask will receive all %d elements, %d bytes", elements, size))
		}
	}
	return findings
}

func (r restore) checkKryo(tree *snapshot.Node) (findings []finding.Finding) {
	crosses := r.source.Predates(reconfigure.Flink2) && r.target.Since(reconfigure.Flink2)
	tree.Visit(func(path []string, n *snapshot.Node) {
		switch at := strings.Join(path, "."); {
		case n.Kind != snapshot.Kryo:
		case crosses:
			findings = append(findings, finding.KryoVersion.At(at, "%s was written by the Kryo of Flink 1, and the target is %s", n.ClassName, r.target))
		default:
			findings = append(findings, finding.KryoUnverified.At(at, "%s is stored with Kryo, so a change to its fields cannot be seen", n.ClassName))
		}
	})
	return findings
}

// unknownParts warns of the custom serializers in a state that is otherwise known: its key, or a POJO's field.
func unknownParts(tree *snapshot.Node) (findings []finding.Finding) {
	tree.Visit(func(path []string, n *snapshot.Node) {
		if n.Kind == snapshot.Custom {
			findings = append(findings, finding.UnknownSerializer.At(strings.Join(path, "."), "the serializer %s is not known, so its values are copied as bytes", n.ClassName).AsWarning())
		}
	})
	return findings
}

// unionSize counts a state's elements, and its bytes up to the next state's.
func unionSize(op *savepoint.Operator, name string) (elements int, size int64) {
	for _, part := range op.Parts {
		if part.Keyed() {
			continue
		}
		states := part.Subtask.ManagedOperator.States
		i := slices.IndexFunc(states, func(s metadata.OperatorState) bool { return s.Name == name && s.Mode == metadata.Union })
		if i < 0 || len(states[i].Offsets) == 0 {
			continue
		}
		start, end := states[i].Offsets[0], part.Size
		for _, other := range states {
			if len(other.Offsets) > 0 && other.Offsets[0] > start {
				end = min(end, other.Offsets[0])
			}
		}
		elements, size = elements+len(states[i].Offsets), size+max(0, end-start)
	}
	return elements, size
}

func checkParallelism(op *OperatorPlan) (findings []finding.Finding) {
	stored, entry := op.Operator, op.Entry
	if entry == nil || stored.MaxParallelism == 0 {
		return nil
	}
	if entry.MaxParallelism != 0 && entry.MaxParallelism != stored.MaxParallelism {
		changed := finding.MaxParallelismChanged.At("", "operator %s was stored with a maximum parallelism of %d, and the new job's is %d", stored.Label(), stored.MaxParallelism, entry.MaxParallelism)
		// A savepoint of the new job cannot tell a setting from Flink's default, which gives way at a restore.
		if entry.Line == 0 && entry.MaxParallelism == defaultMaxParallelism(entry.Parallelism) {
			changed = changed.WithHint("that is Flink's default, and harmless unless the job sets it").AsWarning()
		}
		findings = append(findings, changed)
	}
	// Flink skips the check for a chain of operators that has no state at all.
	if entry.Parallelism > stored.MaxParallelism && (stored.HasState() || stored.Stored == nil) {
		findings = append(findings, finding.ParallelismTooHigh.At("", "operator %s was stored with a maximum parallelism of %d, and the new job runs %d subtasks", stored.Label(), stored.MaxParallelism, entry.Parallelism))
	}
	return findings
}

// defaultMaxParallelism is the power of two at or above one and a half times the parallelism.
func defaultMaxParallelism(parallelism int) int {
	const lowest, highest = 128, 1 << 15
	return 1 << bits.Len(uint(min(max(parallelism+parallelism/2, lowest), highest)-1))
}

// checkBackend compares the target backend with the format that the operator's keyed state will have.
func (r restore) checkBackend(catalog *savepoint.Catalog, op *OperatorPlan) []finding.Finding {
	i := slices.IndexFunc(op.Operator.Parts, (*savepoint.Part).Keyed)
	if r.backend == "" || i < 0 {
		return nil
	}
	part, label := op.Operator.Parts[i], op.Operator.Label()
	wrong := func(format string) finding.Finding {
		return finding.WrongBackend.At("", "the keyed state of operator %s is in %s, which the %s backend cannot restore", label, format, r.backend)
	}
	// statemig writes a database that it changes in the canonical format.
	rewritten := catalog.Container == savepoint.Pebble ||
		slices.ContainsFunc(op.States, func(s *StatePlan) bool { return s.State.Kind.Keyed() && (s.Rewrites != nil || s.Remove) })
	async := slices.ContainsFunc(op.States, func(s *StatePlan) bool { return s.State.Async })
	var f finding.Finding
	switch {
	case async && r.backend != forStBackend:
		f = wrong("ForSt's format for the asynchronous API").WithHint("restore it on the forst backend")
	case part.Format == savepoint.Heap && r.backend != heapBackend:
		f = wrong("the heap backend's format")
	case part.Format == savepoint.RocksDB && !rewritten:
		if r.backend == heapBackend {
			f = wrong("RocksDB's own files")
		}
	case part.Format == savepoint.Heap || part.Format == savepoint.Changelog:
	case r.backend == heapBackend && !rewritten && part.Subtask.ManagedKeyed.Code != metadata.CanonicalKeyGroups:
		f = wrong("the format of an old RocksDB backend").WithHint("restore it on RocksDB and take a new savepoint")
	case r.backend == forStBackend:
		f = finding.WrongBackend.At("", "the keyed state of operator %s is canonical, which ForSt restores only with its timers on the heap", label).
			WithHint("set state.backend.forst.timer-service.factory to HEAP for the restore").AsWarning()
	}
	if f.Code == "" {
		return nil
	}
	return []finding.Finding{f}
}

// targetMigratesTTL reports whether the target adds or strips TTL stamps by itself at a restore.
func targetMigratesTTL(target reconfigure.Target) bool {
	since := reconfigure.Release{Major: 2, Minor: 2}
	switch target.Backend {
	case rocksDBBackend:
		since.Minor = 1
	case forStBackend:
		return false
	}
	return !target.Release().Before(since)
}
