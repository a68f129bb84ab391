package snapshot

import (
	"math"
	"slices"
	"strconv"

	"statemig/internal/javaio"
	"statemig/internal/rowdata"
)

// The kinds of enumeration. A value is the i32 ID of a constant.
//
//	Enum      = utf class, list<utf name>            the ID is the position
//	ScalaEnum = utf class, list<utf name, i32 ID>
const (
	Enum      Kind = "Enum"
	ScalaEnum Kind = "ScalaEnum"
)

// Constant is one constant of an enumeration.
type Constant struct {
	Name string
	ID   int
}

// Constants lists those of an Enum or a ScalaEnum in stored order.
func (n *Node) Constants() []Constant {
	constants, _ := n.Detail.([]Constant)
	return constants
}

// NewEnum builds the serializer of a Java enum with its constants in this order.
func NewEnum(class string, names []string) *Node {
	constants := make([]Constant, len(names))
	for i, name := range names {
		constants[i] = Constant{name, i}
	}
	return &Node{Kind: Enum, ClassName: class, Detail: constants}
}

func enumCodec() *codec { return enumeration(Enum, baseSnapshot(Enum)) }
func scalaEnumCodec() *codec {
	return enumeration(ScalaEnum, scalaClasses("ScalaEnumSerializerSnapshot")...)
}

func enumeration(kind Kind, classes ...string) *codec {
	return &codec{
		kind: kind, classes: classes, read: readEnum, parse: parseEnum, print: printEnum,
		sameDetail: func(a, b *Node) bool { return slices.Equal(a.Constants(), b.Constants()) },
		size:       func(*Node) int { return 4 },
		frame: func(n *Node, _ []Walker) Walker {
			return func(c *Cursor) { readConstant(n, &c.Decoder) }
		},
		decode: func(n *Node, d *javaio.Decoder) any { return readConstant(n, d) },
		encode: encoder(func(out []byte, n *Node, name string) ([]byte, error) {
			for _, constant := range n.Constants() {
				if constant.Name == name {
					return javaio.AppendI32(out, constant.ID), nil
				}
			}
			return nil, mismatch(n, name)
		}),
	}
}

func readConstant(n *Node, d *javaio.Decoder) string {
	id, constants := int(d.I32()), n.Constants()
	if id >= 0 && id < len(constants) && constants[id].ID == id {
		return constants[id].Name
	}
	for _, constant := range constants {
		if constant.ID == id {
			return constant.Name
		}
	}
	d.Corruptf("%s has no constant number %d", n.ClassName, id)
	return ""
}

func readEnum(r *reader, n *Node) {
	r.requireVersion(n, n.Version, 3)
	n.ClassName = r.UTF()
	var constants []Constant
	for count := r.Count(2); count > 0 && r.Err() == nil; count-- {
		constant := Constant{r.UTF(), len(constants)}
		if n.Kind == ScalaEnum {
			constant.ID = int(r.I32())
		}
		constants = append(constants, constant)
	}
	n.Detail = constants
}

// Enum<'class', A, B>. A constant of a ScalaEnum whose ID is not its position is written B = 7.
func printEnum(n *Node) string {
	parts := []string{rowdata.QuoteString(n.ClassName)}
	for i, constant := range n.Constants() {
		part := rowdata.QuoteName(constant.Name)
		if constant.ID != i {
			part += " = " + strconv.Itoa(constant.ID)
		}
		parts = append(parts, part)
	}
	return angled(parts)
}

func parseEnum(s *rowdata.Scanner, n *Node) {
	var constants []Constant
	taken := map[string]bool{}
	parseMembers(s, n, func() {
		constant := Constant{takeName(s, "a constant's name", taken), len(constants)}
		if n.Kind == ScalaEnum && s.Accept("=") {
			if s.Accept("-") {
				constant.ID = -s.Int("the constant's number", 0, -math.MinInt32)
			} else {
				constant.ID = s.Int("the constant's number", 0, math.MaxInt32)
			}
		}
		constants = append(constants, constant)
	})
	n.Detail = constants
}
