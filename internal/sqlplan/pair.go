package sqlplan

import (
	"fmt"
	"maps"
	"slices"
	"strings"
)

// pairing says which node of the new plan each old node has become. Ids cannot, since they shift
// whenever a node comes or goes and whenever a JVM has compiled something before.
type pairing struct {
	*lineage
	newOf, oldOf map[*node]*node
	// rivals has, for an old node left unpaired, the new nodes that fit it and others equally well.
	rivals map[*node][]*node

	facts   map[*node]*surroundings
	numbers map[string]int
	scores  map[[2]*node]int
}

// surroundings describes a node's place in its plan, in ways that passing nodes do not change.
// Equal descriptions have equal numbers.
type surroundings struct {
	// anchors are the nearest nodes that are not passing ones, from this one upstream, and filters are
	// the conditions on the way.
	anchors []*node
	filters []*term
	sources []*node
	// upstream numbers the tree of nodes that feed it. downstream and sinks number what it feeds.
	upstream          int
	downstream, sinks []int
}

func pair(before, after *Plan, l *lineage) *pairing {
	p := &pairing{
		lineage: l, newOf: map[*node]*node{}, oldOf: map[*node]*node{}, rivals: map[*node][]*node{},
		facts: map[*node]*surroundings{}, numbers: map[string]int{}, scores: map[[2]*node]int{},
	}
	p.survey(before)
	p.survey(after)
	for _, a := range before.nodes {
		for _, b := range after.nodes {
			if a.isSource() && b.isSource() && a.table.identity() == b.table.identity() {
				l.oldTable[b] = a.table
			}
		}
	}
	if sameButForIDs(before, after) {
		for i, a := range before.nodes {
			p.join(a, after.nodes[i])
		}
		return p
	}
	// Sources come first, since terms are compared by them. Sinks come last, when what feeds them is known.
	matchTables := func(sources bool) {
		p.match(before, after, func(a, b *node) bool {
			return a.table != nil && a.isSource() == sources && a.table.identity() == b.table.identity()
		})
		p.match(before, after, func(a, b *node) bool {
			renamed := a.table != nil && a.table.options != "" && a.table.options == b.table.options
			return renamed && a.isSource() == sources && !after.uses(a) && !before.uses(b)
		})
	}
	matchTables(true)
	clear(l.equal)
	p.match(before, after, func(a, b *node) bool { return a.table == nil && p.shareASource(a, b) })
	matchTables(false)
	return p
}

func (n *node) isSource() bool { return n.table != nil && len(n.inputs) == 0 }

// uses reports whether the plan reads, or writes, the table that n does.
func (p *Plan) uses(n *node) bool {
	return slices.ContainsFunc(p.nodes, func(own *node) bool {
		return own.kind == n.kind && own.table.identity() == n.table.identity()
	})
}

func sameButForIDs(before, after *Plan) bool {
	position := map[*node]int{}
	for _, plan := range []*Plan{before, after} {
		for i, n := range plan.nodes {
			position[n] = i
		}
	}
	return slices.EqualFunc(before.nodes, after.nodes, func(a, b *node) bool {
		return a == b || a.spec.canonical("id") == b.spec.canonical("id") &&
			slices.EqualFunc(a.inputs, b.inputs, func(x, y *node) bool { return position[x] == position[y] })
	})
}

func (p *pairing) join(a, b *node) {
	p.newOf[a], p.oldOf[b] = b, a
	delete(p.rivals, a)
	if a.isSource() {
		p.oldTable[b] = a.table
	}
}

func (p *pairing) number(parts ...any) int {
	return remember(p.numbers, fmt.Sprintln(parts...), func() int { return len(p.numbers) })
}

func distinct[T comparable](lists ...[]T) []T {
	var all []T
	seen := map[T]bool{}
	for _, item := range slices.Concat(lists...) {
		if !seen[item] {
			all, seen[item] = append(all, item), true
		}
	}
	return all
}

func sortedSet(numbers []int) []int { return slices.Compact(slices.Sorted(slices.Values(numbers))) }

func (p *pairing) survey(plan *Plan) {
	for _, n := range plan.nodes {
		own := &surroundings{filters: n.filters}
		var feeds [][]int
		for _, input := range n.inputs {
			in := p.facts[input]
			own.sources = distinct(own.sources, in.sources)
			if n.kind.role == passing {
				own.anchors, own.filters = distinct(own.anchors, in.anchors), distinct(own.filters, in.filters)
			}
			var anchors []int
			for _, anchor := range in.anchors {
				anchors = append(anchors, p.facts[anchor].upstream)
			}
			feeds = append(feeds, sortedSet(anchors))
		}
		if n.kind.role != passing {
			own.anchors = []*node{n}
		}
		if n.isSource() {
			own.sources = []*node{n}
		}
		own.upstream, p.facts[n] = p.number(n.family(), n.tableIdentity(), feeds), own
	}
	for _, n := range slices.Backward(plan.nodes) {
		p.surveyDownstream(n)
	}
}

func (n *node) tableIdentity() string {
	if n.table == nil {
		return ""
	}
	return n.table.identity()
}

