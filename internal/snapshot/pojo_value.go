package snapshot

import (
	"slices"

	"statemig/internal/javaio"
)

// A POJO starts with one of these flags.
const (
	pojoNull       = 1
	pojoItself     = 2 // then for each field: bool isNull, its value unless null
	pojoByName     = 4 // then utf class, the value of a subclass that is not registered
	pojoByPosition = 8 // then u8 position, the value of a registered subclass
)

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

// encodePojo finds the fields by name, and writes a missing one as null.
func encodePojo(out []byte, n *Node, value any) (_ []byte, err error) {
	if value == nil {
		return append(out, pojoNull), nil
	}
	object, ok := value.(Object)
	members := n.pojo()
	fields := members.fieldCount()
	if ok && object.Class != "" && object.Class != n.ClassName {
		switch i := slices.IndexFunc(members[fields:], func(m PojoMember) bool { return m.Name == object.Class }); {
		case i < 0 || n.Children[fields+i].Kind != Pojo:
			return nil, mismatch(n, object.Class)
		case members[fields+i].Role == RegisteredSubclass:
			return n.Children[fields+i].Encode(append(out, pojoByPosition, byte(i)), object)
		default:
			return n.Children[fields+i].Encode(javaio.AppendUTF(append(out, pojoByName), object.Class), object)
		}
	}
	if !ok || slices.ContainsFunc(object.Members, func(given Member) bool {
		return !slices.ContainsFunc(members[:fields], func(field PojoMember) bool { return field.Name == given.Name })
	}) {
		return nil, mismatch(n, value)
	}
	out = append(out, pojoItself)
	for i := 0; i < fields && err == nil; i++ {
		field := object.Get(members[i].Name)
		if out = javaio.AppendBool(out, field == nil); field != nil {
			out, err = n.Children[i].Encode(out, field)
		}
	}
	return out, err
}
