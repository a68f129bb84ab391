package snapshot

import (
	"slices"

	"statemig/internal/javaio"
	"statemig/internal/rowdata"
)

// Kryo is the serializer of classes that Flink cannot analyse. Only Kryo can read its values.
//
//	snapshot     = utf class, map of registrations, map of default instances, map of default classes
//	registration = utf class, i32 0 | i32 1, utf serializer class | i32 2, Java stream of an instance
const Kryo Kind = "Kryo"

// KryoRole says which of a Kryo snapshot's three lists an entry is in.
type KryoRole uint8

// The roles, in stored order. A registration's position decides the number that values hold in place
// of its class name. The defaults choose a serializer for a class and its subclasses.
const (
	KryoRegistration KryoRole = iota
	KryoDefaultInstance
	KryoDefaultClass
)

// KryoRoles lists them all.
var KryoRoles = []KryoRole{KryoRegistration, KryoDefaultInstance, KryoDefaultClass}

// KryoEntry is one registration or default serializer.
type KryoEntry struct {
	Role  KryoRole
	Class string
	// Serializer is the class of the Kryo serializer, or empty when Kryo chooses one.
	Serializer string
}

// NewKryo builds a Kryo serializer. Entries of one role keep their order.
func NewKryo(class string, entries []KryoEntry) *Node {
	entries = slices.Clone(entries)
	slices.SortStableFunc(entries, func(a, b KryoEntry) int { return int(a.Role) - int(b.Role) })
	return &Node{Kind: Kryo, ClassName: class, Detail: entries}
}

// KryoEntries lists a Kryo serializer's entries of the given roles in stored order.
func (n *Node) KryoEntries(roles ...KryoRole) []KryoEntry {
	entries, _ := n.Detail.([]KryoEntry)
	return slices.DeleteFunc(slices.Clone(entries), func(e KryoEntry) bool { return !slices.Contains(roles, e.Role) })
}

func kryoCodec() *codec {
	return &codec{
		kind: Kryo, classes: []string{runtimePackage + "kryo.KryoSerializerSnapshot"},
		read: readKryo, parse: parseKryo, print: printKryo,
		sameDetail: func(a, b *Node) bool { return slices.Equal(a.KryoEntries(KryoRoles...), b.KryoEntries(KryoRoles...)) },
	}
}

// AvroArrayClass is registered last by every Kryo serializer. What stands behind it depends on whether
// flink-avro is on the class path, so its serializer is left out.
const AvroArrayClass = "org.apache.avro.generic.GenericData$Array"

func readKryo(r *reader, n *Node) {
	r.requireVersion(n, n.Version, 2)
	n.ClassName = r.UTF()
	var entries []KryoEntry
	for _, role := range KryoRoles {
		r.optionalMap(func(name string, _, value *reader) {
			entry := KryoEntry{Role: role, Class: name}
			if value != nil && (role != KryoRegistration || name != AvroArrayClass) {
				entry.Serializer = value.kryoSerializer(role)
			}
			entries = append(entries, entry)
		})
	}
	n.Detail = entries
}

func (r *reader) kryoSerializer(role KryoRole) string {
	const unspecified, byClass, byInstance = 0, 1, 2
	definition := int32(byClass)
	switch role {
	case KryoRegistration:
		r.UTF()
		definition = r.I32()
	case KryoDefaultInstance:
		definition = byInstance
	}
	switch definition {
	case unspecified:
	case byClass:
		return r.UTF()
	case byInstance:
		// The frame bounds the stream, so one that cannot be read costs only its class name.
		holder, _ := javaio.NewDecoder(r.Rest(), 0).Java().(*javaio.Object)
		if instance := holder.Object("serializer"); instance != nil && instance.Class != nil {
			return instance.Class.Name
		}
	default:
		r.Corruptf("a Kryo registration has the unknown kind %d", definition)
	}
	return ""
}

// Kryo<'class', 'registered', 'registered' USING 'serializer', DEFAULT [INSTANCE] 'class' USING 'serializer'>
func printKryo(n *Node) string {
	prefixes := [...]string{KryoDefaultInstance: "DEFAULT INSTANCE ", KryoDefaultClass: "DEFAULT "}
	parts := []string{rowdata.QuoteString(n.ClassName)}
	for _, entry := range n.KryoEntries(KryoRoles...) {
		part := prefixes[entry.Role] + rowdata.QuoteString(entry.Class)
		if entry.Serializer != "" {
			part += " USING " + rowdata.QuoteString(entry.Serializer)
		}
		parts = append(parts, part)
	}
	return angled(parts)
}

func parseKryo(s *rowdata.Scanner, n *Node) {
	var entries []KryoEntry
	parseMembers(s, n, func() {
		var entry KryoEntry
		if s.Accept("DEFAULT") {
			if entry.Role = KryoDefaultClass; s.Accept("INSTANCE") {
				entry.Role = KryoDefaultInstance
			}
		}
		if entry.Class = takeClass(s); s.Accept("USING") {
			entry.Serializer = takeClass(s)
		}
		entries = append(entries, entry)
	})
	*n = *NewKryo(n.ClassName, entries)
}
