// Package reconfigure gives Flink's own answer to whether a new serializer can restore what an old one
// wrote: TypeSerializerSnapshot.resolveSchemaCompatibility, without the job's classes. It is stricter
// only where Flink would accept a change and then misread the bytes.
package reconfigure

import (
	"fmt"
	"slices"
	"strings"

	"statemig/internal/finding"
	"statemig/internal/snapshot"
)

// Verdict is the answer. A greater one is worse, and a tree takes the worst of its parts.
type Verdict int

// The verdicts.
const (
	AsIs Verdict = iota
	// Reconfigure means that Flink adapts the new serializer to the stored bytes.
	Reconfigure
	// ByFlink means that Flink rewrites every value during the restore.
	ByFlink
	Rejected
)

func (v Verdict) String() string {
	return [...]string{"as-is", "reconfigure", "migrate", "rejected"}[v]
}

// Target is what will restore the state. An empty member is not known.
type Target struct {
	// Flink is "major.minor".
	Flink   string
	Backend string
}

// Change is one difference between the trees: added, removed, renamed, changed or reconfigured. For
// reconfigured, From is the new job's own order and To is the one that Flink will use instead.
type Change struct{ Change, Path, From, To string }

// Result is the answer and its reasons.
type Result struct {
	Verdict Verdict
	// Reconfigured is the serializer that Flink will use. It is set for the verdict Reconfigure only.
	Reconfigured *snapshot.Node
	Changes      []Change
	Findings     []finding.Finding
}

// Resolve compares the stored serializer with the new job's. Findings are placed below path. Flink
// 1.20 and 2.3 answer alike, so the target decides nothing here: see Restorable.
func Resolve(old, new *snapshot.Node, path string, _ Target) Result {
	r := resolver{inherits: map[[2]string]bool{}}
	resolved := r.resolve(old, new, path)
	if r.Verdict == Reconfigure {
		r.Reconfigured = resolved
	}
	return r.Result
}

type resolver struct {
	Result
	// inherits holds the pairs of a class and a superclass that the new POJOs have shown so far.
	inherits map[[2]string]bool
}

// aside resolves two parts that Flink does not compare, without counting the result.
func (r *resolver) aside(old, new *snapshot.Node, path string) Result {
	other := resolver{inherits: r.inherits}
	other.resolve(old, new, path)
	return other.Result
}

func (r *resolver) atLeast(verdict Verdict) { r.Verdict = max(r.Verdict, verdict) }

func (r *resolver) report(f finding.Finding) {
	if f.Severity == finding.Error {
		r.atLeast(Rejected)
	}
	if !slices.Contains(r.Findings, f) {
		r.Findings = append(r.Findings, f)
	}
}

// change passes over a repeat: a POJO's subclasses each hold its fields again.
func (r *resolver) change(verdict Verdict, c Change) {
	if r.atLeast(verdict); !slices.Contains(r.Changes, c) {
		r.Changes = append(r.Changes, c)
	}
}

// resolve returns new with whatever below it was reconfigured.
func (r *resolver) resolve(old, new *snapshot.Node, path string) *snapshot.Node {
	switch {
	case old.Equal(new) && !movedScalaClass(old, new):
	case old.Kind == snapshot.Custom || new.Kind == snapshot.Custom:
		r.custom(old, new, path)
	case !readsLayoutOf(new, old):
		r.incompatible(old, new, path)
	case new.Kind == snapshot.Pojo:
		return r.pojo(old, new, path)
	case new.Kind == snapshot.Kryo:
		return r.kryo(old, new, path)
	case new.Kind == snapshot.Enum:
		return r.enum(old, new, path)
	case new.Kind == snapshot.ScalaEnum:
		r.scalaEnum(old, new, path)
	case new.Kind == snapshot.Avro:
		r.avro(old, new, path)
	case old.Type != nil || len(old.Children) != len(new.Children):
		r.incompatible(old, new, path)
	default:
		return r.composite(old, new, path)
	}
	return new
}

