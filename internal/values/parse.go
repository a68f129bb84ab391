package values

import (
	"encoding/base64"
	"errors"
	"fmt"
	"math"
	"math/big"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"statemig/internal/rowdata"
	"statemig/internal/textfile"
)

// Parse reads a value in the form that AppendJSON writes, from a parsed JSON or YAML document. It is
// lenient where the meaning is plain: a number may be quoted, a record may be an array, a field that is
// left out is null, and a timestamp may be milliseconds since 1970. Nothing is ever rounded but a float.
func (s *Shape) Parse(n *yaml.Node) (any, error) {
	switch {
	case textfile.IsNull(n):
		return nil, s.Fits(nil)
	case s.Kind == Record && n.Kind != yaml.ScalarNode:
		return s.parseRecord(n)
	case s.Kind == Map && n.Kind != yaml.ScalarNode:
		return s.parseMap(n)
	case s.Kind == List && n.Kind == yaml.SequenceNode:
		items := make([]any, len(n.Content))
		for i, item := range n.Content {
			var err error
			if items[i], err = s.Element.Parse(item); err != nil {
				return nil, fmt.Errorf("element %d: %w", i, err)
			}
		}
		return items, nil
	case s.Kind == String && n.Kind == yaml.MappingNode && len(n.Content) == 2 && n.Content[0].Value == base64Member:
		data, err := base64.StdEncoding.DecodeString(n.Content[1].Value)
		return string(data), errors.Join(err, s.Fits(string(data)))
	case n.Kind == yaml.MappingNode:
		return nil, s.Mismatch("an object")
	case n.Kind == yaml.SequenceNode:
		return nil, s.Mismatch("an array")
	}
	return s.ParseText(n.Value)
}

// Mismatch is the error for something, described by what, that the shape cannot hold.
func (s *Shape) Mismatch(what string) error {
	const longest = 80
	if len(what) > longest {
		what = strings.ToValidUTF8(what[:longest], "") + "…"
	}
	return fmt.Errorf("%s is not a value of type %s", what, s)
}

// Fits checks null, or a value that is not nested, against the limits of a SQL type. Other
// serializers check their values as they write them.
func (s *Shape) Fits(value any) error {
	if value == nil && s.maybePrimitive {
		return errors.New("it cannot be null, since the class may declare it as a primitive, which Flink could then not read")
	} else if s.sql == nil {
		return nil
	}
	err := rowdata.Fits(s.sql, value)
	// A slot holds milliseconds or nanoseconds, and the type may allow fewer digits than that.
	if moment, ok := value.(rowdata.TimestampValue); ok && TimeOf(moment).Nanosecond()%int(math.Pow10(9-min(9, max(0, s.sql.Precision)))) != 0 {
		err = strconv.ErrRange
	}
	if _, isText := value.(string); err != nil && value != nil && !isText {
		return s.Mismatch(string(s.AppendJSON(nil, value)))
	}
	return err
}

// ParseNumber reads a decimal number exactly. scale is the number of digits written after its point.
func ParseNumber(text string) (number *big.Rat, scale int, ok bool) {
	if !rowdata.IsNumberText(text) {
		return nil, 0, false
	}
	digits, exponent, _ := strings.Cut(strings.ToLower(text), "e")
	_, fraction, _ := strings.Cut(digits, ".")
	shift, _ := strconv.Atoi(exponent)
	number, ok = new(big.Rat).SetString(text)
	return number, max(0, len(fraction)-shift), ok
}

// Pow10 returns 10 to the power of n.
func Pow10(n int) *big.Rat {
	power := new(big.Rat).SetInt(new(big.Int).Exp(big.NewInt(10), big.NewInt(int64(max(n, -n))), nil))
	if n < 0 {
		return power.Inv(power)
	}
	return power
}

// FromNumber makes a Decimal. scale counts only where the type has none of its own.
func (s *Shape) FromNumber(number *big.Rat, scale int) (any, error) {
	if s.sql != nil {
		scale = s.sql.Scale
	}
	unscaled := new(big.Rat).Mul(number, Pow10(scale))
	if !unscaled.IsInt() {
		return nil, fmt.Errorf("the number has more than the %d digits after the point that %s holds", scale, s)
	}
	value := rowdata.DecimalValue{Unscaled: unscaled.Num(), Scale: scale}
	return value, s.Fits(value)
}

var temporalTypes = map[Kind]*rowdata.Type{
	Date: {Kind: rowdata.Date}, Time: {Kind: rowdata.Time, Precision: 3},
	Timestamp: {Kind: rowdata.Timestamp, Precision: 9}, Instant: {Kind: rowdata.TimestampLTZ, Precision: 9},
}

