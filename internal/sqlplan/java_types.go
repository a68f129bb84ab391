package sqlplan

import (
	"statemig/internal/javaio"
	"statemig/internal/rowdata"
	"statemig/internal/snapshot"
)

// Structured and RAW types can usually only be copied from a savepoint. Those of Flink's own accumulators
// hold nothing but class names, so they are built here for the calls that an upgrade adds.

const (
	logicalPackage   = "org.apache.flink.table.types.logical."
	functionsPackage = "org.apache.flink.table.runtime.functions.aggregate."
	mapView          = "org.apache.flink.table.api.dataview.MapView"
	listView         = "org.apache.flink.table.api.dataview.ListView"
	serializerClass  = "org.apache.flink.api.common.typeutils.TypeSerializer"
)

var (
	logicalTypeDesc = javaio.NewClass(rowdata.LogicalTypeClass, 1, nil,
		javaio.FieldDesc{Code: 'Z', Name: "isNullable"}, javaio.ObjectField("typeRoot", rowdata.LogicalTypeClass+"Root"))
	rawTypeDesc = javaio.NewClass(logicalPackage+"RawType", 1, logicalTypeDesc,
		javaio.ObjectField("clazz", "java.lang.Class"), javaio.ObjectField("serializer", serializerClass))
	nullSerializerDesc = javaio.NewClass("org.apache.flink.table.dataview.NullSerializer", -5381596724707742625,
		javaio.NewClass("org.apache.flink.api.common.typeutils.base.TypeSerializerSingleton", 8766687317209282373,
			javaio.NewClass(serializerClass, 1, nil)))
	// This is the form of Flink 1.x. Later releases fill in what they added when they read it.
	structuredTypeDesc = javaio.NewClass(logicalPackage+"StructuredType", 1,
		javaio.NewClass(logicalPackage+"UserDefinedType", 1, logicalTypeDesc, javaio.FieldDesc{Code: 'Z', Name: "isFinal"}),
		javaio.FieldDesc{Code: 'Z', Name: "isInstantiable"}, javaio.ObjectField("attributes", "java.util.List"),
		javaio.ObjectField("comparison", comparisonClass), javaio.ObjectField("implementationClass", "java.lang.Class"))
	attributeDesc = javaio.NewClass(logicalPackage+"StructuredType$StructuredAttribute", 1, nil,
		javaio.ObjectField("name", "java.lang.String"), javaio.ObjectField("type", rowdata.LogicalTypeClass))
)

const comparisonClass = logicalPackage + "StructuredType$StructuredComparison"

func typeRoot(name string) javaio.Item { return javaio.NewEnum(rowdata.LogicalTypeClass+"Root", name) }

func javaClass(name string) javaio.Item { return &javaio.Class{Desc: &javaio.ClassDesc{Name: name}} }

// viewPlaceholder is the field that stands in a row for a view, whose content is a state of its own.
func viewPlaceholder(class string) *rowdata.Type {
	java := javaio.NewObject(rawTypeDesc, javaio.Boolean(true), typeRoot("RAW"), javaClass(class), javaio.NewObject(nullSerializerDesc))
	return withStored(&rowdata.Type{Kind: rowdata.Raw, Class: class}, java, snapshot.New("RawValueData", snapshot.New("Null")))
}

// structured is the type of the class XAggFunction.XAccumulator.
func structured(x string, fields ...rowdata.Field) *rowdata.Type {
	t := &rowdata.Type{Kind: rowdata.Structured, Class: functionsPackage + x + "AggFunction$" + x + "Accumulator", Fields: fields}
	attributes, err := rowdata.JavaTypes(t.FieldTypes()...)
	if err != nil {
		return t
	}
	for i, attribute := range attributes {
		attributes[i] = javaio.NewObject(attributeDesc, fields[i].Name, attribute)
	}
	yes := javaio.Boolean(true)
	java := javaio.NewObject(structuredTypeDesc, yes, typeRoot("STRUCTURED_TYPE"), yes,
		yes, javaio.NewList(attributes), javaio.NewEnum(comparisonClass, "NONE"), javaClass(t.Class))
	return withStored(t, java, snapshot.NewRow(rowdata.NewRow(fields...).WithNames(nil)))
}

// withStored leaves a type that cannot be written without Stored, and adding such a field is rejected.
func withStored(t *rowdata.Type, java *javaio.Object, serializer *snapshot.Node) *rowdata.Type {
	if stored, err := serializer.Append(nil); err == nil {
		t.Stored = &rowdata.Stored{Java: java, Snapshot: stored}
	}
	return t
}
