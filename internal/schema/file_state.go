package schema

import (
	"maps"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"statemig/internal/rowdata"
	"statemig/internal/savepoint"
	"statemig/internal/snapshot"
	"statemig/internal/textfile"
)

func (p *parser) state(n *yaml.Node) State {
	s := State{Position: positionOf(n)}
	optionalFlag := func(n *yaml.Node) *bool { value := p.flag(n); return &value }
	// The rules are checked against the type, which may stand after them.
	var rules []func()
	later := func(read func(*State, *yaml.Node)) func(*yaml.Node) {
		return func(n *yaml.Node) { rules = append(rules, func() { read(&s, n) }) }
	}
	p.mapping(n, "a state", fields{
		"operator":      func(n *yaml.Node) { s.Operator = p.name(n) },
		"name":          func(n *yaml.Node) { s.Name = p.name(n) },
		"previous-name": func(n *yaml.Node) { s.PreviousName = p.name(n) },
		"kind":          func(n *yaml.Node) { s.Kind = p.kind(n) },
		"ttl":           func(n *yaml.Node) { s.TTL = p.ttl(n) },
		"key":           func(n *yaml.Node) { s.Key = p.serializer(n) },
		"namespace":     func(n *yaml.Node) { s.Namespace = p.serializer(n) },
		"type":          func(n *yaml.Node) { s.Type = p.serializer(n) },
		"previous": func(n *yaml.Node) {
			if s.Positional = strings.EqualFold(strings.TrimSpace(p.text(n)), "positional"); !s.Positional {
				s.Previous = p.serializer(n)
			}
		},
		"new":         func(n *yaml.Node) { s.New = p.flag(n) },
		"remove":      func(n *yaml.Node) { s.Remove = p.flag(n) },
		"prebuilt":    func(n *yaml.Node) { s.Prebuilt = p.flag(n) },
		"descriptor":  func(n *yaml.Node) { s.Descriptor = p.name(n) },
		"deep":        func(n *yaml.Node) { s.Deep = optionalFlag(n) },
		"widen":       func(n *yaml.Node) { s.Widen = optionalFlag(n) },
		"drop":        later(p.drop),
		"rename":      later(p.rename),
		"defaults":    later(p.defaults),
		"null-layout": later(p.nullLayout),
	})
	switch {
	case s.Operator == "" || s.Name == "":
		p.failf(n, "a state needs operator: and name:")
	case s.Remove && (s.PreviousName != "" || s.New):
		p.failf(n, "a state that is removed cannot also be renamed or new")
	case s.Type == nil && (len(rules) > 0 || s.Previous != nil || s.Positional):
		p.failf(n, "previous: and the field rules need the new type:")
	}
	for _, rule := range rules {
		if p.err == nil {
			rule()
		}
	}
	return s
}

func (p *parser) serializer(n *yaml.Node) *snapshot.Node {
	node, err := snapshot.Parse(p.text(n))
	if err != nil {
		p.failInText(n, err)
		return nil
	}
	for _, row := range node.Rows() {
		if names := row.Type.Names(); !row.Type.Named() && slices.Max(names) != "" {
			p.failf(n, "a row has both named and nameless (_) fields; name them all")
		}
	}
	return node
}

func (p *parser) kind(n *yaml.Node) savepoint.Kind {
	kind := savepoint.Kind(textfile.PlainWord(p.text(n)))
	if !slices.Contains(savepoint.Kinds, kind) {
		p.failf(n, "%q is not a kind of state; the kinds are %v", n.Value, savepoint.Kinds)
	}
	return kind
}

func (p *parser) ttl(n *yaml.Node) TTL {
	text := TTL(strings.ToLower(strings.TrimSpace(p.text(n))))
	switch on, isFlag := parseFlag(string(text)); {
	case isFlag && on:
		return TTLOn
	case isFlag:
		return TTLOff
	case text != TTLAdd && text != TTLStrip:
		p.failf(n, "ttl is true, false, add or strip, not %q", n.Value)
	}
	return text
}

// fieldTypes lists the types at each path of a serializer. A map's key and value may share a path.
func fieldTypes(tree *snapshot.Node) map[string][]*rowdata.Type {
	types := map[string][]*rowdata.Type{}
	var visit func(t *rowdata.Type, path string)
	visit = func(t *rowdata.Type, path string) {
		if t == nil || t.NeedsStored() {
			return
		}
		visit(t.Key, path)
		visit(t.Element, path)
		for _, field := range t.Fields {
			fieldPath := JoinPath(path, field.Name)
			types[fieldPath] = append(types[fieldPath], field.Type)
			visit(field.Type, fieldPath)
		}
	}
	tree.Contains(func(node *snapshot.Node) bool { visit(node.Type, ""); return false })
	return types
}

