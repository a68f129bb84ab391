package flinkstate

import (
	"context"
	"errors"
	"fmt"
	"io"
	"sync"

	"github.com/klauspost/compress/s2"

	"statemig/internal/javaio"
	"statemig/internal/metadata"
	"statemig/internal/savepoint"
)

// snappyChunk is the most plain bytes that a chunk of snappy's framing format holds.
const snappyChunk = 64 << 10

var decompressors = sync.Pool{New: func() any { return s2.NewReader(nil, s2.ReaderMaxBlockSize(snappyChunk)) }}

// checkContextEvery is how many entries pass between looks at the context.
const checkContextEvery = 4096

// keyedScan is one call of ReadKeyed.
type keyedScan struct {
	ctx    context.Context
	part   *savepoint.Part
	groups metadata.KeyGroups
	wanted []bool
	visit  func(*savepoint.Entry) error

	entry   savepoint.Entry
	visited int
	// entryOffset is where the current entry of a canonical stream starts.
	entryOffset int64
	// stopped marks an error that came from visit, and so is not the stream's.
	stopped bool
	// file is the stream as stored. data is one group of it, decompressed, for the groups that need that.
	file, data   *window
	limited      io.LimitedReader
	decompressor *s2.Reader
	heap         *heapScan
}

func (k *keyedScan) wants(state int) bool {
	return k.wanted == nil || state < len(k.wanted) && k.wanted[state]
}

func (k *keyedScan) emit(group, state int, key, value []byte) error {
	if k.visited++; k.visited%checkContextEvery == 0 && k.ctx.Err() != nil {
		k.stopped = true
		return k.ctx.Err()
	}
	if !k.wants(state) {
		return nil
	}
	k.entry.Group, k.entry.State, k.entry.Key, k.entry.Value = group, state, key, value
	err := k.visit(&k.entry)
	k.stopped = err != nil
	return err
}

// span is where a key group lies in its stream.
type span struct {
	group      int
	start, end int64
}

// spans leaves out empty groups, which have offset 0.
func (k *keyedScan) spans() []span {
	h := k.part.Subtask.ManagedKeyed
	var spans []span
	for i := max(0, k.groups.First-h.Groups.First); i < len(h.Offsets); i++ {
		if h.Offsets[i] == 0 {
			continue
		}
		if len(spans) > 0 {
			spans[len(spans)-1].end = h.Offsets[i]
		}
		if !k.groups.Contains(h.Groups.First + i) {
			break
		}
		spans = append(spans, span{h.Groups.First + i, h.Offsets[i], h.Stream.Size})
	}
	return spans
}

// readStream reads the groups of a canonical or heap stream in one pass.
func (k *keyedScan) readStream(stream savepoint.Stream) (err error) {
	spans := k.spans()
	if len(spans) == 0 {
		return k.ctx.Err()
	}
	start, end := spans[0].start, spans[len(spans)-1].end
	source, err := stream.Range(start, end-start)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, source.Close()) }()
	k.file, k.data = newWindow(source, start, end-start), newWindow(nil, 0, 0)
	defer k.file.release()
	defer k.data.release()
	if k.part.Header.Compressed {
		k.decompressor = decompressors.Get().(*s2.Reader)
		defer decompressors.Put(k.decompressor)
	}
	for _, span := range spans {
		if err := k.readGroup(span); err != nil {
			return k.place(stream, span, err)
		}
	}
	return k.ctx.Err()
}

func (k *keyedScan) readGroup(span span) error {
	// The limit holds a damaged length within its own group.
	k.file.limit = span.end
	if k.part.Format == savepoint.Heap {
		return k.readHeapGroup(span)
	}
	if !k.part.Header.Compressed {
		if err := k.readCanonicalGroup(k.file, span.group); err != nil || k.file.offset() == span.end {
			return err
		}
		return javaio.Errorf(k.file.offset(), javaio.ErrCorrupt, "the group ends here, and _metadata says at %d", span.end)
	}
	k.openData(span)
	if err := k.readCanonicalGroup(k.data, span.group); err != nil {
		return err
	}
	return k.closeData()
}

// openData points data at the rest of the group.
func (k *keyedScan) openData(span span) {
	k.limited = io.LimitedReader{R: k.file, N: span.end - k.file.offset()}
	if k.decompressor == nil {
		k.data.reset(&k.limited, k.file.offset(), k.limited.N)
		return
	}
	k.decompressor.Reset(&k.limited)
	k.data.reset(k.decompressor, 0, unknownLength)
}

func (k *keyedScan) closeData() error {
	done, err := k.data.exhausted()
	if err == nil && !done {
		return javaio.Errorf(k.data.offset(), javaio.ErrCorrupt, "bytes follow the end of the group")
	}
	return err
}

// place adds the file and offset. Within compressed data only the group's own offset means anything.
func (k *keyedScan) place(stream savepoint.Stream, span span, err error) error {
	offset := span.start
	if k.stopped {
		if k.decompressor == nil && k.part.Format == savepoint.Canonical {
			offset = k.entryOffset
		}
		return savepoint.AtEntry(stream, offset, err)
	}
	var format *javaio.FormatError
	switch isFormat := errors.As(err, &format); {
	case isFormat && k.decompressor != nil:
		format.Offset = offset
	case errors.Is(err, s2.ErrCorrupt), errors.Is(err, s2.ErrCRC), errors.Is(err, s2.ErrUnsupported), errors.Is(err, s2.ErrTooLarge):
		err = javaio.Errorf(offset, javaio.ErrCorrupt, "the snappy data is damaged (%v)", err)
	}
	file, start := stream.Describe()
	if errors.As(err, &format) {
		format.Offset += start
	}
	return fmt.Errorf("%s: %w (key group %d of operator %s)", file, err, span.group, k.part.Operator.Label())
}
