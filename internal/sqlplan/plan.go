// Package sqlplan works out what the operators of a Flink SQL job keep in state from the job's compiled
// plan, and from two plans the schema that takes a savepoint from one to the other.
//
// Parse traces every column to the table columns that it is computed from (term.go), and asks the table
// of node types (nodes.go) for each node's keys and states. Derive then finds each stored operator's node
// (owners.go), pairs the nodes of the two plans (pair.go), and compares each pair (upgrade.go).
package sqlplan

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"statemig/internal/rowdata"
	"statemig/internal/textfile"
)

// Plan is a compiled plan, as COMPILE PLAN writes it.
type Plan struct {
	// Name is the file's name, for messages.
	Name         string
	FlinkVersion string
	// nodes lists every node after its inputs.
	nodes []*node
}

// node is an exec node. It becomes no operator, one, or several.
type node struct {
	id       int
	typeName string // such as "join"
	version  int
	kind     *nodeType
	spec     value

	inputs    []*node
	consumers []*node
	output    *rowdata.Type
	columns   []column
	// filters are the conditions that rows must meet to leave this node.
	filters []*term
	// table is for sources and sinks.
	table *table
	// layout is nil unless statemig knows the node's state.
	layout *layout
}

// column is a field of a row, and where its values come from.
type column struct {
	rowdata.Field
	term *term
	// alias is another name that the user knows the column by.
	alias string
}

var (
	planMembers  = regexp.MustCompile(`"(flinkVersion|nodes)"\s*:`)
	nodeTypeName = regexp.MustCompile(`^(stream|batch)-exec-([a-z0-9-]+)_(\d{1,4})$`)
)

// IsPlan tells a compiled plan, even a damaged one, from a schema file.
func IsPlan(data []byte) bool {
	text, err := textfile.Decode(data)
	if err != nil || !planMembers.Match(text) {
		return false
	}
	at, err := textfile.ParseYAML("", text)
	if err != nil {
		return strings.HasPrefix(strings.TrimSpace(string(text)), "{")
	}
	root := value{at: at}
	return !root.get("flinkVersion").missing || !root.get("nodes").missing
}

// Parse reads a compiled plan. Every failure is a *textfile.Error.
func Parse(name string, data []byte) (*Plan, error) {
	at, err := textfile.ParseYAML(name, data)
	if err != nil {
		return nil, err
	}
	doc := &document{file: name}
	root := value{doc: doc, at: at}
	if root.get("flinkVersion").missing || len(root.get("nodes").list()) == 0 {
		root.failf("this is not a compiled plan, which has \"flinkVersion\" and \"nodes\"; write one with COMPILE PLAN 'file' FOR INSERT ...")
	}
	plan := &Plan{Name: name, FlinkVersion: root.get("flinkVersion").text()}
	plan.nodes = inputsFirst(readGraph(root))
	for _, n := range plan.nodes {
		if doc.err == nil {
			n.describe()
		}
	}
	if doc.err != nil {
		return nil, doc.err
	}
	return plan, nil
}

func readGraph(root value) []*node {
	var nodes []*node
	byID := map[int]*node{}
	for _, spec := range root.get("nodes").list() {
		n := readNode(spec)
		if byID[n.id] != nil {
			spec.failf("two nodes have the id %d", n.id)
		}
		nodes, byID[n.id] = append(nodes, n), n
	}
	for _, edge := range root.get("edges").list() {
		from, to := byID[edge.get("source").number()], byID[edge.get("target").number()]
		if from == nil || to == nil {
			edge.failf("this edge names a node that the plan does not have")
			continue
		}
		from.consumers, to.inputs = append(from.consumers, to), append(to.inputs, from)
	}
	return nodes
}

func readNode(spec value) *node {
	n := &node{id: spec.get("id").number(), spec: spec, kind: &unknownType, output: spec.get("outputType").rowType()}
	switch parts := nodeTypeName.FindStringSubmatch(spec.get("type").text()); {
	case parts == nil:
		spec.get("type").expected("a node type such as stream-exec-join_1")
	case parts[1] == "batch":
		spec.get("type").failf("this is the plan of a batch job, which has no savepoints; compile it in streaming mode")
	default:
		n.typeName = parts[2]
		n.version, _ = strconv.Atoi(parts[3])
		if kind, ok := nodeTypes[n.typeName]; ok && n.version >= 1 && n.version <= max(kind.newest, 1) {
			n.kind = kind
		}
	}
	return n
}

func inputsFirst(nodes []*node) []*node {
	const visiting, done = 1, 2
	var sorted []*node
	marks := map[*node]int{}
	var visit func(*node)
	visit = func(n *node) {
		if marks[n] == visiting {
			n.spec.failf("the edges lead from node %d back to itself", n.id)
		}
		if marks[n] == 0 {
			marks[n] = visiting
			for _, input := range n.inputs {
				visit(input)
			}
			marks[n], sorted = done, append(sorted, n)
		}
	}
	for _, n := range nodes {
		visit(n)
	}
	return sorted
}

// describe fills in what follows from the node's type. Its inputs are described already.
func (n *node) describe() {
	if wanted := n.kind.inputs; wanted != len(n.inputs) && (wanted != anyInputs || len(n.inputs) == 0 && n.kind != &unknownType) {
		n.spec.failf("%s has %d inputs, which its type does not allow; use the plan as COMPILE PLAN wrote it", n, len(n.inputs))
		return
	}
	terms := n.kind.trace(n)
	if len(terms) > len(n.output.Fields) {
		n.spec.get("outputType").failf("%s puts out %d columns, and its outputType has %d", n, len(terms), len(n.output.Fields))
	}
	for i, field := range n.output.Fields {
		if i == len(terms) {
			terms = append(terms, &term{op: opCall, label: n.family() + " " + field.Name, typ: field.Type})
		}
		n.columns = append(n.columns, column{Field: field, term: terms[i]})
	}
	if n.kind.layout != nil {
		n.layout = n.kind.layout(n)
	}
}

func (n *node) String() string {
	if n.table != nil {
		return fmt.Sprintf("node %d (%s %s)", n.id, n.family(), n.table.shortName())
	}
	return fmt.Sprintf("node %d (%s)", n.id, n.typeName)
}

// family is the same for node types that can take over each other's state.
func (n *node) family() string {
	if n.kind.family != "" {
		return n.kind.family
	}
	return n.typeName
}

func (n *node) input() []column { return n.inputs[0].columns }

// pick returns the column that an index in the plan names.
func pick(columns []column, index value) column {
	if i := index.number(); i >= 0 && i < len(columns) {
		return columns[i]
	}
	index.failf("%q names column %s, and the input has %d columns", index.name, index.at.Value, len(columns))
	return column{Field: rowdata.Field{Type: untyped}, term: &term{op: opLiteral, typ: untyped}}
}

func pickAll(columns []column, indexes value) []column {
	var picked []column
	for _, index := range indexes.list() {
		picked = append(picked, pick(columns, index))
	}
	return picked
}

func termsOf(columns []column) []*term {
	terms := make([]*term, len(columns))
	for i, c := range columns {
		terms[i] = c.term
	}
	return terms
}

func rowOf(columns []column) *rowdata.Type {
	row := rowdata.NewRow()
	for _, c := range columns {
		row.Fields = append(row.Fields, c.Field)
	}
	return row
}
