package sqlplan

import (
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"statemig/internal/textfile"
)

// document keeps the first fault found in a plan, so that reading needs no check after each step.
type document struct {
	file string
	err  error
}

// value is a place in a plan's JSON. A member that is missing or null is a value too: it stands at its
// parent, and reading it as a number or a text is a fault.
type value struct {
	doc     *document
	at      *yaml.Node
	name    string
	missing bool
}

func (v value) failf(format string, args ...any) {
	if v.doc.err == nil {
		v.doc.err = textfile.Errorf(v.doc.file, v.at, format, args...)
	}
}

func (v value) expected(what string) {
	if v.missing {
		v.failf("%q is missing here; use the plan as COMPILE PLAN wrote it", v.name)
	} else {
		v.failf("%q must be %s; use the plan as COMPILE PLAN wrote it", v.name, what)
	}
}

func (v value) isObject() bool { return !v.missing && v.at.Kind == yaml.MappingNode }

// get follows a path of members.
func (v value) get(path ...string) value {
	for _, name := range path {
		member := value{doc: v.doc, at: v.at, name: name, missing: true}
		for i := 0; v.isObject() && i+1 < len(v.at.Content); i += 2 {
			if v.at.Content[i].Value == name && !textfile.IsNull(v.at.Content[i+1]) {
				member.at, member.missing = v.at.Content[i+1], false
			}
		}
		v = member
	}
	return v
}

// members lists an object's member names in alphabetical order.
func (v value) members() []string {
	var names []string
	for i := 0; v.isObject() && i < len(v.at.Content); i += 2 {
		names = append(names, v.at.Content[i].Value)
	}
	slices.Sort(names)
	return names
}

// list reads an array. Flink leaves out empty ones.
func (v value) list() []value {
	if v.missing {
		return nil
	}
	if v.at.Kind != yaml.SequenceNode {
		v.expected("an array")
		return nil
	}
	items := make([]value, len(v.at.Content))
	for i, item := range v.at.Content {
		items[i] = value{doc: v.doc, at: item, name: v.name, missing: textfile.IsNull(item)}
	}
	return items
}

func (v value) text() string {
	if v.missing || v.at.Kind != yaml.ScalarNode {
		v.expected("a string")
		return ""
	}
	return v.at.Value
}

func (v value) textOr(fallback string) string {
	if v.missing {
		return fallback
	}
	return v.text()
}

func (v value) number() int {
	n, err := strconv.ParseInt(v.at.Value, 10, 32)
	if v.missing || err != nil {
		v.expected("a whole number")
	}
	return int(n)
}

// flag reads a boolean. Flink leaves out false ones.
func (v value) flag() bool {
	if !v.missing && v.at.Tag != "!!bool" {
		v.expected("true or false")
	}
	return !v.missing && v.at.Value == "true"
}

// canonical prints the value so that equal JSON gives equal text, without the members named.
func (v value) canonical(without ...string) string {
	var out strings.Builder
	v.print(&out, without)
	return out.String()
}

func (v value) print(out *strings.Builder, without []string) {
	var parts []value
	brackets := "[]"
	switch {
	case v.missing:
		out.WriteString("none")
		return
	case v.at.Kind == yaml.ScalarNode:
		out.WriteString(v.at.Value)
		return
	case v.isObject():
		brackets = "{}"
		for i := 0; i+1 < len(v.at.Content); i += 2 {
			if name, member := v.at.Content[i].Value, v.at.Content[i+1]; !textfile.IsNull(member) && !slices.Contains(without, name) {
				parts = append(parts, value{doc: v.doc, at: member, name: name})
			}
		}
		slices.SortFunc(parts, func(a, b value) int { return strings.Compare(a.name, b.name) })
	default:
		parts = v.list()
	}
	out.WriteByte(brackets[0])
	for i, part := range parts {
		if i > 0 {
			out.WriteString(", ")
		}
		if v.isObject() {
			out.WriteString(part.name + ": ")
		}
		part.print(out, without)
	}
	out.WriteByte(brackets[1])
}
