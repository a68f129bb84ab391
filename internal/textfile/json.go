package textfile

import (
	"bytes"
	"encoding/json"
	"errors"
	"strconv"
	"strings"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"
)

// jsonParser builds from valid JSON the tree that the YAML parser would.
type jsonParser struct {
	text    []byte
	decoder *json.Decoder
	nodes   int

	offset, line, column int
}

func parseJSON(text []byte) (*yaml.Node, error) {
	p := &jsonParser{text: text, decoder: json.NewDecoder(bytes.NewReader(text)), line: 1, column: 1}
	p.decoder.UseNumber()
	return p.value(0)
}

func (p *jsonParser) value(depth int) (*yaml.Node, error) {
	p.moveTo(len(p.text) - len(bytes.TrimLeft(p.text[p.decoder.InputOffset():], " \t\n,:")))
	n := &yaml.Node{Kind: yaml.ScalarNode, Line: p.line, Column: p.column}
	p.nodes++
	if err := checkLimits(n, p.nodes, depth); err != nil {
		return nil, err
	}
	token, err := p.decoder.Token()
	if err != nil {
		return nil, Errorf("", n, "not valid JSON: %v", err)
	}
	switch token := token.(type) {
	case json.Delim:
		n.Kind, n.Tag = yaml.SequenceNode, "!!seq"
		if token == '{' {
			n.Kind, n.Tag = yaml.MappingNode, "!!map"
		}
		return n, p.children(n, depth)
	case string:
		n.Tag, n.Value, n.Style = "!!str", token, yaml.DoubleQuotedStyle
	case json.Number:
		n.Tag, n.Value = "!!int", token.String()
		if strings.ContainsAny(n.Value, ".eE") {
			n.Tag = "!!float"
		}
	case bool:
		n.Tag, n.Value = "!!bool", strconv.FormatBool(token)
	default:
		n.Tag, n.Value = "!!null", "null"
	}
	return n, nil
}

func (p *jsonParser) children(parent *yaml.Node, depth int) error {
	for p.decoder.More() {
		child, err := p.value(depth + 1)
		if err != nil {
			return err
		}
		parent.Content = append(parent.Content, child)
	}
	if _, err := p.decoder.Token(); err != nil {
		return Errorf("", parent, "not valid JSON: %v", err)
	}
	return nil
}

func (p *jsonParser) moveTo(offset int) {
	for ; p.offset < offset; p.offset++ {
		if c := p.text[p.offset]; c == '\n' {
			p.line, p.column = p.line+1, 1
		} else if utf8.RuneStart(c) {
			p.column++
		}
	}
}

func jsonSyntaxError(text []byte) error {
	p := &jsonParser{text: text, line: 1, column: 1}
	message := "not valid JSON"
	if syntax, ok := errors.AsType[*json.SyntaxError](json.Unmarshal(text, new(json.RawMessage))); ok {
		p.moveTo(int(syntax.Offset) - 1)
		message += ": " + syntax.Error()
	}
	return &Error{Line: p.line, Column: p.column, Message: message}
}
