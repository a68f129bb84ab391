package savepoint

import (
	"fmt"

	"statemig/internal/textfile"
)

// FindOne is Find for a reference that must mean exactly one operator. Its error lists the choices.
func (c *Catalog) FindOne(reference string) (*Operator, error) {
	found := c.Find(reference)
	if len(found) == 1 {
		return found[0], nil
	}
	problem := fmt.Sprintf("%d operators are named %q", len(found), reference)
	if len(found) == 0 {
		problem, found = fmt.Sprintf("there is no operator %q", reference), c.Operators
	}
	var labels []string
	for _, op := range found {
		if op.HasState() {
			labels = append(labels, op.Label())
		}
	}
	if nearest := textfile.Nearest(reference, labels); nearest != "" {
		return nil, fmt.Errorf("%s; did you mean %q?", problem, nearest)
	}
	return nil, fmt.Errorf("%s; give a uid, or one of %q", problem, labels)
}
