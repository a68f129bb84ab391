package sqlplan

import (
	"strings"

	"statemig/internal/savepoint"
	"statemig/internal/snapshot"
)

// layout is what a node keeps, and what must stay the same for that to keep its meaning.
type layout struct {
	// keys are the columns that state is filed under. The first is the operator's key.
	keys     []key
	settings []setting
	states   []stateSpec
	// accumulators is set for aggregates.
	accumulators *accumulators
	// retracts says that a retraction of a row that was never added does lasting harm.
	retracts bool
}

type key struct {
	name    string
	columns []column
}

// setting is a part of a node's definition: a text, expressions, or both.
type setting struct {
	name, text string
	terms      []*term
}

func (s setting) String() string {
	if s.text == "" {
		return printTerms(s.terms)
	}
	if len(s.terms) == 0 {
		return s.text
	}
	return s.text + " on " + printTerms(s.terms)
}

// stateSpec is one state that a node registers.
type stateSpec struct {
	name string
	kind savepoint.Kind
	// shape builds the serializer around the row. It is nil where only the savepoint can tell.
	shape shape
	// row is what the state holds of its input. It is the last ROW of the shape, and may be nil.
	row []column
	// inMapKey says that the row is a map's key, and byContent that retractions find it by all its fields.
	inMapKey, byContent bool
	ttl                 ttl
}

func (l *layout) state(name string) *stateSpec {
	for i := range l.states {
		if l.states[i].name == name {
			return &l.states[i]
		}
	}
	return nil
}

func (s *stateSpec) serializer() *snapshot.Node { return s.shape(snapshot.NewRow(rowOf(s.row))) }

// shape is a serializer tree with a gap for the row.
type shape func(row *snapshot.Node) *snapshot.Node

func theRow(row *snapshot.Node) *snapshot.Node { return row }

func of(kind snapshot.Kind, children ...shape) shape {
	return func(row *snapshot.Node) *snapshot.Node {
		n := snapshot.New(kind)
		for _, child := range children {
			n.Children = append(n.Children, child(row))
		}
		return n
	}
}

func projection(columns []column) shape {
	return func(*snapshot.Node) *snapshot.Node { return snapshot.NewRow(rowOf(columns)) }
}

var (
	aBoolean = of(snapshot.Boolean)
	anInt    = of(snapshot.Integer)
	aLong    = of(snapshot.Long)
	rowList  = of(snapshot.List, theRow)
)

// ttl says whether values carry a timestamp.
type ttl uint8

const (
	ttlOff ttl = iota
	ttlOn
	// ttlUnknown is for plans from before Flink 1.18, which leave it to the job's configuration.
	ttlUnknown
)

// ttl reads the time to live of the state of one input, a duration such as "0 ms" or "36 h".
func (n *node) ttl(input int) ttl {
	for _, state := range n.spec.get("state").list() {
		if state.get("index").number() != input {
			continue
		}
		duration := strings.TrimSpace(state.get("ttl").text())
		amount := duration[:len(duration)-len(strings.TrimLeft(duration, "0123456789"))]
		if amount == "" {
			state.get("ttl").expected("a duration such as \"0 ms\" or \"7 d\"")
		}
		if strings.Trim(amount, "0") == "" {
			return ttlOff
		}
		return ttlOn
	}
	return ttlUnknown
}

func choice(name string, isFirst bool, first, second string) setting {
	if isFirst {
		return setting{name: name, text: first}
	}
	return setting{name: name, text: second}
}

// windowSettings covers all that decides which window a row belongs to.
func (n *node) windowSettings(windowing value, input []column) []setting {
	s := setting{name: "window", text: window(windowing)}
	for _, member := range []string{"timeAttributeIndex", "windowStart", "windowEnd"} {
		if index := windowing.get(member); !index.missing && input != nil {
			s.terms = append(s.terms, pick(input, index).term)
		}
	}
	clock := choice("time of the windows", windowing.get("isRowtime").flag(), "event time", "processing time")
	return []setting{s, clock, n.timeZone(windowing.get("timeAttributeType"))}
}

// timeZone shifts the bounds of windows over TIMESTAMP_LTZ.
func (n *node) timeZone(timeType value) setting {
	s := setting{name: "time zone of the windows"}
	if timeType.get("type").textOr("") == "TIMESTAMP_WITH_LOCAL_TIME_ZONE" {
		s.text = n.spec.get("configuration", "table.local-time-zone").textOr("default")
	}
	return s
}
