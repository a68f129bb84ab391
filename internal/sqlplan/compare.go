package sqlplan

import (
	"slices"

	"statemig/internal/finding"
)

// These compare a node with its successor, apart from the rows that they store.

func (l *lineage) keyChanges(before, after *layout) (findings []finding.Finding) {
	for i, a := range before.keys[:min(len(before.keys), len(after.keys))] {
		b := after.keys[i]
		var f finding.Finding
		switch {
		case !slices.EqualFunc(termsOf(a.columns), termsOf(b.columns), l.same):
			f = finding.KeyChanged.At("", "the %s %s", a.name, contrast(printTerms(termsOf(a.columns)), printTerms(termsOf(b.columns))))
		case !rowOf(a.columns).SameFieldTypes(rowOf(b.columns)) || !slices.EqualFunc(termsOf(a.columns), termsOf(b.columns), l.identical):
			f = finding.KeyChanged.At("", "the %s was %s, and is now %s", a.name, rowOf(named(a.columns)), rowOf(named(b.columns)))
		default:
			continue
		}
		findings = append(findings, f.WithHint("keep the key's columns, their order and their types; if a table only renamed one, pass --rename-field OLD=NEW"))
	}
	return findings
}

func (l *lineage) settingChanges(before, after *layout) (findings []finding.Finding) {
	for i, a := range before.settings[:min(len(before.settings), len(after.settings))] {
		b := after.settings[i]
		if a.text != b.text || !l.sameAll(a.terms, b.terms) && (a.text != "" || !l.sameSet(a.terms, b.terms)) {
			findings = append(findings, finding.OperatorChanged.At("", "the %s %s", a.name, contrast(a, b)))
		}
	}
	return findings
}

// feedChanges reports what changes the set of rows that reach a node with state.
func (p *pairing) feedChanges(before, after *node) (findings []finding.Finding) {
	lost, gained := p.inputChanges(before, after)
	switch {
	case slices.ContainsFunc(lost, func(n *node) bool { return p.rivals[n] != nil }):
		return []finding.Finding{finding.AmbiguousPairing.At("", "%s is fed by %s, which could not be paired", before, listNodes(lost))}
	case len(lost) > 0:
		return []finding.Finding{finding.OperatorChanged.At("", "%s was fed by %s, and is no longer in the same way", before, listNodes(lost))}
	case len(gained) > 0:
		findings = append(findings, finding.MissingHistory.At("", "%s is now also fed by %s", after, listNodes(gained)))
	}
	for i, input := range before.inputs[:min(len(before.inputs), len(after.inputs))] {
		was, is := p.facts[input].filters, p.facts[after.inputs[i]].filters
		if len(gained) > 0 && allFound(was, is, p.same) || p.sameSet(was, is) {
			continue
		}
		f := finding.FilterChanged.At("", "the filter ahead of %s %s", before, contrast(printTerms(was), printTerms(is)))
		if before.layout != nil && before.layout.retracts {
			f.Severity = finding.Error
		}
		if len(before.inputs) == 2 && len(after.inputs) == 2 && p.sameSet(was, p.facts[after.inputs[1-i]].filters) &&
			p.sameSet(p.facts[before.inputs[1-i]].filters, is) {
			return []finding.Finding{finding.OperatorChanged.At("", "the inputs of %s changed sides", before)}
		}
		findings = append(findings, f)
	}
	return findings
}

func sameColumns(a, b []column) bool { return rowOf(a).Equal(rowOf(b)) }

// opaqueChanges is for a node whose state statemig does not know. Nothing about it may change.
func (u *upgrade) opaqueChanges(before, after *node) []finding.Finding {
	reject := func(format string, args ...any) []finding.Finding {
		f := finding.UnsupportedNode.At("", "statemig cannot migrate the state of node %d (%s), and "+format,
			append([]any{before.id, before.spec.get("type").at.Value}, args...)...)
		if before.table != nil {
			f = f.WithHint("a sink's materializer can be migrated for a table that is not temporary, with the strategy LEGACY or VALUE and ON CONFLICT DO DEDUPLICATE")
		}
		return []finding.Finding{f}
	}
	if len(before.inputs) != len(after.inputs) {
		return reject("it has another number of inputs")
	}
	for i, input := range before.inputs {
		was, is := input.columns, after.inputs[i].columns
		if !sameColumns(was, is) {
			return reject("its input changed from %s to %s", shorten(rowOf(was).String()), shorten(rowOf(is).String()))
		}
		for j := range was {
			if !u.identical(was[j].term, is[j].term) {
				return reject("its input column %s %s", was[j].Name, contrast(was[j].term, is[j].term))
			}
		}
		if before.ttl(i) != after.ttl(i) {
			return reject("its time to live was switched on or off")
		}
	}
	if !before.output.SameFieldTypes(after.output) || !slices.Equal(before.output.Names(), after.output.Names()) {
		return reject("its output changed from %s to %s", shorten(before.output.String()), shorten(after.output.String()))
	}
	if member := firstChangedMember(before.spec, after.spec); member != "" {
		findings := reject("its definition differs in %q", member)
		if u.before.plan.FlinkVersion != u.after.FlinkVersion {
			// Releases write the same node in different words.
			findings[0] = findings[0].AsWarning().WithHint("make sure that this part of the query is unchanged")
		}
		return findings
	}
	return nil
}

func firstChangedMember(before, after value) string {
	for _, member := range distinct(before.members(), after.members()) {
		irrelevant := slices.Contains([]string{"id", "description", "configuration", "state", "inputProperties", "outputType"}, member)
		if !irrelevant && before.get(member).canonical("options") != after.get(member).canonical("options") {
			return member
		}
	}
	return ""
}

func connectorChanges(before, after *node) []finding.Finding {
	var f finding.Finding
	switch a, b := before.table, after.table; {
	case a.identity() != b.identity():
		f = finding.ConnectorChanged.At("", "table %s takes over the state of %s, which had the same options", b.shortName(), a.shortName())
	case a.connector != b.connector && a.connector != "" && b.connector != "":
		f = finding.ConnectorChanged.At("", "the connector of %s was %s, and is now %s", a.shortName(), a.connector, b.connector)
		f.Severity = finding.Error
	case before.isSource() && before.version != after.version:
		f = finding.ConnectorChanged.At("", "the new plan has another version of the scan node, under which some connectors choose their own uid").
			WithHint("if Flink cannot map the source's state, rename this operator in a schema file")
	default:
		return nil
	}
	return []finding.Finding{f}
}
