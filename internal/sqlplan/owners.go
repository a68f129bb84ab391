package sqlplan

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"statemig/internal/metadata"
	"statemig/internal/savepoint"
)

// uid is how Flink names one operator of a node: 5_join, or "Sink Committer: 7_sink".
type uid struct {
	node     *node
	operator string
	// format takes the node's id, type and version, and the operator.
	format string
}

const defaultUIDFormat = "%[1]d_%[4]s"

var (
	// uidFormats are the default of table.exec.uid.format, and the format that it had in 1.15.
	uidFormats = []string{defaultUIDFormat, "%[1]d_stream-exec-%[2]s_%[3]d_%[4]s"}
	// committerFormats wrap the uid of a sink that commits in two phases.
	committerFormats = []string{"Sink Committer: %s", "Sink %s Global Committer"}

	// connectorOperators are the names that the planner and common connectors give to operators of
	// sources and sinks. Flink 1.x stores only a hash of the uid, so one that is not here cannot be found.
	connectorOperators = []string{
		"constraint-validator", "partitioner", "timestamp-inserter", "row-kind-setter", "watermark-timestamp-assigner",
		"custom-shuffle", "kafka", "upsert-kafka", "streaming-writer", "compact-coordinator", "compact-operator",
		"partition-committer", "discarding-sink",
	}
	extraOperators = map[string][]string{
		"sink":          {"sink"},
		"interval-join": {"filter-left", "filter-right", "pad-left", "pad-right"},
		"lookup-join":   {"lookup-join-materialize", "lookup-join-key-ordered", "partitioner", "custom-shuffle"},
		"match":         {"timestamp-inserter"},
	}
	planUID = regexp.MustCompile(`^(Sink Committer: |Sink )?(\d{1,9})_(stream-exec-[a-z0-9-]+_\d+_)?([a-zA-Z0-9-]+)( Global Committer|: .+)?$`)
)

func (n *node) mainOperator() string { return cmp.Or(n.kind.operator, n.typeName) }

func (n *node) mainUID() uid { return uid{n, n.mainOperator(), defaultUIDFormat} }

func (u uid) isMain() bool { return u.operator == u.node.mainOperator() }

func (u uid) String() string {
	// A process table function has the uid that its call gives.
	if own := u.node.spec.get("uid"); !own.missing && own.at.Value != "" {
		return own.at.Value
	}
	return fmt.Sprintf(u.format, u.node.id, u.node.typeName, u.node.version, u.operator)
}

// on is the same operator of the node that this one's has become.
func (u uid) on(successor *node) uid {
	if u.isMain() {
		u.operator = successor.mainOperator()
	}
	u.node = successor
	return u
}

// mainOperators lists the operator of every known node type.
func mainOperators() []string {
	names := []string{"sink", "match", "process"}
	for _, name := range slices.Sorted(maps.Keys(nodeTypes)) {
		names = append(names, cmp.Or(nodeTypes[name].operator, name))
	}
	return names
}

// possibleUIDs lists the operators that a node may have.
func (n *node) possibleUIDs() []uid {
	operators := append([]string{n.mainOperator()}, extraOperators[n.typeName]...)
	if n.kind == nodeTypes["sink"] && !n.materializes() {
		operators = operators[1:]
	}
	if n.kind == &unknownType {
		operators = append(operators, mainOperators()...)
	} else if n.table != nil {
		operators = append(append(operators, n.table.connector), connectorOperators...)
	}
	var uids []uid
	for _, format := range uidFormats {
		for _, operator := range distinct(operators) {
			uids = append(uids, uid{n, operator, format})
			for _, wrapper := range committerFormats {
				if n.typeName == "sink" {
					uids = append(uids, uid{n, operator, fmt.Sprintf(wrapper, format)})
				}
			}
		}
	}
	return uids
}

func (p *Plan) uids() map[metadata.OperatorID]uid {
	uids := map[metadata.OperatorID]uid{}
	for _, n := range p.nodes {
		for _, u := range slices.Backward(n.possibleUIDs()) {
			uids[metadata.IDFromUID(u.String())] = u
		}
	}
	return uids
}

// owners finds the node of each stored operator that has one.
func (p *Plan) owners(catalog *savepoint.Catalog) map[*savepoint.Operator]uid {
	uids := p.uids()
	owners := map[*savepoint.Operator]uid{}
	for _, op := range catalog.Operators {
		if u, ok := uids[op.ID]; ok {
			owners[op] = u
		} else if u, ok := p.connectorUID(op.UID); ok {
			owners[op] = u
		}
	}
	return owners
}

// connectorUID reads a stored uid whose last part a connector chose, as in "7_sink: compactor".
func (p *Plan) connectorUID(stored string) (uid, bool) {
	parts := planUID.FindStringSubmatch(stored)
	if parts == nil || parts[5] == "" && slices.Contains(mainOperators(), parts[4]) {
		return uid{}, false
	}
	for _, n := range p.nodes {
		for _, format := range uidFormats {
			if u := (uid{n, parts[4], parts[1] + format + strings.ReplaceAll(parts[5], "%", "%%")}); n.table != nil && u.String() == stored {
				return u, true
			}
		}
	}
	return uid{}, false
}

// recoverUIDs finds the uids that some compiled plan, of any query, gave to the stored operators.
func recoverUIDs(catalog *savepoint.Catalog) map[*savepoint.Operator]string {
	const highestID = 5000
	found := map[*savepoint.Operator]string{}
	hashed := map[metadata.OperatorID]*savepoint.Operator{}
	for _, op := range catalog.Operators {
		if planUID.MatchString(op.UID) {
			found[op] = op.UID
		} else if op.UID == "" {
			hashed[op.ID] = op
		}
	}
	for _, operator := range mainOperators() {
		for id := 1; id <= highestID && len(hashed) > 0; id++ {
			text := strconv.Itoa(id) + "_" + operator
			if op := hashed[metadata.IDFromUID(text)]; op != nil {
				found[op] = text
			}
		}
	}
	return found
}
