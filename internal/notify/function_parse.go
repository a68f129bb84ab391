package notify

import (
	"cmp"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"

	"statemig/internal/rowdata"
	"statemig/internal/textfile"
)

const functionVersion = "1"

// parser keeps its first error. Its methods take a nil node for a member that is left out.
type parser struct {
	*Function
	lines []string
	err   error
}

// ParseFunction reads a function file in YAML or JSON. Every failure is a *textfile.Error.
func ParseFunction(file string, data []byte) (*Function, error) {
	text, err := textfile.Decode(data)
	if err != nil {
		return nil, textfile.InFile(file, err)
	}
	root, err := textfile.ParseYAML(file, text)
	if err != nil {
		return nil, err
	}
	p := &parser{Function: &Function{file: file, root: root, rowtime: -1}, lines: strings.Split(string(text), "\n")}
	p.refuseTags(root)
	top := p.members(root, "the function file", []string{"version", "operator", "table"}, "key", "state", "on-broadcast", "on-notify")
	if version := p.text(top["version"]); version != functionVersion {
		p.failf(top["version"], "version %q is not known; this statemig reads version %s", version, functionVersion)
	}
	p.operator, p.keyType = p.scalar(top["operator"]), p.scalar(top["key"])
	for _, entry := range p.list(top["state"]) {
		p.declaration(entry)
	}
	p.tableArgument(top["table"])
	p.onBroadcast, p.onNotify = p.rules(top["on-broadcast"]), p.rules(top["on-notify"])
	if len(p.onBroadcast)+len(p.onNotify) == 0 {
		p.failf(root, "the function has no rules; add on-broadcast or on-notify")
	}
	if p.err != nil {
		return nil, p.err
	}
	return p.Function, nil
}

func (p *parser) failf(at *yaml.Node, format string, args ...any) {
	if p.err == nil {
		p.err = p.errorf(cmp.Or(at, p.root), format, args...)
	}
}

// refuseTags catches an unquoted negation. YAML reads it as a tag, and drops a lone "!" without a trace.
func (p *parser) refuseTags(n *yaml.Node) {
	if n.Kind == yaml.ScalarNode && n.Line >= 1 && n.Line <= len(p.lines) && strings.Contains(p.lines[n.Line-1], "!") {
		column := 0
		for _, r := range p.lines[n.Line-1] {
			if column++; column >= n.Column {
				if r == '!' {
					p.failf(n, "YAML takes a leading ! for a tag; put the whole expression in double quotes")
				}
				break
			}
		}
	}
	for _, child := range n.Content {
		p.refuseTags(child)
	}
}

func suggest(word string, choices []string) string {
	if nearest := textfile.Nearest(word, choices); nearest != "" {
		return fmt.Sprintf("did you mean %q?", nearest)
	}
	if len(choices) == 0 {
		return "there is none"
	}
	return "the choices are " + strings.Trim(fmt.Sprintf("%q", choices), "[]")
}

// members reads a mapping whose keys may be in any letter case, and have _ for -.
func (p *parser) members(n *yaml.Node, what string, required []string, optional ...string) map[string]*yaml.Node {
	found, known := map[string]*yaml.Node{}, slices.Concat(required, optional)
	if n == nil || n.Kind != yaml.MappingNode {
		p.failf(n, "%s must be a mapping with the keys %s", what, strings.Join(known, ", "))
		return found
	}
	for pair := range slices.Chunk(n.Content, 2) {
		name := textfile.PlainWord(pair[0].Value)
		if !slices.Contains(known, name) {
			p.failf(pair[0], "%s has no key %q; %s", what, pair[0].Value, suggest(name, known))
		} else if found[name] != nil {
			p.failf(pair[0], "the key %q is given twice", name)
		}
		found[name] = pair[1]
	}
	for _, name := range required {
		if found[name] == nil {
			p.failf(n, "%s needs the key %q", what, name)
		}
	}
	return found
}

// list also takes a single item for a list of one.
func (p *parser) list(n *yaml.Node) []*yaml.Node {
	switch {
	case n == nil || textfile.IsNull(n):
		return nil
	case n.Kind == yaml.SequenceNode:
		return n.Content
	}
	return []*yaml.Node{n}
}

func (p *parser) scalar(n *yaml.Node) *yaml.Node {
	if n != nil && (n.Kind != yaml.ScalarNode || n.Value == "") {
		p.failf(n, "one piece of text is needed here")
	}
	return n
}