// sameLayout lists, for a new serializer, the old ones that wrote the same bytes and that Flink accepts.
// Flink's default check accepts any composite with as many children, whatever it wrote.
var sameLayout = map[snapshot.Kind][]snapshot.Kind{
	snapshot.List:        {snapshot.ArrayList},
	snapshot.ArrayList:   {snapshot.List},
	snapshot.Tuple:       {snapshot.Tuple, snapshot.CaseClass, snapshot.ScalaTuple2},
	snapshot.Either:      {snapshot.ScalaEither},
	snapshot.ScalaEither: {snapshot.Either},
	snapshot.Avro:        {snapshot.Avro},
}

func readsLayoutOf(new, old *snapshot.Node) bool {
	return slices.Contains(sameLayout[new.Kind], old.Kind) ||
		old.Kind == new.Kind && old.ClassName == new.ClassName && old.Number == new.Number && !movedScalaClass(old, new)
}

// movedScalaClass reports whether one snapshot is the DataStream API's and the other the Table API's
// copy. Those that hold a class accept only their own.
func movedScalaClass(old, new *snapshot.Node) bool {
	return old.Kind == new.Kind && old.ClassName != "" && old.Kind != snapshot.Custom &&
		old.SnapshotClass != "" && new.SnapshotClass != "" && old.SnapshotClass != new.SnapshotClass
}

func (r *resolver) incompatible(old, new *snapshot.Node, path string) {
	from, to := outline(old), outline(new)
	r.change(Rejected, Change{"changed", path, from, to})
	code := finding.SerializerChanged
	if old.Kind == new.Kind && old.Type != nil {
		code = finding.TypeChanged
	}
	r.report(code.At(path, "%s cannot read what %s wrote", to, from))
}

func (r *resolver) custom(old, new *snapshot.Node, path string) {
	if old.Kind != new.Kind || old.ClassName != new.ClassName {
		r.change(Rejected, Change{"changed", path, outline(old), outline(new)})
		r.report(finding.UnknownSerializer.At(path, "only their own classes can tell whether %s reads what %s wrote", outline(new), outline(old)))
		return
	}
	r.change(Rejected, Change{"changed", path, old.String(), new.String()})
	r.report(finding.UnknownSerializer.At(path, "a snapshot that holds %s changed, and only that class can tell whether the change is safe", old.ClassName))
}

func (r *resolver) composite(old, new *snapshot.Node, path string) *snapshot.Node {
	oldChildren := old.Children
	switch {
	case old.Legacy != new.Legacy:
		r.change(ByFlink, Change{"changed", path, outline(old), outline(new)})
	case new.Kind == snapshot.SortedMap:
		// Flink compares only the comparators, and would use the new children on the old bytes.
		if r.aside(snapshot.New(snapshot.Map, oldChildren...), snapshot.New(snapshot.Map, new.Children...), path).Verdict != AsIs {
			r.incompatible(old, new, path)
		}
		return new
	case new.Kind == snapshot.TTLAware && (oldChildren[0].Kind == snapshot.TTL) != (new.Children[0].Kind == snapshot.TTL):
		r.change(ByFlink, Change{"changed", path, outline(old), outline(new)})
		r.resolve(withoutTTL(oldChildren[0]), withoutTTL(new.Children[0]), path)
		return new
	}
	children := make([]*snapshot.Node, len(oldChildren))
	for i := range children {
		children[i] = r.resolve(oldChildren[i], new.Children[i], path)
	}
	return new.WithChildren(children...)
}

func withoutTTL(n *snapshot.Node) *snapshot.Node {
	if n.Kind == snapshot.TTL {
		return n.Children[1]
	}
	return n
}

// outline prints a tree for a message, without the members of POJOs, enums, Kryo and Avro.
func outline(n *snapshot.Node) string {
	switch n.Kind {
	case snapshot.Pojo, snapshot.Kryo, snapshot.Enum, snapshot.ScalaEnum, snapshot.Avro, snapshot.Custom:
		return fmt.Sprintf("%s<'%s'>", n.Kind, n.ClassName)
	}
	text := n.String()
	for _, child := range n.Children {
		text = strings.Replace(text, child.String(), outline(child), 1)
	}
	return text
}

// fieldPath extends a path as schema.JoinPath does. The names of Java and Avro fields need no quotes.
func fieldPath(parent, name string) string {
	if parent == "" {
		return name
	}
	return parent + "." + name
}
