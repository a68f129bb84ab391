package rowdata

import (
	"fmt"
	"strings"

	"statemig/internal/javaio"
)

const logicalPackage = "org.apache.flink.table.types.logical."

// LogicalTypeClass is the Java class that every SQL type extends.
const LogicalTypeClass = logicalPackage + "LogicalType"

// javaType is how Flink's class for a kind is serialized. Fields are in stream order.
type javaType struct {
	class, root string
	fields      []javaio.FieldDesc
}

var (
	lengthField    = []javaio.FieldDesc{javaio.IntField("length")}
	timestampField = []javaio.FieldDesc{javaio.IntField("precision"), javaio.ObjectField("kind", timestampKindClass)}
	elementField   = []javaio.FieldDesc{javaio.ObjectField("elementType", LogicalTypeClass)}
)

const (
	timestampKindClass = logicalPackage + "TimestampKind"
	yearMonthClass     = logicalPackage + "YearMonthIntervalType$YearMonthResolution"
	dayTimeClass       = logicalPackage + "DayTimeIntervalType$DayTimeResolution"
	variantSUID        = -7525210688776332292
)

var javaTypes = map[Kind]javaType{
	Boolean:      {"BooleanType", "BOOLEAN", nil},
	TinyInt:      {"TinyIntType", "TINYINT", nil},
	SmallInt:     {"SmallIntType", "SMALLINT", nil},
	Int:          {"IntType", "INTEGER", nil},
	BigInt:       {"BigIntType", "BIGINT", nil},
	Float:        {"FloatType", "FLOAT", nil},
	Double:       {"DoubleType", "DOUBLE", nil},
	Date:         {"DateType", "DATE", nil},
	Variant:      {"VariantType", "VARIANT", nil},
	Bitmap:       {"BitmapType", "BITMAP", nil},
	Null:         {"NullType", "NULL", nil},
	Char:         {"CharType", "CHAR", lengthField},
	VarChar:      {"VarCharType", "VARCHAR", lengthField},
	Binary:       {"BinaryType", "BINARY", lengthField},
	VarBinary:    {"VarBinaryType", "VARBINARY", lengthField},
	Decimal:      {"DecimalType", "DECIMAL", []javaio.FieldDesc{javaio.IntField("precision"), javaio.IntField("scale")}},
	Time:         {"TimeType", "TIME_WITHOUT_TIME_ZONE", []javaio.FieldDesc{javaio.IntField("precision")}},
	Timestamp:    {"TimestampType", "TIMESTAMP_WITHOUT_TIME_ZONE", timestampField},
	TimestampLTZ: {"LocalZonedTimestampType", "TIMESTAMP_WITH_LOCAL_TIME_ZONE", timestampField},
	TimestampTZ:  {"ZonedTimestampType", "TIMESTAMP_WITH_TIME_ZONE", timestampField},
	YearMonthInterval: {"YearMonthIntervalType", "INTERVAL_YEAR_MONTH", []javaio.FieldDesc{
		javaio.IntField("yearPrecision"), javaio.ObjectField("resolution", yearMonthClass)}},
	DayTimeInterval: {"DayTimeIntervalType", "INTERVAL_DAY_TIME", []javaio.FieldDesc{
		javaio.IntField("dayPrecision"), javaio.IntField("fractionalPrecision"), javaio.ObjectField("resolution", dayTimeClass)}},
	Array:    {"ArrayType", "ARRAY", elementField},
	Multiset: {"MultisetType", "MULTISET", elementField},
	Map: {"MapType", "MAP", []javaio.FieldDesc{
		javaio.ObjectField("keyType", LogicalTypeClass), javaio.ObjectField("valueType", LogicalTypeClass)}},
	Row:        {"RowType", "ROW", []javaio.FieldDesc{javaio.ObjectField("fields", "java.util.List")}},
	Structured: {"StructuredType", "STRUCTURED_TYPE", nil},
	Distinct:   {"DistinctType", "DISTINCT_TYPE", nil},
	Raw:        {"RawType", "RAW", nil},
}

