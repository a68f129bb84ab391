package rowdata

// Checker reports whether bytes are a well-formed value, without decoding them.
type Checker func(data []byte) error

// checkedField is a field or element that points into the variable part.
type checkedField struct {
	index   int
	storage storage
	nested  Checker
}

// NewChecker compiles the check of a row, array or map. It is nil for other types.
func NewChecker(t *Type) Checker {
	switch t = t.physical(); t.Kind {
	case Row, Structured:
		return rowChecker(t)
	case Array:
		return arrayChecker(t.Element)
	case Map, Multiset:
		keyType, valueType := t.Entry()
		checkKeys, checkValues := arrayChecker(keyType), arrayChecker(valueType)
		return func(data []byte) error {
			keys, values, err := splitMap(data)
			if err == nil {
				err = checkKeys(keys)
			}
			if err == nil {
				err = checkValues(values)
			}
			return err
		}
	default:
		return nil
	}
}

func rowChecker(t *Type) Checker {
	var fields []checkedField
	for i, field := range t.Fields {
		if s := field.Type.storage(); s != inSlot {
			fields = append(fields, checkedField{i, s, NewChecker(field.Type)})
		}
	}
	return func(data []byte) error {
		var c container
		err := c.openRow(data, len(t.Fields))
		for i := 0; err == nil && i < len(fields); i++ {
			err = fields[i].check(&c, fields[i].index)
		}
		return err
	}
}

func arrayChecker(element *Type) Checker {
	field, width := checkedField{storage: element.storage(), nested: NewChecker(element)}, element.width()
	return func(data []byte) error {
		c, err := openArray(data, width)
		for i := 0; err == nil && field.storage != inSlot && i < c.n; i++ {
			err = field.check(&c, i)
		}
		return err
	}
}

func (f *checkedField) check(c *container, i int) error {
	if c.isNull(i) {
		return nil
	}
	variable, ok := c.variable(f.storage, c.slot(i))
	switch {
	case !ok:
		return c.badSlot(i)
	case f.nested != nil:
		return f.nested(variable)
	}
	return nil
}
