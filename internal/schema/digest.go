package schema

import (
	"fmt"
	"io"
)

// WriteDigest writes what the schema asks for, so that two files which differ only in layout,
// comments, ignored warnings or encoding write the same.
func (s *Schema) WriteDigest(out io.Writer) {
	for _, op := range s.Operators {
		_, _ = fmt.Fprintf(out, "operator %q %q %t\n", op.Operator, op.Rename, op.Remove)
	}
	flag := func(value *bool) string {
		if value == nil {
			return ""
		}
		return fmt.Sprint(*value)
	}
	for _, e := range s.States {
		_, _ = fmt.Fprintf(out, "state %q %q %q %q %v %v %t %t %q %q %q %q %q %v\n", e.Operator, e.Name, e.PreviousName, e.TTL,
			e.Type, e.Previous, e.Positional, e.Remove, flag(e.Deep), flag(e.Widen), e.Rename, e.Drop, e.Defaults, e.NullLayout)
	}
}
