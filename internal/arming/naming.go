package arming

import (
	"fmt"
	"regexp"
	"slices"

	"statemig/internal/finding"
	"statemig/internal/rowdata"
	"statemig/internal/schema"
	"statemig/internal/snapshot"
)

// nameSource is where the stored rows' field names come from.
type nameSource int

const (
	// nowhere leaves the rows nameless.
	nowhere nameSource = iota
	// stored names are the snapshot's or the journal's.
	stored
	// supplied names are the user's or a plan's.
	supplied
	// alreadyNew means that previous is out of date: the stored types are the new ones.
	alreadyNew
)

// naming gives each stored row its type with names.
type naming struct {
	source nameSource
	rows   map[*snapshot.Node]*rowdata.Type
	// ambiguous says that the stored types fit the old rows and the new ones alike.
	ambiguous bool
	findings  []finding.Finding
}

func (n naming) of(row *snapshot.Node) *rowdata.Type {
	if named, ok := n.rows[row]; ok {
		return named
	}
	return row.Type
}

var generatedName = regexp.MustCompile(`^(f\d+|\$f\d+|EXPR\$\d+|\$e\d*|w\d*\$o\d+)$`)

func hasGeneratedNames(t *rowdata.Type) bool {
	return slices.ContainsFunc(t.Fields, func(f rowdata.Field) bool { return generatedName.MatchString(f.Name) })
}

func allNamed(rows []*snapshot.Node) bool {
	return !slices.ContainsFunc(rows, func(row *snapshot.Node) bool { return !row.Type.Named() })
}

// knownNames is nil unless every row of the tree has names.
func knownNames(tree *snapshot.Node) [][]string {
	if !allNamed(tree.Rows()) {
		return nil
	}
	return tree.RowNames()
}

func sameRowTypes(a, b []*snapshot.Node) bool {
	return slices.EqualFunc(a, b, func(x, y *snapshot.Node) bool { return x.Type.SameFieldTypes(y.Type) })
}

// sameRows reports whether two trees have rows with the same names and types.
func sameRows(a, b *snapshot.Node) bool {
	return sameRowTypes(a.Rows(), b.Rows()) && slices.EqualFunc(a.RowNames(), b.RowNames(), slices.Equal)
}

func nameRows(storedTree, target *snapshot.Node, entry *schema.State, applied bool) naming {
	rows, newRows := storedTree.Rows(), target.Rows()
	n := naming{rows: map[*snapshot.Node]*rowdata.Type{}}
	if allNamed(rows) {
		n.source = stored
	}
	generated := slices.ContainsFunc(rows, func(row *snapshot.Node) bool { return row.Type.Contains(hasGeneratedNames) })
	if !entry.Derived && (applied || n.source == stored && !generated) {
		return n
	}
	switch {
	case entry.Positional && n.source == nowhere && len(rows) == len(newRows):
		n.source = supplied
		for i, row := range rows {
			if len(row.Type.Fields) <= len(newRows[i].Type.Fields) {
				n.rows[row] = row.Type.WithNames(newRows[i].Type.Names())
			}
		}
	case entry.Previous != nil:
		n.usePrevious(storedTree, target, entry)
	}
	return n
}

func (n *naming) usePrevious(storedTree, target *snapshot.Node, entry *schema.State) {
	rows, oldRows, newRows := storedTree.Rows(), entry.Previous.Rows(), target.Rows()
	path, difference := treeDifference(storedTree, entry.Previous)
	isNew := sameRowTypes(rows, newRows) && !entry.Derived
	switch {
	case n.source == stored && isNew && sameRows(storedTree, target) && (difference != "" || !slices.ContainsFunc(rows, topLevelGenerated)):
		// The stored names show that the change has been made.
	case difference == "":
		wasStored := n.source == stored
		n.source, n.ambiguous = supplied, isNew && (!wasStored || sameRows(storedTree, target))
		for i, row := range rows {
			n.rows[row] = withNamesOf(row.Type, oldRows[i].Type, !wasStored || entry.Derived)
		}
	case isNew:
		n.source = alreadyNew
		for i, row := range rows {
			n.rows[row] = row.Type.WithNames(newRows[i].Type.Names())
		}
	default:
		n.findings = append(n.findings, finding.PreviousMismatch.At(path, "%s", difference))
	}
}

func topLevelGenerated(row *snapshot.Node) bool { return hasGeneratedNames(row.Type) }

// withNamesOf puts previous's names in the place of generated ones, and with all, of every top-level one.
func withNamesOf(t, previous *rowdata.Type, all bool) *rowdata.Type {
	if t == nil || t.NeedsStored() {
		return t
	}
	named := *t
	named.Key, named.Element, named.Fields = withNamesOf(t.Key, previous.Key, false), withNamesOf(t.Element, previous.Element, false), slices.Clone(t.Fields)
	for i := range named.Fields {
		field := &named.Fields[i]
		if all || generatedName.MatchString(field.Name) {
			field.Name = previous.Fields[i].Name
		}
		field.Type = withNamesOf(field.Type, previous.Fields[i].Type, false)
	}
	return &named
}

// treeDifference describes the first place where previous is not the stored serializer.
func treeDifference(storedTree, previous *snapshot.Node) (path, difference string) {
	hasRows := len(storedTree.Rows())+len(previous.Rows()) > 0
	switch {
	case storedTree.Kind != previous.Kind || hasRows && len(storedTree.Children) != len(previous.Children):
		return "", fmt.Sprintf("the savepoint has %s where the old type has %s", storedTree, previous)
	case storedTree.Kind == snapshot.Row:
		return fieldsDifference(storedTree.Type, previous.Type, "", true)
	case !hasRows:
		return "", ""
	}
	for i, child := range storedTree.Children {
		if path, difference = treeDifference(child, previous.Children[i]); difference != "" {
			break
		}
	}
	return path, difference
}

func fieldsDifference(t, previous *rowdata.Type, parent string, outermost bool) (path, difference string) {
	for i := range min(len(t.Fields), len(previous.Fields)) {
		field, given := t.Fields[i], previous.Fields[i]
		path = schema.JoinPath(parent, given.Name)
		if !outermost && field.Name != given.Name && !generatedName.MatchString(field.Name) {
			return path, fmt.Sprintf("the savepoint has field %s where the old type has %s", schema.JoinPath(parent, field.Name), path)
		}
		if path, difference = typeDifference(field.Type, given.Type, path); difference != "" {
			return path, difference
		}
	}
	if len(t.Fields) != len(previous.Fields) {
		return parent, fmt.Sprintf("the savepoint has %d fields in %s, and the old type has %d", len(t.Fields), describeRow(parent), len(previous.Fields))
	}
	return "", ""
}

// typeDifference passes over comments: the stored ones are what counts.
func typeDifference(t, previous *rowdata.Type, path string) (string, string) {
	nested := t.Kind == previous.Kind && t.NotNull == previous.NotNull && !t.NeedsStored()
	switch {
	case t.Equal(previous):
		return "", ""
	case nested && t.Kind == rowdata.Row:
		return fieldsDifference(t, previous, path, false)
	case nested && t.Element != nil:
		if t.Key != nil {
			if at, difference := typeDifference(t.Key, previous.Key, path); difference != "" {
				return at, difference
			}
		}
		return typeDifference(t.Element, previous.Element, path)
	}
	return path, fmt.Sprintf("the savepoint has %s where the old type has %s %s", t, path, previous)
}

func describeRow(path string) string {
	if path == "" {
		return "the row"
	}
	return "row " + path
}
