package reconfigure

import (
	"cmp"
	"fmt"
	"strings"

	"statemig/internal/finding"
	"statemig/internal/snapshot"
)

// Release is a line of Flink. The zero value is an unknown one.
type Release struct{ Major, Minor int }

// Release reads Target.Flink.
func (t Target) Release() (release Release) {
	if _, err := fmt.Sscanf(t.Flink, "%d.%d", &release.Major, &release.Minor); err != nil {
		return Release{}
	}
	return release
}

func (r Release) String() string { return fmt.Sprintf("%d.%d", r.Major, r.Minor) }

// Before reports whether r is older than other.
func (r Release) Before(other Release) bool {
	return cmp.Or(r.Major-other.Major, r.Minor-other.Minor) < 0
}

// Releases is the range that a Flink is known to lie in. The zero value holds them all.
type Releases struct {
	// Newest is zero where there is no bound.
	Oldest, Newest Release
}

// Predates reports whether all of them are older than release.
func (r Releases) Predates(release Release) bool {
	return r.Newest != Release{} && r.Newest.Before(release)
}

// Since reports whether none of them is older than release.
func (r Releases) Since(release Release) bool { return !r.Oldest.Before(release) }

func (r Releases) String() string {
	switch r.Newest {
	case r.Oldest:
		return "Flink " + r.Oldest.String()
	case Release{}:
		return "Flink " + r.Oldest.String() + " or later"
	}
	return fmt.Sprintf("Flink %s to %s", r.Oldest, r.Newest)
}

// Flink2 is the release that changed Kryo and dropped the deprecated APIs.
var Flink2 = Release{2, 0}

// afterKnownReleases stands for formats that no release up to 2.3 reads.
var afterKnownReleases = Release{2, 4}

// WritersOf gives the releases that write a version of _metadata. The oldest is the first to read it.
func WritersOf(metadataVersion int32) Releases {
	return map[int32]Releases{
		3: {Release{1, 11}, Release{1, 15}},
		4: {Release{1, 16}, Release{1, 20}},
		5: {Flink2, Flink2},
		6: {Oldest: Release{2, 1}},
		7: {Oldest: afterKnownReleases},
	}[metadataVersion]
}

// introduced has the serializers that came after Flink 1.20.
var introduced = map[snapshot.Kind]Release{
	"Set": Flink2, "Variant": {2, 1}, "Bitmap": {2, 3},
	"MultisetNode": {2, 2}, "MultisetRowInfo": {2, 2}, "MultisetInfo": {2, 2}, "RowDataKey": {2, 2},
}

// retired has the starts of the snapshot classes that Flink 2 no longer has under that name.
var retired = []string{
	"org.apache.flink.streaming.api.functions.sink.TwoPhaseCommitSinkFunction$",
	"org.apache.flink.cep.nfa.sharedbuffer.SharedBufferNode$",
}

// Restorable says which snapshots of a stored tree the target cannot read, whatever the new job does.
func Restorable(stored *snapshot.Node, target Releases) (findings []finding.Finding) {
	stored.Visit(func(path []string, n *snapshot.Node) {
		at := strings.Join(path, ".")
		if since, late := introduced[n.Kind]; late && target.Predates(since) {
			findings = append(findings, finding.TargetTooOld.At(at, "%s came with Flink %s, and the target is %s", n.Kind, since, target))
		}
		if n.Kind == snapshot.Row && n.Version >= snapshot.NamedRowVersion && target.Predates(afterKnownReleases) && at == "" {
			findings = append(findings, finding.TargetTooOld.At(at, "the row's snapshot has version %d, with field names, which %s cannot read", n.Version, target))
		}
		for _, class := range retired {
			if strings.HasPrefix(n.SnapshotClass, class) && target.Since(Flink2) {
				findings = append(findings, finding.SerializerRetired.At(at, "%s has no class %s", target, n.SnapshotClass))
			}
		}
	})
	return findings
}