func (p *parser) text(n *yaml.Node) string {
	if p.scalar(n) == nil {
		return ""
	}
	return n.Value
}

// choice returns one of choices, or "" for a member that is left out.
func (p *parser) choice(n *yaml.Node, what string, choices ...string) string {
	word := textfile.PlainWord(p.text(n))
	if i := slices.IndexFunc(choices, func(c string) bool { return textfile.PlainWord(c) == word }); i >= 0 {
		return choices[i]
	}
	if n != nil {
		p.failf(n, "%q is not %s; %s", n.Value, what, suggest(n.Value, choices))
	}
	return ""
}

func (p *parser) toggle(n *yaml.Node) bool {
	return p.choice(n, "a boolean", "true", "false") == "true"
}

func (p *parser) tableArgument(n *yaml.Node) {
	table := p.members(n, "table", []string{"traits", "type"}, "rowtime")
	traits := map[string]*yaml.Node{}
	for _, trait := range p.list(table["traits"]) {
		traits[p.choice(trait, "a trait", broadcastTrait, notifyTrait, setTrait, rowTrait)] = trait
	}
	other := cmp.Or(traits[setTrait], traits[rowTrait])
	isBroadcast := traits[broadcastTrait] != nil && other == nil
	switch p.notifies = traits[notifyTrait] != nil; {
	case p.notifies && !isBroadcast:
		p.failf(traits[notifyTrait], "the trait %s is only for a broadcast table; give the table the trait %s and no other semantics", notifyTrait, broadcastTrait)
	case !isBroadcast:
		p.failf(cmp.Or(other, table["traits"]), "the rows must be a broadcast table; give it the trait %s and no other semantics", broadcastTrait)
	case p.notifies && !slices.ContainsFunc(p.states, func(d declaration) bool { return !d.broadcast }):
		p.failf(traits[notifyTrait], "the trait %s needs set-scoped state, since the sets that hold it are the ones notified; declare a state with scope: set", notifyTrait)
	}
	var err error
	if p.table, err = rowdata.Parse(p.text(table["type"])); err != nil {
		p.failf(table["type"], "the table's type: %v", err)
	} else if p.table.Kind != rowdata.Row || !p.table.Named() {
		p.failf(table["type"], "the table's type must be a ROW with named fields, such as ROW<customer BIGINT, blocked BOOLEAN>")
	} else if table["rowtime"] != nil {
		p.rowtimeField(table["rowtime"])
	}
}

func (p *parser) rowtimeField(n *yaml.Node) {
	name := strings.Trim(p.text(n), "`")
	if p.rowtime = slices.Index(p.table.Names(), name); p.rowtime < 0 {
		p.failf(n, "the table has no field %q; %s", name, suggest(name, p.table.Names()))
	} else if t := p.table.Fields[p.rowtime].Type; t.Kind != rowdata.Timestamp && t.Kind != rowdata.TimestampLTZ {
		p.failf(n, "the rowtime must be a TIMESTAMP or TIMESTAMP_LTZ, and %s is %s", name, t)
	}
}

func (p *parser) declaration(n *yaml.Node) {
	entry := p.members(n, "a state entry", []string{"name", "scope"}, "as", "type", "null-layout", "ttl")
	d := declaration{
		at: entry["name"], name: p.text(entry["name"]), typeText: p.scalar(entry["type"]),
		broadcast: p.choice(entry["scope"], "a scope", "set", "broadcast") == "broadcast",
		ttlMillis: p.duration(entry["ttl"]),
	}
	switch p.choice(entry["null-layout"], "a null layout", "plain", "reserved") {
	case "plain":
		d.nullLayout = rowdata.Plain
	case "reserved":
		d.nullLayout = rowdata.Reserved
	}
	if d.name == everyState && (d.broadcast || len(entry) > 2) {
		p.failf(n, `"*" stands for every keyed state, so it takes scope: set and nothing else`)
	}
	d.alias = cmp.Or(p.text(entry["as"]), d.name)
	for _, earlier := range p.states {
		if earlier.name == d.name && earlier.broadcast == d.broadcast {
			p.failf(d.at, "state %q is declared twice", d.name)
		} else if earlier.alias == d.alias {
			p.failf(d.at, "two states are called %q; give one another name with as:", d.alias)
		}
	}
	p.states = append(p.states, d)
}