var (
	logicalTypeDesc = javaio.NewClass(LogicalTypeClass, 1, nil,
		javaio.FieldDesc{Code: 'Z', Name: "isNullable"}, javaio.ObjectField("typeRoot", LogicalTypeClass+"Root"))
	rowFieldDesc = javaio.NewClass(logicalPackage+"RowType$RowField", 1, nil,
		javaio.ObjectField("description", "java.lang.String"), javaio.ObjectField("name", "java.lang.String"),
		javaio.ObjectField("type", LogicalTypeClass))
	javaDescs, kindsByRoot = indexJavaTypes()
)

func indexJavaTypes() (map[Kind]*javaio.ClassDesc, map[string]Kind) {
	descs, kinds := map[Kind]*javaio.ClassDesc{}, map[string]Kind{}
	for kind, java := range javaTypes {
		descs[kind] = javaio.NewClass(logicalPackage+java.class, 1, logicalTypeDesc, java.fields...)
		kinds[java.root] = kind
	}
	descs[Variant].SUID = variantSUID
	return descs, kinds
}

// Java builds the LogicalType object that Flink deserializes to an equal type.
func (t *Type) Java() (*javaio.Object, error) {
	if t.NeedsStored() {
		if t.Stored == nil {
			return nil, fmt.Errorf("%s holds Java classes, so it can only be kept, not written anew", t)
		}
		return withNullability(t.Stored.Java, !t.NotNull), nil
	}
	own, err := t.javaFields()
	if err != nil {
		return nil, err
	}
	common := []javaio.Item{javaio.Boolean(!t.NotNull), javaio.NewEnum(LogicalTypeClass+"Root", javaTypes[t.Kind].root)}
	return javaio.NewObject(javaDescs[t.Kind], append(common, own...)...), nil
}

// withNullability copies a LogicalType object, changing isNullable.
func withNullability(o *javaio.Object, nullable bool) *javaio.Object {
	changed := &javaio.Object{Class: o.Class}
	for _, data := range o.Data {
		data.Values = append([]javaio.Item(nil), data.Values...)
		for i := range data.Values {
			if data.Class.Name == LogicalTypeClass && data.Class.Fields[i].Code == 'Z' {
				data.Values[i] = javaio.Boolean(nullable)
			}
		}
		changed.Data = append(changed.Data, data)
	}
	return changed
}

func (t *Type) javaFields() ([]javaio.Item, error) {
	precision, scale := javaio.Int32(t.Precision), javaio.Int32(t.Scale)
	switch t.Kind {
	case Char, VarChar, Binary, VarBinary:
		return []javaio.Item{javaio.Int32(t.Length)}, nil
	case Decimal, Time:
		return []javaio.Item{precision, scale}, nil
	case Timestamp, TimestampLTZ, TimestampTZ:
		attribute := t.TimeAttribute
		if attribute == "" {
			attribute = "REGULAR"
		}
		return []javaio.Item{precision, javaio.NewEnum(timestampKindClass, attribute)}, nil
	case YearMonthInterval:
		return []javaio.Item{precision, javaio.NewEnum(yearMonthClass, t.Resolution)}, nil
	case DayTimeInterval:
		return []javaio.Item{precision, scale, javaio.NewEnum(dayTimeClass, t.Resolution)}, nil
	case Array, Multiset:
		return JavaTypes(t.Element)
	case Map:
		return JavaTypes(t.Key, t.Element)
	case Row:
		fields, err := JavaTypes(t.FieldTypes()...)
		for i, fieldType := range fields {
			var comment javaio.Item
			if t.Fields[i].HasComment {
				comment = t.Fields[i].Comment
			}
			fields[i] = javaio.NewObject(rowFieldDesc, comment, t.Fields[i].Name, fieldType)
		}
		return []javaio.Item{javaio.NewList(fields)}, err
	default:
		return nil, nil
	}
}

// FieldTypes lists the types of the fields.
func (t *Type) FieldTypes() []*Type {
	types := make([]*Type, len(t.Fields))
	for i, f := range t.Fields {
		types[i] = f.Type
	}
	return types
}

// JavaTypes builds the LogicalType object of each type.
func JavaTypes(types ...*Type) ([]javaio.Item, error) {
	items := make([]javaio.Item, len(types))
	for i, t := range types {
		object, err := t.Java()
		if err != nil {
			return nil, err
		}
		items[i] = object
	}
	return items, nil
}

// maxTypeNodes bounds the tree that a small graph with shared objects could unfold into.
const maxTypeNodes = 1 << 18

