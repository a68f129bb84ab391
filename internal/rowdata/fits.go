package rowdata

import (
	"fmt"
	"unicode/utf8"
)

// Fits checks a value that a user wrote against everything its type says: kind, range, length and NOT NULL.
func Fits(t *Type, value any) error {
	if value == nil {
		if t.NotNull {
			return fmt.Errorf("NULL is not a value of type %s", t)
		}
		return nil
	}
	t = t.physical()
	if t.storage() != byRef {
		return fitsLeaf(t, value)
	}
	if _, err := Encode(nil, t, value, Plain); err != nil {
		return err
	}
	switch v := value.(type) {
	case RowValue:
		for i, field := range v.Fields {
			if err := Fits(t.Fields[i].Type, field); err != nil {
				return fmt.Errorf("field %s: %w", QuoteName(t.Fields[i].Name), err)
			}
		}
	case []any:
		return allFit(t.Element, v)
	case MapValue:
		keyType, valueType := t.Entry()
		if err := allFit(keyType, v.Keys); err != nil {
			return err
		}
		return allFit(valueType, v.Values)
	}
	return nil
}

func allFit(t *Type, values []any) error {
	for _, value := range values {
		if err := Fits(t, value); err != nil {
			return err
		}
	}
	return nil
}

func fitsLeaf(t *Type, value any) error {
	if err := checkLeaf(t, value); err != nil {
		return err
	}
	length := 0
	switch v := value.(type) {
	case string:
		length = utf8.RuneCountInString(v)
	case []byte:
		length = len(v)
	}
	if length > t.Length {
		return fmt.Errorf("a value of length %d is too long for %s", length, t)
	}
	return nil
}
