// Package operatorstate reads and writes the streams that hold operator, union and broadcast state.
//
// A stream (DefaultOperatorStateBackendSnapshotStrategy) is a header and then the items, whose offsets
// are in _metadata. An item is one element of a list, or a whole broadcast state: an i32 count, then
// keys and values. Compressed streams have one snappy identifier and start a chunk at each offset.
package operatorstate

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/klauspost/compress/s2"

	"statemig/internal/javaio"
	"statemig/internal/metadata"
	"statemig/internal/savepoint"
	"statemig/internal/snapshot"
)

// ErrOldCompression marks the compressed layout of Flink 1.18, which that release cannot always
// restore itself. Such a stream is read, but only ever copied.
var ErrOldCompression = fmt.Errorf("rewriting operator state as Flink 1.18 compresses it is %w; take the savepoint without compression", javaio.ErrUnsupported)

// item is where the bytes of count items of one state start. Only Flink 1.18 has counts above 1.
type item struct {
	offset       int64
	state, count int
}

func mode(kind savepoint.Kind) metadata.Mode {
	switch kind {
	case savepoint.UnionList:
		return metadata.Union
	case savepoint.Broadcast:
		return metadata.Broadcast
	default:
		return metadata.Split
	}
}

func listItems(part *savepoint.Part) ([]item, error) {
	var items []item
	for _, stored := range part.Subtask.ManagedOperator.States {
		state := slices.IndexFunc(part.Header.States, func(s *savepoint.State) bool {
			return s.Name == stored.Name && (s.Kind == savepoint.Broadcast) == (stored.Mode == metadata.Broadcast)
		})
		switch {
		case state < 0 && part.Header.Hidden != "":
			return nil, fmt.Errorf("state %q lies behind the serializer %s: %w", stored.Name, part.Header.Hidden, snapshot.ErrOpaque)
		case state < 0:
			return nil, javaio.Errorf(0, javaio.ErrCorrupt, "_metadata has offsets for state %q, which the header lacks", stored.Name)
		case !slices.IsSorted(stored.Offsets):
			return nil, javaio.Errorf(0, javaio.ErrCorrupt, "the offsets of state %q in _metadata are out of order", stored.Name)
		}
		for i, offset := range stored.Offsets {
			if i > 0 && offset == stored.Offsets[i-1] {
				items[len(items)-1].count++
			} else {
				items = append(items, item{offset, state, 1})
			}
		}
	}
	slices.SortFunc(items, func(a, b item) int { return cmp.Compare(a.offset, b.offset) })
	for i := 1; i < len(items); i++ {
		if items[i].offset == items[i-1].offset {
			return nil, javaio.Errorf(items[i].offset, javaio.ErrUnsupported, "two states start at one offset")
		}
	}
	return items, nil
}

// Read calls visit for each item, in stored order. state indexes the part's header. The bytes are valid
// until visit returns. With forRewrite, a stream that could not be written back is refused.
func Read(ctx context.Context, source savepoint.StreamOpener, part *savepoint.Part, forRewrite bool, visit func(state int, data []byte) error) error {
	handle := part.Subtask.ManagedOperator.Stream
	stream, err := source.OpenStream(ctx, handle)
	if err != nil {
		return err
	}
	r := &reader{part: part, stream: stream, size: handle.Size, forRewrite: forRewrite, visit: visit}
	return errors.Join(r.readAll(ctx), stream.Close())
}

type reader struct {
	part       *savepoint.Part
	stream     savepoint.Stream
	size       int64
	forRewrite bool
	visit      func(int, []byte) error

	stored, plain bytes.Buffer
	frames        *s2.Reader
}

func (r *reader) readAll(ctx context.Context) (err error) {
	items, err := listItems(r.part)
	if err != nil || len(items) == 0 {
		return savepoint.InStream(r.stream, err)
	}
	data, err := r.stream.Range(items[0].offset, r.size-items[0].offset)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, data.Close()) }()
	buffered := bufio.NewReaderSize(data, int(min(r.size, 64<<10)))
	for i, it := range items {
		end := r.size
		if i+1 < len(items) {
			end = items[i+1].offset
		}
		plain, err := r.load(buffered, it, end)
		if err != nil {
			return savepoint.InStream(r.stream, err)
		}
		if err := cmp.Or(ctx.Err(), r.split(it, plain)); err != nil {
			return savepoint.AtEntry(r.stream, it.offset, err)
		}
	}
	return nil
}

func (r *reader) load(data io.Reader, it item, end int64) ([]byte, error) {
	r.stored.Reset()
	if _, err := io.CopyN(&r.stored, data, end-it.offset); err != nil || !r.part.Header.Compressed {
		return r.stored.Bytes(), err
	}
	chunks := r.stored.Bytes()
	if r.forRewrite && (it.count > 1 || bytes.HasPrefix(chunks, savepoint.SnappyIdentifier) || bytes.HasSuffix(chunks, savepoint.SnappyIdentifier)) {
		return nil, ErrOldCompression
	}
	if r.frames == nil {
		r.frames = s2.NewReader(nil, s2.ReaderMaxBlockSize(64<<10))
	}
	r.frames.Reset(io.MultiReader(bytes.NewReader(savepoint.SnappyIdentifier), &r.stored))
	r.plain.Reset()
	if _, err := r.plain.ReadFrom(io.LimitReader(r.frames, savepoint.MaxEntrySize)); err != nil {
		return nil, javaio.Errorf(it.offset, javaio.ErrCorrupt, "the snappy data is damaged (%v)", err)
	}
	return r.plain.Bytes(), nil
}

// split takes apart the elements that share an offset. Uncompressed, all but the last are empty.
func (r *reader) split(it item, data []byte) error {
	state := r.part.Header.States[it.state]
	var c snapshot.Cursor
	c.Reset(data, 0)
	for ; it.count > 1; it.count-- {
		start := c.Offset()
		if r.part.Header.Compressed {
			state.Item().Skipper()(&c)
		}
		if c.Err() != nil {
			return &savepoint.EntryError{Part: r.part, State: state.Name, Cause: c.Err()}
		}
		if err := r.visit(it.state, c.Since(start)); err != nil {
			return err
		}
	}
	return r.visit(it.state, c.Rest())
}