// FromJava reads a deserialized LogicalType.
func FromJava(item javaio.Item) (*Type, error) {
	r := javaTypeReader{}
	t := r.read(item, 0)
	return t, r.err
}

type javaTypeReader struct {
	nodes int
	err   error
}

func (r *javaTypeReader) failf(format string, args ...any) *Type {
	if r.err == nil {
		r.err = fmt.Errorf(format, args...)
	}
	return &Type{Kind: Null}
}

func (r *javaTypeReader) read(item javaio.Item, depth int) *Type {
	o, _ := item.(*javaio.Object)
	kind, known := kindsByRoot[o.Text("typeRoot")]
	r.nodes++
	switch {
	case r.err != nil || o == nil:
		return r.failf("a stored SQL type is not a Java object")
	case !known:
		return r.failf("SQL type %s is not supported", o.Class.Name)
	case depth > MaxDepth || r.nodes > maxTypeNodes:
		return r.failf("a stored SQL type is past the limit of %d levels or %d parts", MaxDepth, maxTypeNodes)
	}
	t := &Type{Kind: kind, NotNull: o.Int("isNullable") == 0}
	if o.Class.Name != logicalPackage+javaTypes[kind].class {
		// The legacy types that wrap a TypeInformation can only be copied, like a RAW.
		t.Kind, t.Class, t.Stored = Raw, o.Class.Name, &Stored{Java: o}
		return t
	}
	if t.NeedsStored() {
		t.Class, t.Stored = className(o), &Stored{Java: o}
	}
	switch kind {
	case Char, VarChar, Binary, VarBinary:
		t.Length = o.Int("length")
	case Decimal, Time, Timestamp, TimestampLTZ, TimestampTZ:
		t.Precision, t.Scale = o.Int("precision"), o.Int("scale")
		t.TimeAttribute = strings.TrimPrefix(o.Text("kind"), "REGULAR")
	case YearMonthInterval:
		t.Precision, t.Resolution = o.Int("yearPrecision"), o.Text("resolution")
	case DayTimeInterval:
		t.Precision, t.Scale, t.Resolution = o.Int("dayPrecision"), o.Int("fractionalPrecision"), o.Text("resolution")
	case Array, Multiset:
		t.Element = r.read(o.Field("elementType"), depth+1)
	case Map:
		t.Key, t.Element = r.read(o.Field("keyType"), depth+1), r.read(o.Field("valueType"), depth+1)
	case Distinct:
		t.Element = r.read(o.Field("sourceType"), depth+1)
	case Row:
		t.Fields = r.fields(o.Object("fields"), depth)
	case Structured:
		t.Fields = r.attributes(o, depth)
	}
	if t.Scale < 0 || t.Precision < 0 || t.Precision > maxDecimalPrecision || t.Scale > maxDecimalPrecision {
		return r.failf("a stored SQL type has precision %d and scale %d", t.Precision, t.Scale)
	}
	return t
}

// attributes lists inherited attributes first, as the rows store them.
func (r *javaTypeReader) attributes(o *javaio.Object, depth int) []Field {
	var inherited []Field
	if super := o.Object("superType"); super != nil {
		inherited = r.read(super, depth+1).Fields
	}
	return append(inherited, r.fields(o.Object("attributes"), depth)...)
}

func (r *javaTypeReader) fields(list *javaio.Object, depth int) []Field {
	items, ok := javaio.ListItems(list)
	if !ok || len(items) > MaxFields {
		r.failf("the fields of a stored ROW are not a list of at most %d", MaxFields)
		return nil
	}
	fields := make([]Field, len(items))
	for i, item := range items {
		o, _ := item.(*javaio.Object)
		fields[i] = Field{Name: o.Text("name"), Type: r.read(o.Field("type"), depth+1)}
		fields[i].Comment, fields[i].HasComment = o.Field("description").(string)
	}
	return fields
}

func className(o *javaio.Object) string {
	if id := o.Object("objectIdentifier"); id != nil {
		return id.Text("catalogName") + "." + id.Text("databaseName") + "." + id.Text("objectName")
	}
	for _, field := range []string{"clazz", "implementationClass"} {
		if class, ok := o.Field(field).(*javaio.Class); ok {
			return class.Desc.Name
		}
	}
	return o.Text("className")
}