// surveyDownstream passes what a node feeds on to its inputs.
func (p *pairing) surveyDownstream(n *node) {
	own := p.facts[n]
	if own.downstream, own.sinks = sortedSet(own.downstream), sortedSet(own.sinks); n.table != nil && !n.isSource() {
		own.sinks = []int{p.number(n.table.identity())}
	}
	var keys []*term
	if n.layout != nil {
		keys = termsOf(n.layout.keys[0].columns)
	}
	for i, input := range n.inputs {
		feeds := own.downstream
		if n.kind.role != passing {
			feeds = []int{p.number(n.family(), i, n.tableIdentity(), printTerms(keys), feeds)}
		} else if len(n.filters) > 0 {
			feeds = []int{p.number(printTerms(n.filters), feeds)}
		}
		in := p.facts[input]
		in.downstream, in.sinks = append(in.downstream, feeds...), append(in.sinks, own.sinks...)
	}
}

func (p *pairing) shareASource(a, b *node) bool {
	before, after := p.facts[a].sources, p.facts[b].sources
	return len(before)+len(after) == 0 || slices.ContainsFunc(after, func(source *node) bool {
		table := p.oldTable[source]
		return table != nil && slices.ContainsFunc(before, func(old *node) bool { return old.table.identity() == table.identity() })
	})
}

// match pairs two nodes when each is the other's one best candidate, until no more can be paired.
func (p *pairing) match(before, after *Plan, eligible func(a, b *node) bool) {
	candidates := map[*node][]*node{}
	for _, a := range before.nodes {
		for _, b := range after.nodes {
			if a.typeName != "exchange" && a.family() == b.family() && (a.table == nil) == (b.table == nil) && eligible(a, b) {
				candidates[a], candidates[b] = append(candidates[a], b), append(candidates[b], a)
			}
		}
	}
	for progress := true; progress; {
		progress = false
		for _, a := range before.nodes {
			if p.newOf[a] != nil || candidates[a] == nil {
				continue
			}
			best := bestOf(candidates[a], p.oldOf, func(b *node) int { return p.score(a, b) })
			delete(p.rivals, a)
			for _, b := range best {
				suitors := bestOf(candidates[b], p.newOf, func(other *node) int { return p.score(other, b) })
				if len(best) == 1 && slices.Equal(suitors, []*node{a}) {
					p.join(a, b)
					progress = true
				} else if slices.Contains(suitors, a) {
					p.rivals[a] = append(p.rivals[a], b)
				}
			}
		}
	}
}

func bestOf(candidates []*node, taken map[*node]*node, score func(*node) int) (best []*node) {
	top := -1
	for _, candidate := range candidates {
		if taken[candidate] != nil {
			continue
		}
		if own := score(candidate); own > top {
			top, best = own, []*node{candidate}
		} else if own == top {
			best = append(best, candidate)
		}
	}
	return best
}

// score ranks a candidate. Each likeness outweighs all that follow it.
func (p *pairing) score(a, b *node) int {
	const inputsPaired = 1 << 8
	score := remember(p.scores, [2]*node{a, b}, func() (score int) {
		before, after := p.facts[a], p.facts[b]
		for weight, alike := range map[int]bool{
			1 << 9: before.upstream == after.upstream,
			1 << 7: a.layout == nil || b.layout == nil || len(p.keyChanges(a.layout, b.layout)) == 0,
			1 << 6: p.sameSet(p.filtersInto(a), p.filtersInto(b)),
			1 << 5: a.layout == nil || b.layout == nil || len(p.settingChanges(a.layout, b.layout)) == 0,
			1 << 4: !a.isSource() && allFound(termsOf(a.columns), termsOf(b.columns), p.related),
			1 << 3: slices.Equal(before.downstream, after.downstream),
			1 << 2: slices.Equal(before.sinks, after.sinks),
			1 << 1: a.isSource() && allFound(termsOf(a.columns), termsOf(b.columns), p.related),
		} {
			if alike {
				score |= weight
			}
		}
		return score
	})
	if lost, gained := p.inputChanges(a, b); len(lost)+len(gained) == 0 {
		score |= inputsPaired
	}
	return score
}

// filtersInto lists the conditions between a node and the anchors that feed it, its own included.
func (p *pairing) filtersInto(n *node) []*term {
	filters := n.filters
	for _, input := range n.inputs {
		filters = distinct(filters, p.facts[input].filters)
	}
	return filters
}

// inputChanges lists the old anchors that no longer feed the node, and the new ones that did not before.
func (p *pairing) inputChanges(a, b *node) (lost, gained []*node) {
	feeds := func(n *node, i int) []*node {
		if i >= len(n.inputs) {
			return nil
		}
		return p.facts[n.inputs[i]].anchors
	}
	for i := range max(len(a.inputs), len(b.inputs)) {
		before, after := feeds(a, i), feeds(b, i)
		for _, anchor := range before {
			if !slices.Contains(after, p.newOf[anchor]) {
				lost = append(lost, anchor)
			}
		}
		for _, anchor := range after {
			if !slices.Contains(before, p.oldOf[anchor]) {
				gained = append(gained, anchor)
			}
		}
	}
	return lost, gained
}

func listNodes(nodes []*node) string {
	const most = 8
	names := map[int]string{}
	for _, n := range nodes {
		names[n.id] = n.String()
	}
	var texts []string
	for _, id := range slices.Sorted(maps.Keys(names)) {
		texts = append(texts, names[id])
	}
	if len(texts) > most {
		texts = append(texts[:most], fmt.Sprintf("%d more", len(texts)-most))
	}
	return strings.Join(texts, ", ")
}
