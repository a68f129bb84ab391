package dump

import (
	"errors"
	"strconv"

	"statemig/internal/javaio"
	"statemig/internal/rowdata"
	"statemig/internal/savepoint"
	"statemig/internal/snapshot"
	"statemig/internal/values"
)

// The members of a line that can be bytes instead, under the same name with this suffix.
const (
	keyMember       = "key"
	namespaceMember = "namespace"
	mapKeyMember    = "map_key"
	valueMember     = "value"
	base64Suffix    = "_base64"
)

func member(line []byte, name string) []byte {
	return append(append(append(line, `,"`...), name...), `":`...)
}

func number(line []byte, name string, n int64) []byte {
	return strconv.AppendInt(member(line, name), n, 10)
}

func rawBytes(line []byte, name string, data []byte) []byte {
	return values.AppendBase64(member(line, name+base64Suffix), data)
}

func lineStart(op *savepoint.Operator, state string, kind savepoint.Kind, subtask int) []byte {
	line := values.AppendString([]byte(`{"operator":`), op.Label())
	line = values.AppendString(member(line, "state"), state)
	line = values.AppendString(member(line, "kind"), string(kind))
	return number(line, "subtask", int64(subtask))
}

// printer prints the entries of one state of one part.
type printer struct {
	*dumper
	part  *savepoint.Part
	state *savepoint.State
	// start is how each line begins. line is the one being built, and group its key group.
	start, line []byte
	group       int
	// mapKey is nil except for a map whose serializers are known.
	item, mapKey *values.Codec
}

func (d *dumper) newPrinter(part *savepoint.Part, stored *savepoint.State) *printer {
	state := d.names.state(stored)
	p := &printer{
		dumper: d, part: part, state: state, item: values.NewCodec(state.Item()),
		start: lineStart(part.Operator, state.Name, state.Kind, part.Subtask.Index),
	}
	if key := state.MapKey(); key != nil {
		p.mapKey = values.NewCodec(key)
	}
	return p
}

// undecoded appends bytes that gave an error. Unless only their serializer can read them, that is damage.
func (p *printer) undecoded(line []byte, name string, data []byte, cause error) []byte {
	if line = rawBytes(line, name, data); errors.Is(cause, snapshot.ErrOpaque) {
		return line
	}
	damage := &savepoint.EntryError{Part: p.part, State: p.state.Name, Group: p.group, Cause: cause}
	if p.damaged++; p.damage == nil {
		p.damage = damage
	}
	return values.AppendString(member(line, name+"_error"), damage.Error())
}

// whole appends data, which is exactly one value.
func (p *printer) whole(line []byte, name string, codec *values.Codec, data []byte) []byte {
	value, err := codec.Decode(data)
	if err != nil {
		return p.undecoded(line, name, data, err)
	}
	return codec.Shape.AppendJSON(member(line, name), value)
}

// appendItem reads a value, a list element or a map value, with its stamp if the state has a time to
// live. With last, nothing may follow it. If it cannot be read, all that is left is appended as bytes.
func (p *printer) appendItem(line []byte, d *javaio.Decoder, last bool) []byte {
	rest := d.Rest()
	if p.state.TTL {
		if stamp := d.I64(); d.Err() == nil {
			line, rest = number(line, "ttl_timestamp", stamp), d.Rest()
		}
	}
	value := p.item.Read(d)
	if last {
		d.End("the value")
	}
	if d.Err() != nil {
		return p.undecoded(line, valueMember, rest, d.Err())
	}
	if row, isRow := value.(rowdata.RowValue); isRow {
		line = values.AppendString(member(line, "row_kind"), row.Kind.String())
		value = rowdata.RowValue{Fields: row.Fields}
	}
	return p.item.Shape.AppendJSON(member(line, valueMember), value)
}

// finish prints a line, and keeps its buffer for the next.
func (p *printer) finish(line []byte) error {
	p.line = line
	return p.print(line)
}
