package schema

import (
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"statemig/internal/finding"
	"statemig/internal/textfile"
)

// FileVersion is the version of the schema file's format.
const FileVersion = 1

// Parse reads a schema file, YAML or JSON. Every failure is a *textfile.Error.
func Parse(name string, data []byte) (*Schema, error) {
	text, err := textfile.Decode(data)
	if err != nil {
		return nil, textfile.InFile(name, err)
	}
	root, err := textfile.ParseYAML(name, text)
	if err != nil {
		return nil, err
	}
	if textfile.IsNull(root) {
		return nil, &textfile.Error{File: name, Message: "the schema file is empty; `statemig inspect SAVEPOINT --emit-schema` prints one to start from"}
	}
	p := &parser{file: name, lines: strings.Split(string(text), "\n")}
	s := &Schema{Source: name, Options: map[string]string{}, OptionLines: map[string]int{}}
	p.mapping(root, "a schema file", fields{
		"version": func(n *yaml.Node) {
			if version := p.number(n); version != FileVersion {
				p.failf(n, "schema file version %d is not known; this statemig reads version %d", version, FileVersion)
			}
		},
		"options":   func(n *yaml.Node) { p.options(s, "", n) },
		"operators": func(n *yaml.Node) { s.Operators = each(p, n, p.operator) },
		"states":    func(n *yaml.Node) { s.States = each(p, n, p.state) },
		"ignore":    func(n *yaml.Node) { s.Ignore = each(p, n, p.ignore) },
		"$schema":   func(*yaml.Node) {},
	})
	if p.err != nil {
		return nil, p.err
	}
	return s, nil
}

// options flattens nested keys with dots, as Flink's own configuration may be written.
func (p *parser) options(s *Schema, prefix string, n *yaml.Node) {
	p.pairs(n, "options", func(key, value *yaml.Node) {
		name := prefix + key.Value
		switch {
		case value.Kind == yaml.MappingNode && (strings.EqualFold(name, "rename-field") || strings.EqualFold(name, "path-prefix")):
			var items []string
			p.pairs(value, name, func(from, to *yaml.Node) { items = append(items, from.Value+"="+p.text(to)) })
			s.Options[name] = strings.Join(items, ",")
		case value.Kind == yaml.MappingNode:
			p.options(s, name+".", value)
			return
		default:
			s.Options[name] = strings.Join(p.texts(value), ",")
		}
		s.OptionLines[name] = key.Line
	})
}

func (p *parser) operator(n *yaml.Node) Operator {
	op := Operator{Position: positionOf(n)}
	p.mapping(n, "an operator", fields{
		"operator":        func(n *yaml.Node) { op.Operator = p.name(n) },
		"rename":          func(n *yaml.Node) { op.Rename = p.name(n) },
		"remove":          func(n *yaml.Node) { op.Remove = p.flag(n) },
		"new":             func(n *yaml.Node) { op.New = p.flag(n) },
		"parallelism":     func(n *yaml.Node) { op.Parallelism = p.number(n) },
		"max-parallelism": func(n *yaml.Node) { op.MaxParallelism = p.number(n) },
	})
	switch {
	case op.Operator == "":
		p.failf(n, "the entry needs operator: with a uid, an id or a name")
	case op.Remove && op.Rename != "":
		p.failf(n, "an operator is either renamed or removed, not both")
	}
	return op
}

func (p *parser) ignore(n *yaml.Node) Ignore {
	ignore := Ignore{Position: positionOf(n)}
	var codes []string
	for _, code := range finding.Codes() {
		codes = append(codes, string(code))
	}
	p.mapping(n, "an ignore entry", fields{
		"code": func(n *yaml.Node) {
			if ignore.Code = finding.Code(strings.ToLower(p.text(n))); !slices.Contains(codes, string(ignore.Code)) {
				p.failf(n, "%q is not a finding code%s; `statemig explain` lists them", n.Value, didYouMean(n.Value, codes))
			}
		},
		"operator": func(n *yaml.Node) { ignore.Operator = p.name(n) },
		"state":    func(n *yaml.Node) { ignore.State = p.name(n) },
		"reason":   func(n *yaml.Node) { ignore.Reason = p.text(n) },
	})
	if ignore.Code == "" {
		p.failf(n, "the entry needs the code: of the warning to ignore")
	}
	return ignore
}
