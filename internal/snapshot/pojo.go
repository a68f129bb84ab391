package snapshot

import (
	"slices"
	"strings"

	"statemig/internal/javaio"
	"statemig/internal/rowdata"
)

// Pojo is the serializer of a Java class with fields that Flink can reach.
//
//	snapshot = utf class, map of fields, map of registered subclasses, map of cached subclasses
//	           a field's key is utf declaring class, utf name; every value is a snapshot
//	value    = 1                          null
//	         | 2, for each field: bool isNull, its value unless null
//	         | 4, utf class, value        a subclass that is not registered
//	         | 8, u8 position, value      a registered subclass
const Pojo Kind = "Pojo"

const (
	pojoNull       = 1
	pojoItself     = 2
	pojoByName     = 4
	pojoByPosition = 8
)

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

// NewPojo builds a POJO's serializer. Members of one role keep their order.
func NewPojo(class string, members []PojoMember) *Node {
	n := &Node{Kind: Pojo, ClassName: class}
	n.setMembers(slices.Clone(members))
	return n
}

func (n *Node) setMembers(members pojoDetail) {
	slices.SortStableFunc(members, func(a, b PojoMember) int { return int(a.Role) - int(b.Role) })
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

func pojoCodec() *codec {
	return &codec{
		kind: Pojo, classes: []string{runtimePackage + "PojoSerializerSnapshot"},
		read: readPojo, parse: parsePojo, print: printPojo, frame: framePojo, decode: decodePojo,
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
	// Flink keeps the cached ones in the order of identity hashes, which changes from run to run.
	if first := slices.IndexFunc(members, func(m PojoMember) bool { return m.Role == CachedSubclass }); first >= 0 {
		slices.SortStableFunc(members[first:], func(a, b PojoMember) int { return strings.Compare(a.Name, b.Name) })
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
	parseMembers(s, n, func() {
		for _, role := range []PojoRole{RegisteredSubclass, CachedSubclass} {
			if s.Accept(roleWords[role]) {
				members = append(members, parseSubclass(s, role))
				return
			}
		}
		field := PojoMember{Name: takeName(s, "a field's name").Text, Node: parseNode(s)}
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

// fieldCount is the position of the first subclass.
func (members pojoDetail) fieldCount() int {
	if i := slices.IndexFunc(members, func(m PojoMember) bool { return m.Role != PojoField }); i >= 0 {
		return i
	}
	return len(members)
}

// readSubclass reads what follows the flag of a subclass, and returns the position of its serializer.
func (members pojoDetail) readSubclass(d *javaio.Decoder, flag byte, fields int) (position int, ok bool) {
	switch flag {
	case pojoByPosition:
		if position = fields + int(d.U8()); position < len(members) && members[position].Role == RegisteredSubclass {
			return position, d.Err() == nil
		}
		d.Corruptf("a POJO is of registered subclass number %d, which its snapshot lacks", position-fields)
	case pojoByName:
		class := d.Bytes(int(d.U16()))
		for i := fields; i < len(members); i++ {
			if members[i].Name == string(class) {
				return i, d.Err() == nil
			}
		}
		// The heap backend takes the snapshot before it meets the subclass.
		d.SetErr(ErrOpaque)
	default:
		d.Corruptf("a POJO starts with the unknown flag %d", flag)
	}
	return 0, false
}

func framePojo(n *Node, children []Walker) Walker {
	members := n.pojo()
	fields := members.fieldCount()
	return func(c *Cursor) {
		switch flag := c.U8(); flag {
		case pojoNull:
		case pojoItself:
			for _, field := range children[:fields] {
				if !c.Bool() {
					field(c)
				}
			}
		default:
			if i, ok := members.readSubclass(&c.Decoder, flag, fields); ok {
				children[i](c)
			}
		}
	}
}

func decodePojo(n *Node, d *javaio.Decoder) any {
	members := n.pojo()
	switch flag := d.U8(); flag {
	case pojoNull:
		return nil
	case pojoItself:
		object := Object{Members: make([]Member, members.fieldCount())}
		for i := range object.Members {
			if object.Members[i] = (Member{Name: members[i].Name, Node: n.Children[i]}); !d.Bool() {
				object.Members[i].Value = n.Children[i].Decode(d)
			}
		}
		return object
	default:
		i, ok := members.readSubclass(d, flag, members.fieldCount())
		if !ok {
			return nil
		}
		value := n.Children[i].Decode(d)
		object, isObject := value.(Object)
		if !isObject {
			object.Members = []Member{{Name: "value", Node: n.Children[i], Value: value}}
		}
		object.Class = members[i].Name
		return object
	}
}
