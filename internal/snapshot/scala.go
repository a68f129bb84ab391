package snapshot

// The Scala serializers that other packages treat specially.
const (
	CaseClass   Kind = "CaseClass"
	ScalaTuple2 Kind = "ScalaTuple2"
	ScalaEither Kind = "ScalaEither"
)

// scalaClasses names a snapshot in the Scala DataStream API and in the Table API's copy of it.
func scalaClasses(name string) []string {
	return []string{"org.apache.flink.api.scala.typeutils." + name, "org.apache.flink.table.api.typeutils." + name}
}

func scalaCodecs() []*codec {
	product := func(kind Kind, class string) *codec {
		return classComposite(2, anyCount).codec(codec{
			kind: kind, classes: scalaClasses(class), open: true,
			size: sizeOfTuple, frame: frameFields, decode: decodeFields, encode: encoder(encodeFields),
		})
	}
	unit := voidLeaf("Unit", "")
	unit.classes = scalaClasses("UnitSerializer$UnitSerializerSnapshot")
	// A Traversable may be a set or a map, whose rewritten elements could become equal unnoticed.
	traversable := flaggedItems(codec{kind: "Traversable", classes: scalaClasses("TraversableSerializerSnapshot")}, false)
	traversable.open = false
	return []*codec{
		product(CaseClass, "ScalaCaseClassSerializerSnapshot"), product(ScalaTuple2, "Tuple2CaseClassSerializerSnapshot"),
		unit, scalaEnumCodec(),
		// Nothing has no values. It is the element of an Option that is always None.
		nothing.leaf("Nothing", Variable, scalaClasses("NothingSerializerSnapshot")...),
		// Its string is the source code of the collection's builder.
		classComposite(2, 1).codec(traversable),
		plainComposite(2, 1).codec(ifPresent(child(0)).laidOut(codec{
			kind: "Option", classes: scalaClasses("ScalaOptionSerializerSnapshot"), open: true, transparent: true,
		})),
		plainComposite(1, 2).codec(either.laidOut(codec{kind: ScalaEither, classes: scalaClasses("ScalaEitherSerializerSnapshot"), open: true})),
		plainComposite(2, 2).codec(tagged(0, record(child(1).as("failure")), record(child(0).as("success"))).laidOut(codec{
			kind: "Try", classes: scalaClasses("ScalaTrySerializerSnapshot"), open: true,
		})),
	}
}
