package schema

import (
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"
	"unicode"

	"go.yaml.in/yaml/v3"

	"statemig/internal/savepoint"
	"statemig/internal/snapshot"
)

// Emit writes the schema file that describes a savepoint as it is, for users to edit or commit.
func Emit(out io.Writer, catalog *savepoint.Catalog) error {
	operators, states := &yaml.Node{Kind: yaml.SequenceNode}, &yaml.Node{Kind: yaml.SequenceNode}
	nameless := false
	for _, op := range catalog.Operators {
		entry := mappingOf("operator", text(op.Label()))
		if entry.Content[1].LineComment = printable(op.Name); op.MaxParallelism > 0 && op.HasState() {
			entry.Content = append(entry.Content, text("max-parallelism"), plain(strconv.Itoa(op.MaxParallelism)))
		}
		if op.HasState() {
			operators.Content = append(operators.Content, entry)
		}
		for _, state := range op.States {
			states.Content = append(states.Content, stateEntry(op, state))
			for _, row := range state.Type.Rows() {
				nameless = nameless || !row.Type.Named()
			}
		}
	}
	root := mappingOf("version", plain(strconv.Itoa(FileVersion)))
	root.Content = append(root.Content, text("operators"), operators, text("states"), states)
	if nameless {
		root.HeadComment = "This Flink does not store the names of a row's top-level fields, so they appear as _.\n" +
			"To change a row, name its fields, copy it to previous:, and then edit type:."
	}
	var encoded, escaped strings.Builder
	encoder := yaml.NewEncoder(&encoded)
	encoder.SetIndent(2)
	if err := errors.Join(encoder.Encode(root), encoder.Close()); err != nil {
		return err
	}
	// The encoder lets through some characters that reorder a line. They are all within double quotes.
	for _, r := range encoded.String() {
		if r == '\n' || unicode.IsPrint(r) {
			escaped.WriteRune(r)
		} else {
			fmt.Fprintf(&escaped, `\U%08X`, r)
		}
	}
	_, err := io.WriteString(out, escaped.String())
	return err
}

func stateEntry(op *savepoint.Operator, state *savepoint.State) *yaml.Node {
	entry := mappingOf("operator", text(op.Label()))
	add := func(key string, value *yaml.Node) { entry.Content = append(entry.Content, text(key), value) }
	add("name", text(state.Name))
	add("kind", text(string(state.Kind)))
	if state.Kind.Keyed() && state.Kind != savepoint.Timer {
		if state.Readable() {
			add("ttl", plain(strconv.FormatBool(state.TTL)))
		}
		add("key", text(state.Key.String()))
		if state.Readable() && state.Namespace.Kind != snapshot.VoidNamespace {
			add("namespace", text(state.Namespace.String()))
		}
	}
	add("type", text(wholeType(state).String()))
	return entry
}

func mappingOf(key string, value *yaml.Node) *yaml.Node {
	return &yaml.Node{Kind: yaml.MappingNode, Content: []*yaml.Node{text(key), value}}
}

func text(value string) *yaml.Node {
	n := &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Value: strings.ToValidUTF8(value, "\uFFFD")}
	if printable(value) != value {
		n.Style = yaml.DoubleQuotedStyle
	}
	return n
}

func plain(value string) *yaml.Node { return &yaml.Node{Kind: yaml.ScalarNode, Value: value} }

func printable(value string) string {
	return strings.Map(func(r rune) rune {
		if !unicode.IsPrint(r) {
			return ' '
		}
		return r
	}, value)
}
