package dump

import (
	"context"
	"math"
	"slices"

	"statemig/internal/javaio"
	"statemig/internal/savepoint"
	"statemig/internal/snapshot"
	"statemig/internal/values"
)

type keyedPrinter struct {
	*printer
	filter         *keyFilter
	key, namespace *values.Codec
	layout         *savepoint.KeyLayout
	cursor         snapshot.Cursor
}

func (d *dumper) dumpKeyed(ctx context.Context, part *savepoint.Part, filter *keyFilter) error {
	groups, states := filter.within(part.Groups), part.Header.States
	printers, wanted := make([]*keyedPrinter, len(states)), make([]bool, len(states))
	for i, state := range states {
		if wanted[i] = d.wants(state.Name) && groups.Count > 0; wanted[i] {
			printers[i] = &keyedPrinter{
				printer: d.newPrinter(part, state), filter: filter, key: d.names.key(part.Operator, state.Key),
				namespace: values.NewCodec(state.Namespace), layout: savepoint.NewKeyLayout(part.Operator, state),
			}
		}
	}
	// The changelog backend may list no states, and must still be refused.
	if !slices.Contains(wanted, true) && part.Format != savepoint.Changelog {
		return nil
	}
	return d.source.ReadKeyed(ctx, part, groups, wanted, func(entry *savepoint.Entry) error { return printers[entry.State].printEntry(entry) })
}

func (p *keyedPrinter) printEntry(entry *savepoint.Entry) error {
	p.group = entry.Group
	line, accepted := p.appendKeys(number(append(p.line[:0], p.start...), "key_group", int64(entry.Group)), entry.Key)
	if p.line = line; !accepted {
		return nil
	}
	d := &p.cursor.Decoder
	d.Reset(entry.Value, 0)
	switch {
	case p.state.Kind == savepoint.Timer:
		return p.finish(line)
	case !p.state.Readable():
		return p.finish(rawBytes(line, valueMember, entry.Value))
	case p.state.Kind == savepoint.List:
		return p.printElements(line, d)
	case p.state.Kind == savepoint.Map && d.Bool():
		return p.finish(append(member(line, valueMember), "null"...))
	}
	return p.finish(p.appendItem(line, d, true))
}

func (p *keyedPrinter) printElements(start []byte, d *javaio.Decoder) error {
	for index := int64(0); ; index++ {
		if index > 0 && d.U8() != savepoint.ListSeparator {
			d.Corruptf("the elements of a list have no comma between them")
		}
		if err := p.finish(p.appendItem(number(slices.Clip(start), "index", index), d, false)); err != nil || d.Err() != nil || d.Remaining() == 0 {
			return err
		}
	}
}

// appendKeys appends the pieces of an entry's key. Where one's end cannot be found, its bytes are
// printed together with all that follows it.
func (p *keyedPrinter) appendKeys(line, entryKey []byte) (_ []byte, accepted bool) {
	c := &p.cursor
	c.Start(entryKey, nil)
	c.Bytes(p.part.Operator.PrefixSize())
	if p.state.Kind == savepoint.Timer {
		line = number(line, "timestamp", c.I64()^math.MinInt64)
	}
	rest := c.Rest()
	key := p.key.Read(&c.Decoder)
	if c.Err() != nil {
		return p.undecoded(line, keyMember, rest, c.Err()), p.filter == nil
	}
	line, rest = member(line, keyMember), c.Rest()
	keyAt := len(line)
	if line = p.key.Shape.AppendJSON(line, key); !p.filter.accepts(line[keyAt:]) {
		return line, false
	}
	parts := p.layout.Split(c, entryKey)
	if c.Err() != nil {
		return p.undecoded(line, namespaceMember, rest, c.Err()), true
	}
	if p.state.Namespace.Kind != snapshot.VoidNamespace {
		line = p.whole(line, namespaceMember, p.namespace, parts.Namespace)
	}
	if p.mapKey != nil {
		line = p.whole(line, mapKeyMember, p.mapKey, parts.MapKey)
	} else if len(parts.MapKey) > 0 {
		line = rawBytes(line, mapKeyMember, parts.MapKey)
	}
	return line, true
}
