package rowdata

import (
	"encoding/binary"
	"encoding/hex"
	"errors"
	"fmt"
	"strings"
	"testing"
)

func mustParse(t testing.TB, text string) *Type {
	t.Helper()
	parsed, err := Parse(text)
	if err != nil {
		t.Fatal(err)
	}
	return parsed
}

func encodeLiteral(t testing.TB, of *Type, literal string, style NullStyle) []byte {
	t.Helper()
	value, err := ParseLiteral(literal, of)
	if err != nil {
		t.Fatal(err)
	}
	data, err := Encode(nil, of, value, style)
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func TestBothLayoutsOfNull(t *testing.T) {
	const common = "0008000000000000" + "0700000000000000" + "6162000000000082" + "0900000028000000"
	const text = "6162636465666768" + "6900000000000000"
	row := mustParse(t, "ROW<a INT, b STRING, c STRING, d DECIMAL(30, 2)>")
	for style, want := range map[NullStyle]string{
		Plain:    common + "0000000000000000" + text,
		Reserved: common + "0000000038000000" + text + strings.Repeat("00", 16),
	} {
		if got := hex.EncodeToString(encodeLiteral(t, row, "ROW(7, 'ab', 'abcdefghi', NULL)", style)); got != want {
			t.Errorf("%s is %s", style, got)
		}
	}
}

var literals = []struct{ of, text, want string }{
	{"TINYINT", "-128", "-128"}, {"TINYINT", "128", ""}, {"INT", "1.0", ""}, {"INT NOT NULL", "null", ""}, {"INT", "NULL", "<nil>"},
	{"BOOLEAN", "True", "true"}, {"BOOLEAN", "1", ""}, {"DOUBLE", "-.5e1", "-5"}, {"FLOAT", "1e39", ""},
	{"DECIMAL(5, 2)", "-0.5", "-0.50"}, {"DECIMAL(5, 2)", "0.001", ""}, {"DECIMAL(5, 2)", "1000", ""}, {"DECIMAL(38, 0)", "1e37", "1" + strings.Repeat("0", 37)},
	{"VARCHAR(2)", "'éé'", "éé"}, {"VARCHAR(2)", "'abc'", ""}, {"STRING", "bare", ""}, {"BYTES", "X'0aFF'", "[10 255]"},
	{"DATE", "DATE '1969-12-31'", "-1"}, {"DATE", "'2026-02-30'", ""}, {"TIME(3)", "TIME '00:00:01.5'", "1500"}, {"TIME(0)", "'00:00:01.5'", ""},
	{"TIMESTAMP(9)", "TIMESTAMP '1969-12-31 23:59:59.999999999'", "{-1 999999}"}, {"TIMESTAMP(3)", "'1970-01-01 00:00:00.0001'", ""},
	{"TIMESTAMP_LTZ(3)", "'1970-01-01T01:00:00+01:00'", "{0 0}"},
	{"TIMESTAMP_LTZ(3)", "'1970-01-01T05:30:00.001+0530'", "{1 0}"}, {"TIMESTAMP_LTZ(3)", "'1969-12-31 22:00:00-02'", "{0 0}"},
	{"ARRAY<INT>", "ARRAY[]", "[]"}, {"ARRAY<INT NOT NULL>", "ARRAY[1, NULL]", ""}, {"MAP<STRING, INT>", "MAP['a', 1]", "{[a] [1]}"}, {"MAP<STRING, INT>", "MAP['a']", ""},
	{"ROW<a INT, b ROW<c STRING>>", "ROW(1, ROW('x'))", "{+I [1 {+I [x]}]}"}, {"ROW<a INT>", "ROW(1, 2)", ""},
}

func TestLiteralsAreExactOrRefused(t *testing.T) {
	for _, c := range literals {
		value, err := ParseLiteral(c.text, mustParse(t, c.of))
		if (err != nil) != (c.want == "") || err == nil && fmt.Sprint(value) != c.want {
			t.Errorf("%s as %s is %v, not %q: %v", c.text, c.of, value, c.want, err)
		}
	}
}

func FuzzLiteral(f *testing.F) {
	for _, c := range literals {
		f.Add(c.of, c.text)
	}
	f.Fuzz(func(t *testing.T, typeText, text string) {
		of, err := Parse(typeText)
		if err != nil {
			return
		}
		value, err := ParseLiteral(text, of)
		if err != nil {
			return
		}
		row, want := NewRow(Field{Name: "a", Type: of}), RowValue{Fields: []any{value}}
		data, err := Encode(nil, row, want, Plain)
		if got, decodeErr := Decode(row, data); err != nil || decodeErr != nil || fmt.Sprint(got) != fmt.Sprint(want) {
			t.Fatalf("%v comes back as %v: %v, %v", want, got, err, decodeErr)
		}
	})
}

func TestOffsetsAreCheckedBeforeUse(t *testing.T) {
	from := mustParse(t, "ROW<a STRING, b STRING>")
	swap, err := ConvertRow(from, from, []FieldSource{{From: 1}, {From: 0}}, nil)
	if err != nil {
		t.Fatal(err)
	}
	const fixed, first = 24, 8
	for name, slot := range map[string]uint64{
		"past the end": ref(9, 1<<30), "too long": ref(1<<31, fixed), "in the fixed part": ref(8, 8),
		"a long inline value": 0x88 << 56, "bytes that another slot has": ref(32, fixed),
	} {
		data := encodeLiteral(t, from, "ROW('123456789', '123456789')", Plain)
		binary.LittleEndian.PutUint64(data[first:], slot)
		_, convertErr := swap.Append(nil, data)
		_, decodeErr := Decode(from, data)
		for _, err := range []error{convertErr, decodeErr, NewChecker(from)(data)} {
			if !errors.Is(err, ErrMalformed) {
				t.Errorf("%s: %v", name, err)
			}
		}
	}
}
