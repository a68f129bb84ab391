package rowdata

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"statemig/internal/javaio"
)

// spellings maps what users and plans write to what is printed.
var spellings = map[string]string{
	"integer not null": "INT NOT NULL", "Int NULL": "INT", "double precision": "DOUBLE", "REAL": "FLOAT",
	"numeric": "DECIMAL(10, 0)", "DEC(7)": "DECIMAL(7, 0)", "decimal ( 38 , 38 )": "DECIMAL(38, 38)",
	"CHAR": "CHAR(1)", "character varying(9)": "VARCHAR(9)", "VARCHAR(2147483647)": "STRING", "VARBINARY(2147483647)": "BYTES", "binary(4)": "BINARY(4)",
	"TIME": "TIME(0)", "time(3) without time zone": "TIME(3)", "TIMESTAMP": "TIMESTAMP(6)", "TIMESTAMP(3) WITHOUT TIME ZONE": "TIMESTAMP(3)",
	"timestamp(3) with local time zone": "TIMESTAMP_LTZ(3)", "TIMESTAMP_LTZ(3) NOT NULL *PROCTIME*": "TIMESTAMP_LTZ(3) NOT NULL",
	"TIMESTAMP WITH TIME ZONE": "TIMESTAMP(6) WITH TIME ZONE", "date": "DATE", "boolean": "BOOLEAN", "variant": "VARIANT", "bitmap": "BITMAP",
	"INTERVAL YEAR TO MONTH": "INTERVAL YEAR(2) TO MONTH", "interval month": "INTERVAL MONTH", "INTERVAL SECOND(3)": "INTERVAL SECOND(3)",
	"INTERVAL DAY(4) TO SECOND": "INTERVAL DAY(4) TO SECOND(6)", "INTERVAL HOUR TO MINUTE": "INTERVAL HOUR TO MINUTE",
	"INT NOT NULL ARRAY MULTISET NOT NULL":       "MULTISET<ARRAY<INT NOT NULL>> NOT NULL",
	"map<string,array<tinyint>>":                 "MAP<STRING, ARRAY<TINYINT>>",
	"ROW(a SMALLINT 'it''s', `b ``c` ROW<>)":     "ROW<a SMALLINT 'it''s', `b ``c` ROW<>>",
	"ROW<row INT COMMENT '', größe BIGINT>":      "ROW<row INT '', größe BIGINT>",
	"ROW< -- why\r\n\ta /* INT, */ INT, A INT >": "ROW<a INT, A INT>",
	"ROW<_ INT, _ ROW<_ INT>>":                   "ROW<_ INT, _ ROW<`_` INT>>",
	"RAW('a.B', 'AAEC')":                         "RAW('a.B', '...')",
	"STRUCTURED<'a.B', x INT>":                   "STRUCTURED<'a.B', x INT>",
}

func TestEverySpellingGivesOneType(t *testing.T) {
	for text, want := range spellings {
		parsed, err := Parse(text)
		if err != nil || parsed.String() != want {
			t.Errorf("%q is %v, not %s: %v", text, parsed, want, err)
		}
	}
}

func TestBadTypesSayWhereAndWhy(t *testing.T) {
	var wide strings.Builder
	for i := range MaxFields + 1 {
		fmt.Fprintf(&wide, "f%d INT,", i)
	}
	for _, c := range []struct{ before, after, message string }{
		{"", "", "expected a SQL type, found the end"},
		{"ROW<a ", "LONG>", "inside a ROW write BIGINT"},
		{"ROW<a INT ", "b INT>", `expected "," or ">", found "b"`},
		{"ROW<a INT, ", "a INT>", "field a appears twice"},
		{"ROW<", "`a INT>", "never closed"},
		{"DECIMAL(", "39, 2)", "the precision must be from 1 to 38"},
		{"DECIMAL(5, ", "6)", "the scale must be from 0 to 5"},
		{"INTERVAL HOUR TO ", "DAY", "one of MINUTE, SECOND"},
		{"INT ", "/* open", "no closing"},
		{strings.Repeat("ARRAY<", MaxDepth), "INT>", "limit of 100 levels"},
		{"INT" + strings.Repeat(" ARRAY", MaxDepth) + " ", "ARRAY", "limit of 100 levels"},
		{"ROW<" + strings.TrimSuffix(wide.String(), "f65536 INT,"), "last INT>", "limit of 65536"},
	} {
		_, err := Parse(c.before + c.after)
		var syntax *SyntaxError
		if !errors.As(err, &syntax) || syntax.Offset != len(c.before) || !strings.Contains(syntax.Message, c.message) {
			t.Errorf("%.40q: %#v", c.before+c.after, err)
		}
	}
}

// FuzzType also takes each type through its text and its Java form.
func FuzzType(f *testing.F) {
	for text := range spellings {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		parsed, err := Parse(text)
		if err != nil || !strings.EqualFold(text, strings.ToValidUTF8(text, "")) {
			return
		}
		if again, err := Parse(parsed.String()); err != nil && !strings.Contains(err.Error(), "limit") || err == nil && !again.Equal(parsed) {
			t.Fatalf("%s does not read back: %v", parsed, err)
		}
		object, err := parsed.Java()
		if err != nil {
			return
		}
		again, err := FromJava(javaio.NewDecoder(javaio.AppendJava(nil, object), 0).Java())
		if err != nil && !strings.Contains(err.Error(), "limit") || err == nil && !again.Equal(parsed) {
			t.Fatalf("%s comes back from Java as %v: %v", parsed, again, err)
		}
	})
}
