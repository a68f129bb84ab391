package snapshot

import (
	"math"

	"github.com/hamba/avro/v2"

	"statemig/internal/javaio"
	"statemig/internal/rowdata"
)

// State does not hold Avro's binary encoding. Flink's DataOutputEncoder writes:
//
//	null                       nothing
//	boolean                    1 byte
//	int, float, enum           4 bytes
//	long, double               8 bytes
//	string, bytes              i32 count, bytes
//	fixed                      its bytes
//	union                      i32 branch, value
//	array, map                 blocks of varint count and items, then 00; a map's item is string, value
//	record                     its fields
var avroSizes = map[avro.Type]int{avro.Null: 0, avro.Boolean: 1, avro.Int: 4, avro.Float: 4, avro.Enum: 4, avro.Long: 8, avro.Double: 8}

// maxAvroDepth bounds recursive records.
const maxAvroDepth = 5000

// avroWalkers holds the walkers of the records met so far, so that a record can refer to itself.
type avroWalkers map[*avro.RecordSchema]*Walker

func (w avroWalkers) compile(schema avro.Schema) Walker {
	if walk := w.unlessEmpty(schema); walk != nil {
		return walk
	}
	return func(*Cursor) {}
}

// unlessEmpty returns nil for a schema whose values have no bytes.
func (w avroWalkers) unlessEmpty(schema avro.Schema) Walker {
	size, fixed := avroSizes[AvroTarget(schema).Type()]
	switch s := AvroTarget(schema).(type) {
	case *avro.RecordSchema:
		return w.record(s)
	case *avro.ArraySchema:
		return avroBlocks(w.unlessEmpty(s.Items()))
	case *avro.MapSchema:
		return avroBlocks(inSequence(skipBlob, w.compile(s.Values())))
	case *avro.UnionSchema:
		branches := make([]Walker, len(s.Types()))
		for i, branch := range s.Types() {
			branches[i] = w.compile(branch)
		}
		return func(c *Cursor) {
			if i, ok := readChoice(&c.Decoder, len(branches)); ok {
				branches[i](c)
			}
		}
	case *avro.FixedSchema:
		size, fixed = s.Size(), true
	}
	switch {
	case !fixed:
		return skipBlob
	case size == 0:
		return nil
	}
	return skipBytes(size)
}

func (w avroWalkers) record(schema *avro.RecordSchema) Walker {
	if known, ok := w[schema]; ok {
		return *known
	}
	var fields []Walker
	walk := Walker(func(c *Cursor) {
		if c.depth++; c.depth > maxAvroDepth {
			failTooDeep(&c.Decoder)
		}
		for i := 0; i < len(fields) && c.Err() == nil; i++ {
			fields[i](c)
		}
		c.depth--
	})
	w[schema] = &walk
	for _, field := range schema.Fields() {
		if next := w.unlessEmpty(field.Type()); next != nil {
			fields = append(fields, next)
		}
	}
	if len(fields) == 0 {
		walk = nil
	}
	return walk
}

func failTooDeep(d *javaio.Decoder) {
	d.Unsupportedf("an Avro value nests deeper than the limit of %d", maxAvroDepth)
}

func avroBlocks(item Walker) Walker {
	return func(c *Cursor) {
		for count := c.Varint(); count > 0 && c.Err() == nil; count = c.Varint() {
			for ; item != nil && count > 0 && c.Err() == nil; count-- {
				item(c)
			}
		}
	}
}

func readChoice(d *javaio.Decoder, choices int) (int, bool) {
	i := int(d.I32())
	if i < 0 || i >= choices {
		d.Corruptf("an Avro value chooses number %d of %d branches or symbols", i, choices)
	}
	return i, d.Err() == nil
}

type avroDecoder struct {
	*javaio.Decoder
	depth int
	// empty counts the values that took no bytes.
	empty int
}

func (d *avroDecoder) value(schema avro.Schema) any {
	if d.depth++; d.depth > 2*maxAvroDepth {
		failTooDeep(d.Decoder)
	}
	if d.Err() != nil {
		return nil
	}
	start := d.Offset()
	value := d.read(AvroTarget(schema))
	if d.depth--; d.Offset() > start {
		d.empty = max(0, d.empty-1)
	} else if d.empty++; d.empty > maxEmptyValues {
		d.Unsupportedf("an Avro value has more than %d parts without bytes", maxEmptyValues)
	}
	return value
}

func (d *avroDecoder) read(schema avro.Schema) any {
	switch s := schema.(type) {
	case *avro.RecordSchema:
		var object Object
		for _, field := range s.Fields() {
			object.Members = append(object.Members, Member{Name: field.Name(), Value: d.value(field.Type())})
		}
		return object
	case *avro.ArraySchema:
		items := []any{}
		d.blocks(func() { items = append(items, d.value(s.Items())) })
		return items
	case *avro.MapSchema:
		var m rowdata.MapValue
		d.blocks(func() {
			m.Keys = append(m.Keys, string(d.Blob()))
			m.Values = append(m.Values, d.value(s.Values()))
		})
		return m
	case *avro.UnionSchema:
		if i, ok := readChoice(d.Decoder, len(s.Types())); ok {
			return d.value(s.Types()[i])
		}
	case *avro.EnumSchema:
		if i, ok := readChoice(d.Decoder, len(s.Symbols())); ok {
			return s.Symbols()[i]
		}
	case *avro.FixedSchema:
		return avroBytes(s, d.Bytes(s.Size()))
	case *avro.PrimitiveSchema:
		return d.primitive(s)
	}
	return nil
}

func (d *avroDecoder) blocks(item func()) {
	for count := d.Varint(); count > 0 && d.Err() == nil; count = d.Varint() {
		for ; count > 0 && d.Err() == nil; count-- {
			item()
		}
	}
}

func (d *avroDecoder) primitive(schema *avro.PrimitiveSchema) any {
	switch schema.Type() {
	case avro.Boolean:
		return d.Bool()
	case avro.Int:
		return int64(d.I32())
	case avro.Long:
		return d.I64()
	case avro.Float:
		return math.Float32frombits(uint32(d.I32()))
	case avro.Double:
		return math.Float64frombits(uint64(d.I64()))
	case avro.String:
		return string(d.Blob())
	case avro.Bytes:
		return avroBytes(schema, d.Blob())
	}
	return nil
}

func avroBytes(schema avro.LogicalTypeSchema, data []byte) any {
	if decimal, ok := schema.Logical().(*avro.DecimalLogicalSchema); ok {
		return rowdata.DecimalValue{Unscaled: rowdata.FromTwosComplement(data), Scale: decimal.Scale()}
	}
	return data
}
