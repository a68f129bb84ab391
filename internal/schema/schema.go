// Package schema says what the new job expects of each state. It comes from a schema file, from a
// savepoint of the new job, or (by way of package sqlplan) from compiled plans.
package schema

import (
	"strings"

	"statemig/internal/finding"
	"statemig/internal/rowdata"
	"statemig/internal/savepoint"
	"statemig/internal/snapshot"
)

// Schema is the new job's expectations. A stored state with no entry is unchecked.
type Schema struct {
	// Source is the file or folder that it came from.
	Source string
	// Options are the schema file's settings, by their flat names.
	Options map[string]string
	// OptionLines has the line of each.
	OptionLines map[string]int
	Operators   []Operator
	States      []State
	Ignore      []Ignore
	// Complete says that Operators lists every operator of the new job, so that the state of any
	// other is orphaned.
	Complete bool
	// MetadataVersion is that of the savepoint that it came from, or 0. It shows which Flink the new job runs on.
	MetadataVersion int32
	// Derived marks a schema that a program worked out for this very savepoint. Its rules are applied
	// as they are, with none of the caution that a file left over from an earlier upgrade needs.
	Derived bool
	// Findings are about the run as a whole.
	Findings []finding.Finding
}

// Position is a place in Source. It is zero for what no file spells out.
type Position struct{ Line, Column int }

// Operator is what is expected of, or done to, one operator.
type Operator struct {
	Position
	// Operator is the stored operator's uid, id or unique name.
	Operator string
	// Rename is its uid or id in the new job. NewName is the display name to store with it.
	Rename, NewName string
	Remove          bool
	// New allows an operator that the savepoint does not have.
	New bool
	// Parallelism and MaxParallelism are the new job's, or 0.
	Parallelism, MaxParallelism int
	// Findings are reported for the operator. An error rejects it and all its states.
	Findings []finding.Finding
}

// TTL is what an entry says about time to live.
type TTL string

// The values of TTL. On and Off describe the new job; Add and Strip also ask statemig to make it so.
const (
	TTLUnchanged TTL = ""
	TTLOn        TTL = "true"
	TTLOff       TTL = "false"
	TTLAdd       TTL = "add"
	TTLStrip     TTL = "strip"
)

// State is what is expected of, or done to, one state. What is left out is unchanged.
type State struct {
	Position
	// Operator names the stored operator. If a file's entry gives an operator's new uid, that works too.
	Operator string
	Name     string
	// PreviousName is the stored name of a state that is renamed.
	PreviousName string
	Kind         savepoint.Kind
	TTL          TTL
	// Key, Namespace and Type are the new serializers, Type in the form of savepoint.State.Type.
	Key, Namespace, Type *snapshot.Node
	// Previous is the stored Type with its field names. Names in the snapshot or the journal win over
	// it, unless they are generated ones.
	Previous *snapshot.Node
	// Positional says that each nameless stored row is a prefix of the new one.
	Positional bool

	New, Remove bool
	// Derived is as in Schema. Previous then wins over stored names, and Rename may map a path to ""
	// to say that the field is a new one.
	Derived bool
	// Prebuilt marks a serializer that the operator builds itself.
	Prebuilt bool
	// Descriptor labels entries that share one state descriptor.
	Descriptor string
	// Deep and Widen override the run's options where set.
	Deep, Widen *bool

	// Rename maps a new path to an old one. Drop has old paths. Defaults has SQL literals by new path.
	Rename   map[string]string
	Drop     []string
	Defaults map[string]string
	// NullLayout is for rows in map keys. ValueNullLayout is for the other rows, whose bytes matter
	// only to operators that compare whole rows.
	NullLayout, ValueNullLayout NullLayout

	// Findings are reported with the state. An error rejects it.
	Findings []finding.Finding
}

// NullLayout gives the style of wide NULLs by a row's new path, where "" is the outermost row.
type NullLayout map[string]rowdata.NullStyle

// EveryRow is the key of a NullLayout's style for rows that have none of their own.
const EveryRow = "*"

// Style is UnknownStyle when the layout says nothing about the row.
func (l NullLayout) Style(path string) rowdata.NullStyle {
	if style, ok := l[path]; ok {
		return style
	}
	return l[EveryRow]
}

// Ignore silences warnings. An empty Operator or State matches all.
type Ignore struct {
	Position
	Code                    finding.Code
	Operator, State, Reason string
}

// JoinPath extends a field path. A path names the fields from the outermost row down, with dots
// between; lists, maps, tuples and arrays on the way add nothing to it.
func JoinPath(parent, name string) string {
	if strings.ContainsAny(name, ".`") {
		name = "`" + strings.ReplaceAll(name, "`", "``") + "`"
	}
	if parent == "" {
		return name
	}
	return parent + "." + name
}

// SplitPath returns the names of a path as a user writes it, with or without backticks.
func SplitPath(path string) []string {
	var names []string
	start, quoted := 0, false
	for i, r := range path + "." {
		if r == '`' {
			quoted = !quoted
		}
		if r != '.' || quoted && i < len(path) {
			continue
		}
		name := strings.TrimSpace(path[start:i])
		if len(name) >= 2 && name[0] == '`' && name[len(name)-1] == '`' {
			name = strings.ReplaceAll(name[1:len(name)-1], "``", "`")
		}
		names, start = append(names, name), i+1
	}
	return names
}

// CleanPath rewrites a user's path as JoinPath builds it.
func CleanPath(path string) (clean string) {
	for _, name := range SplitPath(path) {
		clean = JoinPath(clean, name)
	}
	return clean
}
