package values

import (
	"encoding/json"
	"math"
	"testing"

	"statemig/internal/rowdata"
	"statemig/internal/snapshot"
	"statemig/internal/textfile"
)

// examples are serializers with a value as JSON spells it.
var examples = [][2]string{
	{"Long", "-9223372036854775808"},
	{"Double", `"NaN"`}, {"Double", `"-Infinity"`}, {"Double", "1e+300"}, {"Float", "0.1"},
	{"String", `"a\"\\\n\u001b\u0085\u2028é🙂"`}, {"String", "null"},
	{"StringData", `{"$base64":"//4="}`},
	{"ByteArray", `"AP8="`},
	{"BigDecimal", "1.500"}, {"BigInteger", "123456789012345678901234567890"},
	{"LocalDate", `"2026-01-31"`},
	{"IntArray", "[1,2]"},
	{"Enum<'Colour', RED, GREEN>", `"GREEN"`},
	{"Pojo<'Point', x Integer, label String>", `{"x":1,"label":null}`},
	{"Tuple<Long, Nullable<Long>>", `{"f0":1,"f1":null}`},
	{"Map<String, List<Boolean>>", `{"b":[true],"a":null}`},
	{"Map<Long, String>", `[{"key":1,"value":"one"}]`},
	{"Map<String, Long>", `[{"key":null,"value":1}]`},
	{"ROW<_ DECIMAL(38, 10), _ TIME(3), _ DATE>", `{"f0":-1234567890123456789012345678.0000000001,"f1":"23:59:59.999","f2":"1969-12-31"}`},
	{"ROW<local TIMESTAMP(9), zoned TIMESTAMP_LTZ(3)>", `{"local":"1969-12-31T23:59:59.999999999","zoned":"2026-01-01T00:00:00Z"}`},
	{"ROW<parts ARRAY<ROW<n INT>>, counts MULTISET<STRING>>", `{"parts":[{"n":1,"$kind":"-D"},null],"counts":{"a":2}}`},
}

// throughBytes parses JSON, writes it with the serializer, reads it and prints it.
func throughBytes(codec *Codec, text string) (string, error) {
	node, err := textfile.ParseYAML("", []byte(text))
	if err != nil {
		return "", err
	}
	value, err := codec.Shape.Parse(node)
	if err != nil {
		return "", err
	}
	data, err := codec.Encode(nil, value, rowdata.Plain)
	if err != nil {
		return "", err
	}
	value, err = codec.Decode(data)
	return codec.Shape.Identity(value), err
}

func codecOf(t testing.TB, serializer string) *Codec {
	t.Helper()
	node, err := snapshot.Parse(serializer)
	if err != nil {
		t.Fatal(err)
	}
	return NewCodec(node)
}

func TestJSONLosesNothing(t *testing.T) {
	for _, example := range examples {
		if got, err := throughBytes(codecOf(t, example[0]), example[1]); got != example[1] || err != nil {
			t.Errorf("%s: %s came back as %s, %v", example[0], example[1], got, err)
		}
	}
}

func TestValuesAtTheEndsOfTheirRangeAreValidJSON(t *testing.T) {
	shape := codecOf(t, "ROW<t TIMESTAMP(3), d DATE, `a\"\x1b` DOUBLE>").Shape
	for _, end := range []int64{math.MinInt64, math.MaxInt64} {
		if text := shape.AppendJSON(nil, rowdata.RowValue{Fields: []any{rowdata.TimestampValue{Millis: end}, end >> 32, math.Inf(1)}}); !json.Valid(text) {
			t.Errorf("%s is not valid", text)
		}
	}
}

func TestAKeyOfOneNamelessColumnIsThatColumn(t *testing.T) {
	for serializer, text := range map[string]string{"ROW<_ BIGINT>": "7", "ROW<id BIGINT>": `{"id":7}`, "ROW<_ INT, _ INT>": `{"f0":1,"f1":2}`} {
		if got, err := throughBytes(NewKeyCodec(codecOf(t, serializer).Node), text); got != text {
			t.Errorf("%s: got %s, %v", serializer, got, err)
		}
	}
}

func FuzzParse(f *testing.F) {
	for i, example := range examples {
		f.Add(uint(i), example[1])
	}
	f.Fuzz(func(t *testing.T, i uint, text string) {
		codec := codecOf(t, examples[i%uint(len(examples))][0])
		if printed, err := throughBytes(codec, text); err == nil && !json.Valid([]byte(printed)) {
			t.Fatalf("%q is printed as %s", text, printed)
		}
	})
}
