package values

import (
	"slices"

	"statemig/internal/rowdata"
	"statemig/internal/snapshot"
)

// plainKinds has the serializers whose kind of value needs no look at their children.
var plainKinds = func() map[snapshot.Kind]Kind {
	kinds := map[snapshot.Kind]Kind{}
	for kind, serializers := range map[Kind][]snapshot.Kind{
		Void:    {snapshot.VoidNamespace, "Void", "Null", "NullValue", "Unit", "GlobalWindow", "TableGlobalWindow"},
		Bool:    {snapshot.Boolean, "BooleanValue"},
		Int:     {"Byte", "Short", snapshot.Integer, snapshot.Long, "ByteValue", "ShortValue", "IntValue", "LongValue", "CountWindow", "SortedLong"},
		Float:   {"Float", "FloatValue"},
		Double:  {"Double", "DoubleValue"},
		Decimal: {"BigInteger", "BigDecimal"},
		Bytes:   {"ByteArray", "Bitmap", "Variant", "Serializable", "RawValueData", "BinaryRowData"},
		String: {
			snapshot.String, "StringData", "StringValue", "Char", "CharValue", snapshot.Enum, snapshot.ScalaEnum,
			"Date", "SqlDate", "SqlTime", "SqlTimestamp", "Instant", "LocalDate", "LocalTime", "LocalDateTime",
		},
	} {
		for _, serializer := range serializers {
			kinds[serializer] = kind
		}
	}
	return kinds
}()

var boxedKinds = []snapshot.Kind{snapshot.Boolean, "Byte", "Char", "Short", snapshot.Integer, snapshot.Long, "Float", "Double"}

var arrayElements = map[snapshot.Kind]snapshot.Kind{
	"BooleanArray": snapshot.Boolean, "CharArray": "Char", "ShortArray": "Short", "IntArray": snapshot.Integer,
	"LongArray": snapshot.Long, "FloatArray": "Float", "DoubleArray": "Double", "StringArray": snapshot.String,
}

// Of describes the values of a serializer.
func Of(n *snapshot.Node) *Shape {
	if n = n.Unwrapped(); n.Type != nil {
		return OfType(n.Type)
	}
	s := &Shape{Kind: plainKinds[n.Kind], Name: n.String()}
	switch n.Kind {
	case snapshot.List, snapshot.ArrayList, "LinkedList", "ObjectArray", "Set", "Traversable":
		s.Kind, s.Element = List, Of(n.Children[0])
	case snapshot.Map, "SortedMap", "NullAwareMap":
		s.Kind, s.Key, s.Element = Map, Of(n.Children[0]), Of(n.Children[1])
	case snapshot.Tuple, "Tuple0", snapshot.CaseClass, snapshot.ScalaTuple2, "MultisetNode", "MultisetRowInfo", "MultisetInfo", "JavaRow":
		if s.Kind = Record; n.Kind == "JavaRow" {
			s.build = buildRow
		}
		for i, child := range n.Children {
			s.Fields = append(s.Fields, Field{fieldName("", i), Of(child)})
		}
	case snapshot.Pojo:
		var members []snapshot.Member
		for _, field := range n.PojoMembers(snapshot.PojoField) {
			members = append(members, snapshot.Member{Name: field.Name, Node: field.Node})
		}
		s.describeObject(members)
		for i, member := range members {
			s.Fields[i].Shape.maybePrimitive = slices.Contains(boxedKinds, member.Node.Kind)
		}
	case "TimeWindow", "TableTimeWindow":
		s.describeObject([]snapshot.Member{{Name: "start", Node: snapshot.New(snapshot.Long)}, {Name: "end", Node: snapshot.New(snapshot.Long)}})
	default:
		if element, isArray := arrayElements[n.Kind]; isArray {
			s.Kind, s.Element = List, Of(snapshot.New(element))
		} else if s.Kind == Opaque && n.Walkable() {
			s.Kind = Dynamic
		}
	}
	return s
}

func (s *Shape) describeObject(members []snapshot.Member) {
	s.Kind = Record
	for _, member := range members {
		s.Fields = append(s.Fields, Field{member.Name, Of(member.Node)})
	}
	s.build = func(fields []any, like any) any {
		object, _ := like.(snapshot.Object)
		if object.Class == "" {
			object.Members = members
		}
		object.Members = slices.Clone(object.Members)
		for i, member := range object.Members {
			if field := s.FieldIndex(member.Name); field >= 0 {
				object.Members[i].Value = fields[field]
			}
		}
		return object
	}
}

// The shapes of what lies inside a Dynamic value and has no serializer of its own.
var (
	anyShape = &Shape{Kind: Dynamic, Name: "any type"}
	anyList  = ListOf(anyShape)
	anyMap   = MapOf(anyShape, anyShape)
	textMap  = MapOf(&Shape{Kind: String, Name: "String"}, anyShape)
)

// OfMember describes a member of an object that is a value of s.
func (s *Shape) OfMember(member snapshot.Member) *Shape {
	if member.Node == nil {
		return anyShape
	}
	shape, known := s.members.Load(member.Node)
	if !known {
		shape, _ = s.members.LoadOrStore(member.Node, Of(member.Node))
	}
	return shape.(*Shape)
}

// Refine looks at a value whose shape does not say what it is. It returns a list's or a map's shape, or
// a value that is a leaf or a snapshot.Object. Other shapes and their values come back as they are.
func (s *Shape) Refine(value any) (*Shape, any) {
	if s.Kind != Dynamic && s.Kind != Opaque {
		return s, value
	}
	switch v := value.(type) {
	case []any:
		return anyList, v
	case rowdata.RowValue:
		return anyList, v.Fields
	case rowdata.MapValue:
		if slices.ContainsFunc(v.Keys, func(key any) bool { _, isText := key.(string); return !isText }) {
			return anyMap, v
		}
		return textMap, v
	case snapshot.TTLValue:
		return s, snapshot.Object{Members: []snapshot.Member{{Name: "ttl_timestamp", Value: v.Millis}, {Name: "value", Value: v.Value}}}
	}
	return s, value
}