var (
	durationText = regexp.MustCompile(`^(\d+) *([a-z]+)$`)
	unitsOfTime  = map[string]time.Duration{
		"ms": time.Millisecond, "s": time.Second, "sec": time.Second, "second": time.Second, "m": time.Minute, "min": time.Minute,
		"minute": time.Minute, "h": time.Hour, "hour": time.Hour, "d": 24 * time.Hour, "day": 24 * time.Hour,
	}
)

// duration reads a time as Flink's configuration spells it, and returns milliseconds.
func (p *parser) duration(n *yaml.Node) int64 {
	if n == nil {
		return 0
	}
	if m := durationText.FindStringSubmatch(textfile.PlainWord(p.text(n))); m != nil {
		count, err := strconv.ParseInt(m[1], 10, 64)
		unit := cmp.Or(unitsOfTime[m[2]], unitsOfTime[strings.TrimSuffix(m[2], "s")]).Milliseconds()
		if err == nil && count > 0 && unit > 0 && count < math.MaxInt64/2/unit {
			return count * unit
		}
	}
	p.failf(n, "%q is not a time to live; write one such as 30 d, 12 h or 500 ms", n.Value)
	return 0
}

func (p *parser) rules(n *yaml.Node) (rules []ruleText) {
	for _, item := range p.list(n) {
		members := p.members(item, "a rule", nil, append([]string{"when", "emit"}, actionNames...)...)
		rule := ruleText{when: p.scalar(members["when"]), emit: members["emit"]}
		if rule.emit != nil && rule.emit.Kind != yaml.MappingNode {
			p.failf(rule.emit, "emit must be a mapping from column names to expressions; {} emits the key and the rowtime alone")
		}
		for a, name := range actionNames {
			if members[name] != nil && textfile.IsNull(members[name]) {
				p.failf(members[name], "%s is empty", name)
			}
			for _, write := range p.list(members[name]) {
				rule.writes = append(rule.writes, p.writes(action(a), write)...)
			}
		}
		if rule.emit == nil && len(rule.writes) == 0 {
			p.failf(item, "the rule does nothing; give it emit, %s", strings.Join(actionNames, ", "))
		}
		rules = append(rules, rule)
	}
	return rules
}

func (p *parser) writes(a action, n *yaml.Node) []writeText {
	w := writeText{action: a, at: n}
	switch a {
	case actionClear:
		w.arguments = map[string]*yaml.Node{"state": n}
	case actionClearTimers:
		if !p.toggle(n) {
			return nil
		}
	case actionSet, actionAdd:
		if short := p.valuesByState(a, n); short != nil {
			return short
		}
		w.arguments = p.members(n, a.String(), []string{"state", "value"})
	case actionRemove:
		w.arguments = p.members(n, "remove", []string{"state", "key"})
	case actionPut:
		w.arguments = p.members(n, "put", []string{"state", "key", "value"})
	case actionTimer:
		w.arguments = p.timerArguments(n)
	}
	p.scalar(w.arguments["state"])
	return []writeText{w}
}

// valuesByState reads the short form {count: state.count + 1}. It returns nil for the long one.
func (p *parser) valuesByState(a action, n *yaml.Node) (writes []writeText) {
	if n.Kind != yaml.MappingNode {
		return nil
	}
	for pair := range slices.Chunk(n.Content, 2) {
		if textfile.PlainWord(pair[0].Value) == "state" {
			return nil
		}
		writes = append(writes, writeText{action: a, at: pair[0], arguments: map[string]*yaml.Node{"state": pair[0], "value": pair[1]}})
	}
	return writes
}

// timerArguments leaves domain in its plain spelling, and delete only where it is true.
func (p *parser) timerArguments(n *yaml.Node) map[string]*yaml.Node {
	if n.Kind == yaml.ScalarNode {
		return map[string]*yaml.Node{"at": n}
	}
	arguments := p.members(n, "timer", nil, "at", "name", "domain", "service", "delete")
	p.scalar(arguments["service"])
	if domain := p.choice(arguments["domain"], "a time domain", "event", "processing"); domain != "" {
		arguments["domain"] = &yaml.Node{Value: domain}
	}
	if !p.toggle(arguments["delete"]) {
		delete(arguments, "delete")
	}
	if deletesByName := arguments["delete"] != nil && arguments["name"] != nil; deletesByName && arguments["at"] != nil {
		p.failf(n, "a named timer is deleted by its name alone; leave out at")
	} else if !deletesByName && arguments["at"] == nil {
		p.failf(n, `timer needs the key "at"`)
	}
	return arguments
}
