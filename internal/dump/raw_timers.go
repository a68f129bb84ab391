package dump

import (
	"bytes"
	"context"
	"errors"
	"io"

	"statemig/internal/javaio"
	"statemig/internal/metadata"
	"statemig/internal/savepoint"
	"statemig/internal/snapshot"
	"statemig/internal/values"
)

const timerStatePrefix = "_timer_state/"

// A checkpoint of RocksDB with heap timers keeps them in raw keyed state
// (InternalTimerServiceSerializationProxy). A group that was not written has the offset -1.
//
//	group   = F1 CD 85 9F, i32 2, list<service>
//	service = utf name, key's snapshot, namespace's snapshot, list<timer> event, list<timer> processing
//	timer   = key, namespace, i64 time
var rawTimersMark = []byte{0xf1, 0xcd, 0x85, 0x9f, 0, 0, 0, 2}

var errNotTimers = errors.New("they are not timers")

func (d *dumper) dumpRawTimers(ctx context.Context, op *savepoint.Operator, subtask *metadata.Subtask, filter *keyFilter) (err error) {
	handle := subtask.RawKeyed
	if !handle.IsKeyGroups() {
		return nil
	}
	stream, err := d.source.OpenStream(ctx, handle.Stream)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, stream.Close()) }()
	groups := filter.within(handle.Groups)
	for group := groups.First; group < groups.End() && ctx.Err() == nil; group++ {
		data, offset, err := readRawGroup(stream, handle, group)
		if err != nil {
			return savepoint.InStream(stream, err)
		} else if len(data) == 0 {
			continue
		}
		decoder := javaio.NewDecoder(data, offset)
		if err := d.printRawTimers(decoder, op, subtask.Index, group, filter); err != nil {
			return err
		}
		if _, unknown := errors.AsType[*snapshot.UnknownError](decoder.Err()); unknown || errors.Is(decoder.Err(), errNotTimers) || errors.Is(decoder.Err(), snapshot.ErrOpaque) {
			d.warnf("operator %s, subtask %d: raw keyed bytes are left out: %v", op.Label(), subtask.Index, decoder.Err())
			return nil
		} else if decoder.Err() != nil {
			return savepoint.InStream(stream, decoder.Err())
		}
	}
	return ctx.Err()
}

func readRawGroup(stream savepoint.Stream, handle *metadata.KeyedHandle, group int) (data []byte, offset int64, err error) {
	offset, end := handle.Offsets[group-handle.Groups.First], handle.Stream.Size
	if offset < 0 {
		return nil, 0, nil
	} else if offset > end {
		return nil, 0, javaio.Errorf(0, javaio.ErrCorrupt, "_metadata puts key group %d at offset %d of %d bytes", group, offset, end)
	}
	for _, next := range handle.Offsets[group-handle.Groups.First:] {
		if next > offset {
			end = min(end, next)
			break
		}
	}
	reader, err := stream.Range(offset, end-offset)
	if err != nil {
		return nil, 0, err
	}
	data, err = io.ReadAll(reader)
	return data, offset, errors.Join(err, reader.Close())
}

// printRawTimers leaves what is wrong with the bytes in the decoder.
func (d *dumper) printRawTimers(in *javaio.Decoder, op *savepoint.Operator, subtask, group int, filter *keyFilter) error {
	if !bytes.HasPrefix(in.Rest(), rawTimersMark) {
		in.SetErr(errNotTimers)
	}
	in.Bytes(len(rawTimersMark))
	for services := in.Count(1); services > 0; services-- {
		service, keyNode, namespaceNode := in.UTF(), snapshot.Read(in), snapshot.Read(in)
		if in.Err() != nil {
			return nil
		}
		keys, namespaces := d.names.key(op, keyNode), values.NewCodec(namespaceNode)
		for _, state := range []string{timerStatePrefix + "event_" + service, timerStatePrefix + "processing_" + service} {
			for n := in.Count(8); n > 0; n-- {
				key, namespace, time := keys.Read(in), namespaces.Read(in), in.I64()
				if in.Err() != nil {
					return nil
				}
				keyText := keys.Shape.AppendJSON(nil, key)
				if !d.wants(state) || !filter.accepts(keyText) {
					continue
				}
				line := number(number(lineStart(op, state, savepoint.Timer, subtask), "key_group", int64(group)), "timestamp", time)
				if line = append(member(line, keyMember), keyText...); namespaceNode.Kind != snapshot.VoidNamespace {
					line = namespaces.Shape.AppendJSON(member(line, namespaceMember), namespace)
				}
				if err := d.print(line); err != nil {
					return err
				}
			}
		}
	}
	return nil
}