// ParseText reads a value that is not nested from its bare text.
func (s *Shape) ParseText(text string) (value any, err error) {
	err = strconv.ErrSyntax
	switch s.Kind {
	case String:
		value, err = text, nil
	case Bool:
		value, err = rowdata.ParseText(text, &rowdata.Type{Kind: rowdata.Boolean})
	case Bytes:
		value, err = base64.StdEncoding.DecodeString(text)
	case Int:
		// Some writers of JSON give every number a point.
		if number, _, ok := ParseNumber(text); ok && number.IsInt() && number.Num().IsInt64() {
			value, err = number.Num().Int64(), nil
		}
	case Float:
		var wide float64
		wide, err = strconv.ParseFloat(text, 32)
		value = float32(wide)
	case Double:
		value, err = strconv.ParseFloat(text, 64)
	case Decimal:
		if number, scale, ok := ParseNumber(text); ok {
			return s.FromNumber(number, scale)
		}
	case Timestamp, Instant:
		var millis int64
		if millis, err = strconv.ParseInt(text, 10, 64); err == nil {
			value = rowdata.TimestampValue{Millis: millis}
			break
		}
		fallthrough
	case Date, Time:
		value, err = rowdata.ParseText(text, temporalTypes[s.Kind])
	}
	if err != nil {
		return nil, s.Mismatch(strconv.Quote(text))
	}
	return value, s.Fits(value)
}

// FindField is FieldIndex for a name that a user wrote. Letter case counts only where it must.
func (s *Shape) FindField(name string) (int, error) {
	if i := s.FieldIndex(name); i >= 0 {
		return i, nil
	}
	alike := func(f Field) bool { return strings.EqualFold(f.Name, name) }
	if i := slices.IndexFunc(s.Fields, alike); i >= 0 && !slices.ContainsFunc(s.Fields[i+1:], alike) {
		return i, nil
	}
	if nearest := textfile.Nearest(name, s.FieldNames()); nearest != "" {
		return 0, fmt.Errorf("there is no field %q; did you mean %q?", name, nearest)
	}
	return 0, fmt.Errorf("there is no field %q; the fields are %q", name, s.FieldNames())
}

// InField adds the name of field i to an error about its value.
func (s *Shape) InField(i int, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("field %s: %w", rowdata.QuoteName(s.Fields[i].Name), err)
}

// CheckNulls refuses a record's fields if one that is NOT NULL is null.
func (s *Shape) CheckNulls(fields []any) error {
	for i, field := range fields {
		if field == nil {
			if err := s.Fields[i].Shape.Fits(nil); err != nil {
				return s.InField(i, err)
			}
		}
	}
	return nil
}

func (s *Shape) parseRecord(n *yaml.Node) (any, error) {
	nodes := n.Content
	var like rowdata.RowValue
	if n.Kind == yaml.MappingNode {
		nodes = make([]*yaml.Node, len(s.Fields))
		for pair := range slices.Chunk(n.Content, 2) {
			if kind := slices.Index([]string{"+I", "-U", "+U", "-D"}, pair[1].Value); pair[0].Value == kindMember && kind >= 0 {
				like.Kind = rowdata.RowKind(kind)
				continue
			}
			i, err := s.FindField(pair[0].Value)
			if err != nil {
				return nil, err
			} else if nodes[i] != nil {
				return nil, s.InField(i, errors.New("it is given twice"))
			}
			nodes[i] = pair[1]
		}
	} else if len(nodes) != len(s.Fields) {
		return nil, s.Mismatch(fmt.Sprintf("an array of %d", len(nodes)))
	}
	fields := make([]any, len(nodes))
	for i, node := range nodes {
		if node == nil {
			continue
		}
		var err error
		if fields[i], err = s.Fields[i].Shape.Parse(node); err != nil {
			return nil, s.InField(i, err)
		}
	}
	return s.NewRecord(fields, like), s.CheckNulls(fields)
}

func (s *Shape) parseMap(n *yaml.Node) (any, error) {
	var m rowdata.MapValue
	if n.Kind == yaml.SequenceNode {
		entries := ListOf(&Shape{Kind: Record, Name: `{"key": …, "value": …}`, Fields: []Field{{"key", s.Key}, {"value", s.Element}}})
		parsed, err := entries.Parse(n)
		if err != nil {
			return nil, err
		}
		for _, entry := range parsed.([]any) {
			if entry == nil {
				return nil, entries.Element.Mismatch("null")
			}
			m.Keys, m.Values = append(m.Keys, entries.Element.FieldsOf(entry)[0]), append(m.Values, entries.Element.FieldsOf(entry)[1])
		}
		return m, s.CheckKeys(m)
	}
	for pair := range slices.Chunk(n.Content, 2) {
		key, keyErr := s.Key.ParseText(pair[0].Value)
		value, err := s.Element.Parse(pair[1])
		if keyErr != nil {
			return nil, keyErr
		} else if err != nil {
			return nil, fmt.Errorf("key %q: %w", pair[0].Value, err)
		}
		m.Keys, m.Values = append(m.Keys, key), append(m.Values, value)
	}
	return m, s.CheckKeys(m)
}

// Identity is equal for equal values, however their bytes are laid out.
func (s *Shape) Identity(value any) string { return string(s.AppendJSON(nil, value)) }

// CheckKeys refuses a map that has one key twice.
func (s *Shape) CheckKeys(m rowdata.MapValue) error {
	seen := make(map[string]bool, len(m.Keys))
	for _, key := range m.Keys {
		identity := s.Key.Identity(key)
		if seen[identity] {
			return fmt.Errorf("the map has the key %s twice", identity)
		}
		seen[identity] = true
	}
	return nil
}
