package snapshot

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"statemig/internal/javaio"
	"statemig/internal/rowdata"
)

const (
	basePackage    = "org.apache.flink.api.common.typeutils.base."
	runtimePackage = "org.apache.flink.api.java.typeutils.runtime."
	tablePackage   = "org.apache.flink.table.runtime.typeutils."
	statePackage   = "org.apache.flink.runtime.state."
	streamPackage  = "org.apache.flink.streaming."
	viewPackage    = "org.apache.flink.table.dataview."
)

// codec is everything that statemig knows about one serializer.
type codec struct {
	kind Kind
	// classes are the snapshot classes that it reads. New nodes are written with the first.
	classes []string
	version int32

	// read and write handle the snapshot's body, which follows its class and version.
	read  func(r *reader, n *Node)
	write func(out []byte, n *Node) ([]byte, error)

	// parse and print handle what follows the kind's word. Nil means that nothing does.
	parse func(s *rowdata.Scanner, n *Node)
	print func(n *Node) string
	// sameDetail compares what Equal cannot see.
	sameDetail func(a, b *Node) bool

	// size is the length of every value, or Variable. Nil means Variable.
	size func(n *Node) int
	// frame builds the walker of a value from those of its children. Nil means that only the
	// serializer itself can find the end of a value.
	frame func(n *Node, children []Walker) Walker
	// open says that a child's bytes can be replaced with others, of any length, and nothing else changed.
	open bool
	// keyed says that the first child is the key of a map or the element of a set.
	keyed bool
	// framed says that a value carries its length, so its children need not be walked.
	framed bool
	// transparent says that a value is that of the only child, or null.
	transparent bool

	decode func(n *Node, d *javaio.Decoder) any
	encode func(out []byte, n *Node, value any) ([]byte, error)
	// hash is the value's hashCode in Java.
	hash func(n *Node, d *javaio.Decoder) int32
}

var (
	codecsByClass = map[string]*codec{}
	codecsByKind  = map[Kind]*codec{}
	codecsByWord  = map[string]*codec{}
)

// The tables are registered at start-up because their functions refer back to the registry.
func init() {
	for _, c := range slices.Concat(
		leafCodecs(), timeCodecs(), numberCodecs(), arrayCodecs(), compositeCodecs(), collectionCodecs(),
		streamingCodecs(), cepCodecs(), kafkaCodecs(), scalaCodecs(), tableCodecs(), tableStateCodecs(), userClassCodecs(),
		[]*codec{enumCodec(), pojoCodec(), kryoCodec(), avroCodec()},
	) {
		codecsByKind[c.kind], codecsByWord[strings.ToLower(string(c.kind))] = c, c
		for _, class := range c.classes {
			codecsByClass[class] = c
		}
	}
}

func (n *Node) codec() *codec {
	if c, ok := codecsByKind[n.Kind]; ok {
		return c
	}
	return codecsByKind[Custom]
}

// innerSnapshot names the snapshot class that Flink nests in a serializer's own class.
func innerSnapshot(pkg, name string) string {
	return pkg + name + "Serializer$" + name + "SerializerSnapshot"
}

// UnknownError means that a snapshot's class or version has no codec. Snapshots have no length, so
// the reader cannot tell where this one ends.
type UnknownError struct{ Class string }

func (e *UnknownError) Error() string {
	return fmt.Sprintf("the serializer snapshot %s is not one that statemig can read", e.Class)
}

// MaxDepth limits how deeply serializers nest.
const MaxDepth = 200

type reader struct {
	*javaio.Decoder
	depth int
}

// Read reads one snapshot from an in-memory decoder: utf class, i32 version, body. An unknown class
// leaves an *UnknownError in d. The result is never nil.
func Read(d *javaio.Decoder) *Node { return (&reader{Decoder: d}).snapshot() }

const envelopeVersion = 2

// ReadEnvelope reads a snapshot as headers hold it, behind a version of its own.
func ReadEnvelope(d *javaio.Decoder) *Node {
	if version := d.I32(); version != envelopeVersion {
		d.Unsupportedf("a serializer snapshot's envelope has version %d, not %d", version, envelopeVersion)
	}
	return Read(d)
}

func (r *reader) snapshot() *Node {
	start := r.Offset()
	n := &Node{Kind: Custom, SnapshotClass: r.UTF(), Version: r.I32()}
	if r.depth >= MaxDepth {
		r.Unsupportedf("serializers nest deeper than the limit of %d", MaxDepth)
	}
	c, known := codecsByClass[n.SnapshotClass]
	if !known {
		r.unknown(n)
	}
	if r.Err() != nil {
		return n
	}
	n.Kind = c.kind
	r.depth++
	c.read(r, n)
	r.depth--
	if r.Err() != nil {
		return &Node{Kind: Custom, SnapshotClass: n.SnapshotClass}
	}
	n.Stored = r.Since(start)
	return n
}

func (r *reader) unknown(n *Node) {
	r.SetErr(&javaio.FormatError{Offset: r.Offset(), Class: javaio.ErrUnsupported, Cause: &UnknownError{Class: n.SnapshotClass}})
}

// requireVersion treats any other version of a known class as an unknown class.
func (r *reader) requireVersion(n *Node, version int32, known ...int32) {
	if !slices.Contains(known, version) {
		r.unknown(n)
	}
}

// NestedSerializersSnapshotDelegate: magic, i32 1, i32 count, snapshots.
const nestedMagic = 0x001457fd

func (r *reader) nested() []*Node {
	r.Expect(nestedMagic, "the mark before nested serializers")
	r.Expect(1, "the version of nested serializers")
	var children []*Node
	for n := r.Count(6); n > 0 && r.Err() == nil; n-- {
		children = append(children, r.snapshot())
	}
	return children
}

func appendNested(out []byte, children []*Node) (_ []byte, err error) {
	out = javaio.AppendI32(javaio.AppendI32(javaio.AppendI32(out, nestedMagic), 1), len(children))
	for _, child := range children {
		if out, err = child.Append(out); err != nil {
			return nil, err
		}
	}
	return out, nil
}

// Append writes the snapshot. What was read and has not changed is copied as bytes.
func (n *Node) Append(out []byte) ([]byte, error) {
	if n.Stored != nil {
		return append(out, n.Stored...), nil
	}
	c := n.codec()
	if c.write == nil {
		return nil, errCannotWrite(n)
	}
	class, version := n.SnapshotClass, n.Version
	if class == "" {
		class = c.classes[0]
	}
	if version == 0 {
		version = c.version
	}
	return c.write(javaio.AppendI32(javaio.AppendUTF(out, class), version), n)
}

// AppendEnvelope writes the snapshot as headers hold it.
func (n *Node) AppendEnvelope(out []byte) ([]byte, error) {
	return n.Append(javaio.AppendI32(out, envelopeVersion))
}

func errCannotWrite(n *Node) error {
	return fmt.Errorf("a snapshot of %s can be copied but not written anew: %w", n.Kind, errors.ErrUnsupported)
}
