package snapshot

import (
	"slices"
	"strings"

	"statemig/internal/rowdata"
)

// Pojo is the serializer of a Java class with fields that Flink can reach.
//
//	snapshot = utf class, map of fields, map of registered subclasses, map of cached subclasses
//	           a field's key is utf declaring class, utf name; every value is a snapshot
const Pojo Kind = "Pojo"

// PojoRole says what a nested serializer of a POJO is for.
type PojoRole uint8

// The roles, in stored order. A cached subclass is one that was met at run time and is not registered.
const (
	PojoField PojoRole = iota
	RegisteredSubclass
	CachedSubclass
)

var roleWords = [...]string{RegisteredSubclass: "REGISTERED", CachedSubclass: "CACHED"}

// PojoMember is a field or a subclass.
type PojoMember struct {
	Role PojoRole
	// Name is the field's or the subclass's.
	Name string
	// DeclaredIn is the superclass that an inherited field comes from.
	DeclaredIn string
	Node       *Node
}

// pojoDetail has one member for each of the node's Children. It leaves their Node nil, so that the
// children can be replaced.
type pojoDetail []PojoMember

// NewPojo builds a POJO's serializer. Fields and registered subclasses keep their order.
func NewPojo(class string, members []PojoMember) *Node {
	n := &Node{Kind: Pojo, ClassName: class}
	n.setMembers(slices.Clone(members))
	return n
}

func (n *Node) setMembers(members pojoDetail) {
	slices.SortStableFunc(members, func(a, b PojoMember) int {
		// Flink keeps the cached ones in the order of identity hashes, which changes from run to run.
		if a.Role == CachedSubclass && b.Role == CachedSubclass {
			return strings.Compare(a.Name, b.Name)
		}
		return int(a.Role) - int(b.Role)
	})
	for i := range members {
		n.Children, members[i].Node = append(n.Children, members[i].Node), nil
		if members[i].DeclaredIn == n.ClassName {
			members[i].DeclaredIn = ""
		}
	}
	n.Detail = members
}

func (n *Node) pojo() pojoDetail {
	members, _ := n.Detail.(pojoDetail)
	return members
}

// PojoMembers lists a POJO's members of the given roles in stored order.
func (n *Node) PojoMembers(roles ...PojoRole) []PojoMember {
	var members []PojoMember
	for i, member := range n.pojo() {
		if member.Node = n.Children[i]; slices.Contains(roles, member.Role) {
			members = append(members, member)
		}
	}
	return members
}

// WithSubclassesOf adds the cached subclasses that only the other tree has. Each subtask caches those
// that it has met, so the snapshots of one state differ in them.
func (n *Node) WithSubclassesOf(other *Node) *Node {
	if n.Kind != Pojo || other.Kind != Pojo || n.ClassName != other.ClassName {
		if !n.SameOuter(other) {
			return n
		}
		children := slices.Clone(n.Children)
		for i, child := range children {
			children[i] = child.WithSubclassesOf(other.Children[i])
		}
		return n.WithChildren(children...)
	}
	members := n.PojoMembers(PojoField, RegisteredSubclass, CachedSubclass)
	for _, theirs := range other.PojoMembers(PojoField, RegisteredSubclass, CachedSubclass) {
		if i := slices.IndexFunc(members, func(m PojoMember) bool { return m.Role == theirs.Role && m.Name == theirs.Name }); i >= 0 {
			members[i].Node = members[i].Node.WithSubclassesOf(theirs.Node)
		} else if theirs.Role == CachedSubclass {
			members = append(members, theirs)
		}
	}
	return NewPojo(n.ClassName, members)
}

func pojoCodec() *codec {
	return &codec{
		kind: Pojo, classes: []string{runtimePackage + "PojoSerializerSnapshot"},
		read: readPojo, parse: parsePojo, print: printPojo, frame: framePojo, decode: decodePojo, encode: encodePojo,
		sameDetail: func(a, b *Node) bool { return slices.Equal(a.pojo(), b.pojo()) },
	}
}

func readPojo(r *reader, n *Node) {
	r.requireVersion(n, n.Version, 2)
	n.ClassName = r.UTF()
	var members pojoDetail
	for _, role := range []PojoRole{PojoField, RegisteredSubclass, CachedSubclass} {
		r.optionalMap(func(name string, key, value *reader) {
			member := PojoMember{Role: role, Name: name, Node: value.framedSnapshot()}
			if role == PojoField && key != nil {
				member.DeclaredIn = key.UTF()
			}
			members = append(members, member)
		})
	}
	n.setMembers(members)
}

// Pojo<'class', name Type, inherited Type FROM 'superclass', REGISTERED Pojo<…>, CACHED Pojo<…>>.
// A subclass is named after the keyword only if its serializer does not name it.
func printPojo(n *Node) string {
	parts := []string{rowdata.QuoteString(n.ClassName)}
	for i, member := range n.pojo() {
		words := []string{roleWords[member.Role]}
		switch {
		case member.Role != PojoField:
			if member.Name != n.Children[i].ClassName || member.Name == "" {
				words = append(words, rowdata.QuoteString(member.Name))
			}
		case slices.Contains(roleWords[1:], strings.ToUpper(member.Name)):
			words[0] = "`" + member.Name + "`"
		default:
			words[0] = rowdata.QuoteName(member.Name)
		}
		if words = append(words, n.Children[i].String()); member.DeclaredIn != "" {
			words = append(words, "FROM", rowdata.QuoteString(member.DeclaredIn))
		}
		parts = append(parts, strings.Join(words, " "))
	}
	return angled(parts)
}

func parsePojo(s *rowdata.Scanner, n *Node) {
	var members pojoDetail
	taken := map[string]bool{}
	parseMembers(s, n, func() {
		for _, role := range []PojoRole{RegisteredSubclass, CachedSubclass} {
			if s.Accept(roleWords[role]) {
				members = append(members, parseSubclass(s, role))
				return
			}
		}
		field := PojoMember{Name: takeName(s, "a field's name", taken), Node: parseNode(s)}
		if s.Accept("FROM") {
			field.DeclaredIn = takeClass(s)
		}
		members = append(members, field)
	})
	n.setMembers(members)
}

func parseSubclass(s *rowdata.Scanner, role PojoRole) PojoMember {
	start := s.Peek()
	if start.Kind == rowdata.StringToken {
		return PojoMember{Role: role, Name: takeClass(s), Node: parseNode(s)}
	}
	node := parseNode(s)
	if node.ClassName == "" {
		s.Failf(start, "expected a subclass after %s; a field of that name needs backticks", roleWords[role])
	}
	return PojoMember{Role: role, Name: node.ClassName, Node: node}
}
