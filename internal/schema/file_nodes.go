package schema

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"go.yaml.in/yaml/v3"

	"statemig/internal/javaio"
	"statemig/internal/rowdata"
	"statemig/internal/textfile"
)

// parser reads YAML nodes, and keeps the first failure.
type parser struct {
	file  string
	lines []string
	err   error
}

// fields has the reader of each key that a mapping may have.
type fields map[string]func(*yaml.Node)

func positionOf(n *yaml.Node) Position { return Position{Line: n.Line, Column: n.Column} }

func (p *parser) failf(at *yaml.Node, format string, args ...any) {
	if p.err == nil {
		p.err = textfile.Errorf(p.file, at, format, args...)
	}
}

func didYouMean(word string, candidates []string) string {
	if nearest := textfile.Nearest(word, candidates); nearest != "" {
		return fmt.Sprintf(" (did you mean %q?)", nearest)
	}
	return ""
}

func (p *parser) pairs(n *yaml.Node, what string, visit func(key, value *yaml.Node)) {
	if n.Kind != yaml.MappingNode {
		p.failf(n, "%s must be a mapping of keys to values", what)
		return
	}
	for i := 0; i+1 < len(n.Content) && p.err == nil; i += 2 {
		visit(n.Content[i], n.Content[i+1])
	}
}

// mapping takes keys in any letter case, and _ for -. A key with no value is as if left out.
func (p *parser) mapping(n *yaml.Node, what string, known fields) {
	seen := map[string]bool{}
	p.pairs(n, what, func(key, value *yaml.Node) {
		name := textfile.PlainWord(key.Value)
		switch read, ok := known[name]; {
		case !ok && textfile.IsNull(value) && n.Style == yaml.FlowStyle && strings.ContainsAny(key.Value, " <>()"):
			p.failf(key, "a comma ends the value before %q; inside { } put a type in quotes", key.Value)
		case !ok:
			keys := slices.DeleteFunc(slices.Sorted(maps.Keys(known)), func(k string) bool { return k[0] == '$' })
			p.failf(key, "%q is not a key of %s%s; the keys are %s", key.Value, what, didYouMean(name, keys), strings.Join(keys, ", "))
		case seen[name]:
			p.failf(key, "%s is given twice", name)
		case !textfile.IsNull(value) || name == "name" && value.Value != "" || name == "type" && value.Value != "":
			read(value)
		}
		seen[name] = true
	})
}

func each[T any](p *parser, n *yaml.Node, read func(*yaml.Node) T) (items []T) {
	if n.Kind != yaml.SequenceNode {
		p.failf(n, "a list is expected here: start each entry with \"- \"")
		return nil
	}
	for _, item := range n.Content {
		items = append(items, read(item))
	}
	return items
}

func (p *parser) text(n *yaml.Node) string {
	if n.Kind != yaml.ScalarNode {
		p.failf(n, "one value is expected here, not a list or a mapping")
	}
	return n.Value
}

// texts takes a list, or one value as a list of one.
func (p *parser) texts(n *yaml.Node) []string {
	if n.Kind == yaml.ScalarNode {
		return []string{n.Value}
	}
	return each(p, n, p.text)
}

func (p *parser) name(n *yaml.Node) string {
	if text := p.text(n); text == "" || !javaio.FitsUTF(text) {
		p.failf(n, "a name must have from 1 to %d bytes", javaio.MaxUTF)
	}
	return n.Value
}

func parseFlag(text string) (value, ok bool) {
	switch strings.ToLower(strings.TrimSpace(text)) {
	case "true", "yes", "on":
		return true, true
	case "false", "no", "off":
		return false, true
	}
	return false, false
}

func (p *parser) flag(n *yaml.Node) bool {
	value, ok := parseFlag(p.text(n))
	if !ok {
		p.failf(n, "%q is not true or false", n.Value)
	}
	return value
}

func (p *parser) number(n *yaml.Node) int {
	value, err := strconv.Atoi(strings.TrimSuffix(strings.TrimSpace(p.text(n)), ".0"))
	if err != nil || value < 1 {
		p.failf(n, "%q is not a whole number from 1 up", n.Value)
	}
	return value
}

// failInText places a fault within a scalar. YAML folds white space and strips quotes, so the place
// is found by matching the scalar's other characters against the file's, in order.
func (p *parser) failInText(n *yaml.Node, err error) {
	var syntax *rowdata.SyntaxError
	at := *n
	if errors.As(err, &syntax) && n.Line >= 1 && syntax.Offset <= len(n.Value) {
		before := []rune(strings.Join(strings.Fields(n.Value[:syntax.Offset]), ""))
		if line, column, found := p.follow(n, before); found {
			at.Line, at.Column = line, column
		}
	}
	p.failf(&at, "%v", err)
}

// follow returns the place of the first character after the given ones.
func (p *parser) follow(n *yaml.Node, before []rune) (line, column int, found bool) {
	first, skip := n.Line, n.Column-1
	switch n.Style {
	case yaml.LiteralStyle, yaml.FoldedStyle:
		first, skip = n.Line+1, 0
	case yaml.SingleQuotedStyle, yaml.DoubleQuotedStyle:
		skip++
	}
	atEnd := len(before) == len([]rune(strings.Join(strings.Fields(n.Value), "")))
	for line = first; line <= len(p.lines); line, skip = line+1, 0 {
		for i, r := range []rune(p.lines[line-1]) {
			switch {
			case i < skip || unicode.IsSpace(r):
			case len(before) == 0:
				return line, i + 1, true
			case r == before[0]:
				if before = before[1:]; len(before) == 0 && atEnd {
					return line, i + 2, true
				}
			}
		}
	}
	return 0, 0, false
}