// newPath reads the path of a field of the new type.
func (p *parser) newPath(types map[string][]*rowdata.Type, n *yaml.Node) string {
	path := CleanPath(n.Value)
	if types[path] == nil {
		p.failf(n, "the new type has no field %s%s", n.Value, didYouMean(path, slices.Sorted(maps.Keys(types))))
	}
	return path
}

func (p *parser) drop(s *State, n *yaml.Node) {
	for _, path := range p.texts(n) {
		s.Drop = append(s.Drop, CleanPath(path))
	}
}

func parentPath(path string) (parent string) {
	names := SplitPath(path)
	for _, name := range names[:len(names)-1] {
		parent = JoinPath(parent, name)
	}
	return parent
}

func (p *parser) rename(s *State, n *yaml.Node) {
	s.Rename = map[string]string{}
	types := fieldTypes(s.Type)
	p.pairs(n, "rename (new path: old path)", func(key, value *yaml.Node) {
		s.Rename[p.newPath(types, key)] = CleanPath(p.name(value))
	})
	// oldPath follows the renames of a new path's parents.
	var oldPath func(path string) string
	oldPath = func(path string) string {
		if path == "" {
			return ""
		}
		names := SplitPath(path)
		if renamed, ok := s.Rename[path]; ok {
			names = SplitPath(renamed)
		}
		return JoinPath(oldPath(parentPath(path)), names[len(names)-1])
	}
	p.pairs(n, "rename", func(key, value *yaml.Node) {
		from, parent := CleanPath(value.Value), parentPath(CleanPath(key.Value))
		if parentPath(from) != parent && parentPath(from) != oldPath(parent) {
			p.failf(value, "%s and %s are in different rows; a field can be renamed only within its row", key.Value, value.Value)
		}
		if s.Previous != nil && fieldTypes(s.Previous)[oldPath(CleanPath(key.Value))] == nil && fieldTypes(s.Previous)[CleanPath(key.Value)] == nil {
			p.failf(value, "previous has no field %s%s", value.Value, didYouMean(from, slices.Sorted(maps.Keys(fieldTypes(s.Previous)))))
		}
	})
}

func (p *parser) defaults(s *State, n *yaml.Node) {
	s.Defaults = map[string]string{}
	types := fieldTypes(s.Type)
	p.pairs(n, "defaults (path: SQL literal)", func(key, value *yaml.Node) {
		path := p.newPath(types, key)
		for _, t := range types[path] {
			s.Defaults[path] = literalOf(p.text(value), value, t)
			if _, err := rowdata.ParseLiteral(s.Defaults[path], t); err != nil {
				p.failf(value, "the default of %s: %v", path, err)
			}
		}
	})
}

// literalOf puts back the quotes of a SQL string that YAML took for its own, and accepts bare text and
// bare dates where they can mean nothing else.
func literalOf(text string, n *yaml.Node, t *rowdata.Type) string {
	if textfile.IsNull(n) {
		return "NULL"
	}
	_, err := rowdata.ParseLiteral(text, t.WithNotNull(false))
	isText := t.Kind == rowdata.Char || t.Kind == rowdata.VarChar
	isQuoted := strings.HasPrefix(strings.TrimSpace(text), "'")
	if isText && !isQuoted && (err != nil || n.Style == yaml.SingleQuotedStyle) {
		return rowdata.QuoteString(text)
	}
	if _, quotedErr := rowdata.ParseLiteral(rowdata.QuoteString(text), t); err != nil && !isText && quotedErr == nil {
		return rowdata.QuoteString(text)
	}
	return text
}

func (p *parser) nullLayout(s *State, n *yaml.Node) {
	style := func(n *yaml.Node) rowdata.NullStyle {
		for _, style := range []rowdata.NullStyle{rowdata.Plain, rowdata.Reserved} {
			if strings.EqualFold(strings.TrimSpace(p.text(n)), style.String()) {
				return style
			}
		}
		p.failf(n, "a null layout is plain or reserved, not %q", n.Value)
		return rowdata.UnknownStyle
	}
	if n.Kind != yaml.MappingNode {
		s.NullLayout = NullLayout{EveryRow: style(n)}
		return
	}
	s.NullLayout = NullLayout{}
	types := fieldTypes(s.Type)
	p.pairs(n, "null-layout", func(key, value *yaml.Node) {
		switch key.Value {
		case "", ".":
			s.NullLayout[""] = style(value)
		case EveryRow:
			s.NullLayout[EveryRow] = style(value)
		default:
			s.NullLayout[p.newPath(types, key)] = style(value)
		}
	})
}
