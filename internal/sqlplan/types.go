package sqlplan

import (
	"strings"

	"statemig/internal/rowdata"
)

var (
	bigint     = &rowdata.Type{Kind: rowdata.BigInt}
	stringType = &rowdata.Type{Kind: rowdata.VarChar, Length: rowdata.MaxLength}
	// untyped stands for a type that no row holds, or that could not be read.
	untyped = &rowdata.Type{Kind: rowdata.Null}

	kindsByRoot = map[string]rowdata.Kind{
		"CHAR": rowdata.Char, "VARCHAR": rowdata.VarChar, "BINARY": rowdata.Binary, "VARBINARY": rowdata.VarBinary,
		"TIMESTAMP_WITHOUT_TIME_ZONE": rowdata.Timestamp, "TIMESTAMP_WITH_LOCAL_TIME_ZONE": rowdata.TimestampLTZ,
		"TIMESTAMP_WITH_TIME_ZONE": rowdata.TimestampTZ, "ARRAY": rowdata.Array, "MULTISET": rowdata.Multiset,
		"MAP": rowdata.Map, "ROW": rowdata.Row, "STRUCTURED_TYPE": rowdata.Structured, "DISTINCT_TYPE": rowdata.Distinct,
		"RAW": rowdata.Raw,
	}
)

// sqlType reads a type. It is SQL text, or an object where text cannot say it all, as for a time
// attribute; the two forms nest.
func (v value) sqlType() *rowdata.Type { return v.nestedType(0) }

func (v value) nestedType(depth int) *rowdata.Type {
	if !v.isObject() {
		t, err := rowdata.Parse(v.text())
		if err != nil {
			v.failf("%q is not a type that statemig knows: %v", v.name, err)
			return untyped
		}
		return t
	}
	if !v.get("logicalType").missing {
		return v.get("logicalType").nestedType(depth)
	}
	root := v.get("type").text()
	nullable := v.get("nullable")
	t := &rowdata.Type{Kind: kindsByRoot[root], NotNull: !nullable.missing && !nullable.flag()}
	if depth > rowdata.MaxDepth {
		v.failf("the type is nested deeper than the limit of %d levels", rowdata.MaxDepth)
		return untyped
	}
	switch t.Kind {
	case rowdata.Char, rowdata.VarChar, rowdata.Binary, rowdata.VarBinary:
		t.Length = v.get("length").number()
	case rowdata.Timestamp, rowdata.TimestampLTZ, rowdata.TimestampTZ:
		if t.Precision = v.get("precision").number(); t.Precision < 0 || t.Precision > 9 {
			v.get("precision").expected("from 0 to 9")
		}
		if kind := v.get("kind").textOr(""); kind == "ROWTIME" || kind == "PROCTIME" {
			t.TimeAttribute = kind
		}
	case rowdata.Array, rowdata.Multiset:
		t.Element = v.get("elementType").nestedType(depth + 1)
	case rowdata.Map:
		t.Key, t.Element = v.get("keyType").nestedType(depth+1), v.get("valueType").nestedType(depth+1)
	case rowdata.Row:
		t.Fields = v.get("fields").fields("fieldType", depth)
	case rowdata.Structured:
		if super := v.get("superType"); !super.missing {
			t.Fields = super.nestedType(depth + 1).Fields
		}
		t.Class, t.Fields = v.className(), append(t.Fields, v.get("attributes").fields("attributeType", depth)...)
	case rowdata.Distinct:
		t.Class, t.Element = v.className(), v.get("sourceType").nestedType(depth+1)
	case rowdata.Raw:
		t.Class = v.get("class").text()
	default:
		v.failf("%s is not a type that statemig knows", root)
		return untyped
	}
	return t
}

func (v value) fields(typeMember string, depth int) []rowdata.Field {
	var fields []rowdata.Field
	for _, field := range v.list() {
		comment := field.get("description")
		fields = append(fields, rowdata.Field{
			Name: field.get("name").text(), Type: field.get(typeMember).nestedType(depth + 1),
			Comment: comment.textOr(""), HasComment: !comment.missing,
		})
	}
	return fields
}

func (v value) className() string {
	if id := v.get("objectIdentifier"); !id.missing {
		return strings.ReplaceAll(id.text(), "`", "")
	}
	return v.get("implementationClass").textOr("")
}

func (v value) rowType() *rowdata.Type {
	t := v.sqlType()
	if t.Kind != rowdata.Row {
		v.expected("a ROW type")
	}
	return t
}

// expressionType is lenient, because expressions also have types that never reach a row, such as SYMBOL.
func (v value) expressionType() *rowdata.Type {
	v.doc = &document{}
	if t := v.sqlType(); v.doc.err == nil {
		return t
	}
	return untyped
}

// partTypes lists what a nested type holds: a row's fields, an element, or a map's key and value.
func partTypes(t *rowdata.Type) []*rowdata.Type {
	switch t.Kind {
	case rowdata.Row:
		return t.FieldTypes()
	case rowdata.Array, rowdata.Multiset:
		return []*rowdata.Type{t.Element}
	case rowdata.Map:
		return []*rowdata.Type{t.Key, t.Element}
	}
	return nil
}

func isRow(t *rowdata.Type) bool { return t.Kind == rowdata.Row }
