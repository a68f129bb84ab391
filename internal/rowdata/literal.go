package rowdata

import (
	"encoding/hex"
	"errors"
	"fmt"
	"math/big"
	"regexp"
	"strconv"
	"strings"
	"time"
)

// ParseLiteral reads a SQL literal as a value of type t: NULL, TRUE, 12.5, 'text', x'CAFE',
// DATE '2026-01-31', TIME '…', TIMESTAMP '…', ARRAY[…], MAP[k, v, …] or ROW(…). An interval is its
// number of months or milliseconds. Nothing is rounded: a literal that t cannot hold is an error.
func ParseLiteral(text string, t *Type) (any, error) {
	s := NewScanner(text)
	value := s.literal(t)
	if err := s.Finish(); err != nil {
		return nil, err
	}
	return value, Fits(t, value)
}

func (s *Scanner) literal(t *Type) any {
	defer s.Enter()()
	if s.Accept("NULL") || s.err != nil {
		return nil
	}
	switch t = t.physical(); t.Kind {
	case Array:
		return s.literals("ARRAY", "[", "]", func(int) *Type { return t.Element })
	case Map, Multiset:
		return s.mapLiteral(t)
	case Row, Structured:
		start := s.next
		fields := s.literals("ROW", "(", ")", func(i int) *Type {
			if i >= len(t.Fields) {
				return &Type{Kind: Null}
			}
			return t.Fields[i].Type
		})
		if len(fields) != len(t.Fields) {
			s.Failf(start, "the row has %d values, and %s has %d fields", len(fields), t, len(t.Fields))
		}
		return RowValue{Fields: fields}
	}
	start := s.next
	value, err := ParseText(s.leafText(t), t)
	if err != nil {
		s.Failf(start, "%v", err)
	}
	return value
}

func (s *Scanner) literals(word, opening, closing string, typeOf func(int) *Type) []any {
	s.Accept(word)
	s.Expect(opening)
	values := []any{}
	if s.Accept(closing) {
		return values
	}
	for more := true; more && s.err == nil; more = s.Accept(",") {
		values = append(values, s.literal(typeOf(len(values))))
	}
	s.Expect(closing)
	return values
}

func (s *Scanner) mapLiteral(t *Type) MapValue {
	start := s.next
	keyType, valueType := t.Entry()
	items := s.literals("MAP", "[", "]", func(i int) *Type { return [2]*Type{keyType, valueType}[i%2] })
	if len(items)%2 != 0 {
		s.Failf(start, "a MAP needs a value for each key")
	}
	var m MapValue
	for i := 0; i+1 < len(items); i += 2 {
		m.Keys, m.Values = append(m.Keys, items[i]), append(m.Values, items[i+1])
	}
	return m
}

// leafText strips a literal of its keyword and quotes.
func (s *Scanner) leafText(t *Type) string {
	switch t.Kind {
	case Binary, VarBinary, Raw, Variant, Bitmap:
		s.Expect("X")
	case Date, Time:
		s.Accept(kindWords[t.Kind])
	case Timestamp, TimestampLTZ, TimestampTZ:
		s.Accept("TIMESTAMP")
	case Char, VarChar:
	default:
		sign := ""
		if s.Accept("-") {
			sign = "-"
		} else {
			s.Accept("+")
		}
		if s.Accept(".") {
			sign += "0."
		}
		return sign + s.Next().Text
	}
	return s.Take(StringToken, "a value in single quotes").Text
}

// ParseText reads the unquoted text of a value that is not nested. Bytes are hexadecimal, and a
// timestamp without a zone is taken as UTC.
func ParseText(text string, t *Type) (value any, err error) {
	switch t = t.physical(); t.Kind {
	case Char, VarChar:
		return text, nil
	case Binary, VarBinary, Raw, Variant, Bitmap:
		value, err = hex.DecodeString(text)
	case Boolean:
		isTrue := strings.EqualFold(text, "TRUE")
		if value = isTrue; !isTrue && !strings.EqualFold(text, "FALSE") {
			err = strconv.ErrSyntax
		}
	case TinyInt, SmallInt, Int, BigInt, YearMonthInterval, DayTimeInterval:
		value, err = strconv.ParseInt(text, 10, 8*t.width())
	case Float:
		var f float64
		f, err = strconv.ParseFloat(text, 32)
		value = float32(f)
	case Double:
		value, err = strconv.ParseFloat(text, 64)
	case Decimal:
		value, err = parseDecimal(text, t.Scale)
	case Date, Time, Timestamp, TimestampLTZ, TimestampTZ:
		value, err = parseTemporal(text, t)
	default:
		err = strconv.ErrSyntax
	}
	if err != nil {
		return nil, fmt.Errorf("%q is not a value of type %s", text, t)
	}
	return value, nil
}

var (
	decimalText = regexp.MustCompile(`^[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d{1,3})?$`)
	errInexact  = errors.New("the type is not precise enough")
)

// IsNumberText reports whether text is a decimal number that is short enough to compute with.
func IsNumberText(text string) bool {
	const maxLength = 1000
	return len(text) <= maxLength && decimalText.MatchString(text)
}

func parseDecimal(text string, scale int) (DecimalValue, error) {
	if !IsNumberText(text) {
		return DecimalValue{}, strconv.ErrSyntax
	}
	exact, ok := new(big.Rat).SetString(text)
	if !ok || !exact.Mul(exact, new(big.Rat).SetInt(pow10(scale))).IsInt() {
		return DecimalValue{}, errInexact
	}
	return DecimalValue{Unscaled: exact.Num(), Scale: scale}, nil
}

// timestampLayouts take an offset as RFC 3339, Java and PostgreSQL write it.
var timestampLayouts = []string{
	time.DateTime, "2006-01-02T15:04:05", time.RFC3339, time.DateOnly, "2006-01-02T15:04:05Z0700", "2006-01-02T15:04:05Z07",
	time.DateTime + "Z07:00", time.DateTime + "Z0700", time.DateTime + "Z07",
}

func parseTemporal(text string, t *Type) (any, error) {
	layouts := timestampLayouts
	switch t.Kind {
	case Date:
		layouts = []string{time.DateOnly}
	case Time:
		layouts, text = []string{time.DateTime}, "1970-01-01 "+text
	}
	for _, layout := range layouts {
		moment, err := time.Parse(layout, text)
		if err != nil {
			continue
		}
		switch nanos := int64(moment.Nanosecond()); {
		case t.Kind == Date:
			return moment.Unix() / 86400, nil
		case nanos%pow10(max(0, 9-t.Precision)).Int64() != 0, t.Kind == Time && nanos%1e6 != 0:
			return nil, errInexact
		case t.Kind == Time:
			return moment.UnixMilli(), nil
		default:
			return TimestampValue{Millis: moment.UnixMilli(), Nanos: int(nanos % 1e6)}, nil
		}
	}
	return nil, strconv.ErrSyntax
}
