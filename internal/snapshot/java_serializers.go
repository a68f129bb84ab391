package snapshot

import (
	"fmt"
	"strings"

	"statemig/internal/javaio"
	"statemig/internal/rowdata"
)

// Array and map snapshots hold their element serializers as Java objects, and Flink fails on a null one.
// The getters that these classes also have are lambdas, which Flink rebuilds when they are left out.

const (
	typeSerializerClass = "org.apache.flink.api.common.typeutils.TypeSerializer"
	elementGetterClass  = "org.apache.flink.table.data.ArrayData$ElementGetter"
	// Flink 1.18's number. Later releases accept it too, but then read their own six fields.
	mapSerializerSUID = 2533002123505507000
)

var (
	serializerDesc = javaio.NewClass(typeSerializerClass, 1, nil)
	singletonDesc  = javaio.NewClass(basePackage+"TypeSerializerSingleton", 8766687317209282373, serializerDesc)
	abstractRow    = javaio.NewClass(tablePackage+"AbstractRowDataSerializer", 1,
		javaio.NewClass(tablePackage+"PagedTypeSerializer", 1, serializerDesc))

	decimalDesc   = tableSerializer("DecimalData", javaio.IntField("precision"), javaio.IntField("scale"))
	timestampDesc = tableSerializer("TimestampData", javaio.IntField("precision"))
	rawValueDesc  = tableSerializer("RawValueData", serializerField("serializer"))
	arrayDesc     = tableSerializer("ArrayData", serializerField("eleSer"), typeField("eleType"))
	mapDesc       = javaio.NewClass(tablePackage+"MapDataSerializer", mapSerializerSUID, serializerDesc,
		javaio.ObjectField("keyGetter", elementGetterClass), serializerField("keySerializer"), typeField("keyType"),
		javaio.ObjectField("valueGetter", elementGetterClass), serializerField("valueSerializer"), typeField("valueType"))
	binaryRowDesc = javaio.NewClass(tablePackage+"BinaryRowDataSerializer", 1, abstractRow,
		javaio.IntField("fixedLengthPartSize"), javaio.IntField("numFields"))
	rowDesc = javaio.NewClass(tablePackage+"RowDataSerializer", 1, abstractRow,
		javaio.ObjectField("binarySerializer", binaryRowDesc.Name),
		javaio.ArrayField("fieldSerializers", typeSerializerClass), javaio.ArrayField("types", rowdata.LogicalTypeClass))
	serializerArrayDesc = javaio.NewClass("[L"+typeSerializerClass+";", 4143624638847974296, nil)
	typeArrayDesc       = javaio.NewClass("[L"+rowdata.LogicalTypeClass+";", 1744097763440828726, nil)
)

// computedSUIDs are those of the singletons that declare none.
var computedSUIDs = map[Kind]int64{"Variant": 5163454885762653491, "Bitmap": 7562101549559034581}

func tableSerializer(name string, fields ...javaio.FieldDesc) *javaio.ClassDesc {
	return javaio.NewClass(tablePackage+name+"Serializer", 1, serializerDesc, fields...)
}

func serializerField(name string) javaio.FieldDesc {
	return javaio.ObjectField(name, typeSerializerClass)
}
func typeField(name string) javaio.FieldDesc {
	return javaio.ObjectField(name, rowdata.LogicalTypeClass)
}

func javaSerializers(types []*rowdata.Type) ([]javaio.Item, error) {
	items := make([]javaio.Item, len(types))
	for i, t := range types {
		object, err := javaSerializer(t)
		if err != nil {
			return nil, err
		}
		items[i] = object
	}
	return items, nil
}

func javaSerializer(t *rowdata.Type) (*javaio.Object, error) {
	if kind, ok := fieldKinds[t.Kind]; ok {
		class, _, _ := strings.Cut(codecsByKind[kind].classes[0], "$")
		suid, computed := computedSUIDs[kind]
		if !computed {
			suid = 1
		}
		return javaio.NewObject(javaio.NewClass(class, suid, singletonDesc)), nil
	}
	switch t.Kind {
	case rowdata.Decimal:
		return javaio.NewObject(decimalDesc, javaio.Int32(t.Precision), javaio.Int32(t.Scale)), nil
	case rowdata.Timestamp, rowdata.TimestampLTZ:
		return javaio.NewObject(timestampDesc, javaio.Int32(t.Precision)), nil
	case rowdata.Distinct:
		return javaSerializer(t.Element)
	case rowdata.Array, rowdata.Map, rowdata.Multiset:
		return nestedJavaSerializer(t, collectionParts(t))
	case rowdata.Row, rowdata.Structured:
		return nestedJavaSerializer(t, t.FieldTypes())
	case rowdata.Raw:
		if t.Stored != nil && t.Stored.Java.Object("serializer") != nil {
			return javaio.NewObject(rawValueDesc, t.Stored.Java.Object("serializer")), nil
		}
	}
	return nil, fmt.Errorf("statemig cannot write a serializer for %s", t)
}

func nestedJavaSerializer(t *rowdata.Type, parts []*rowdata.Type) (*javaio.Object, error) {
	types, err := rowdata.JavaTypes(parts...)
	if err != nil {
		return nil, err
	}
	serializers, err := javaSerializers(parts)
	if err != nil {
		return nil, err
	}
	switch t.Kind {
	case rowdata.Array:
		return javaio.NewObject(arrayDesc, serializers[0], types[0]), nil
	case rowdata.Map, rowdata.Multiset:
		return javaio.NewObject(mapDesc, nil, serializers[0], types[0], nil, serializers[1], types[1]), nil
	default:
		binary := javaio.NewObject(binaryRowDesc, javaio.Int32(rowdata.FixedSize(len(parts))), javaio.Int32(len(parts)))
		return javaio.NewObject(rowDesc, binary,
			&javaio.Array{Class: serializerArrayDesc, Items: serializers}, &javaio.Array{Class: typeArrayDesc, Items: types}), nil
	}
}
