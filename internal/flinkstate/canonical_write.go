package flinkstate

import (
	"bufio"
	"fmt"
	"io"
	"sync"

	"github.com/klauspost/compress/s2"

	"statemig/internal/javaio"
	"statemig/internal/metadata"
	"statemig/internal/savepoint"
)

var compressors = sync.Pool{New: func() any {
	return &compressor{
		frames: s2.NewWriter(nil, s2.WriterSnappyCompat(), s2.WriterConcurrency(1)),
		out:    bufio.NewWriterSize(nil, bufferSize),
	}
}}

// compressor makes each key group a snappy stream of its own.
type compressor struct {
	frames *s2.Writer
	out    *bufio.Writer
}

// canonicalWriter writes one canonical stream. An entry's flag depends on the entry after it, so the
// newest entry always stays in buf.
type canonicalWriter struct {
	out     *countingWriter
	groups  metadata.KeyGroups
	offsets []int64
	finish  func(offsets []int64) error

	pooled       *[bufferSize]byte
	buf          []byte
	group, state int
	// flagAt is the position in buf of the newest entry's first key byte.
	flagAt     int
	compressor *compressor
}

const noGroup = -1

type countingWriter struct {
	io.Writer
	n int64
}

func (w *countingWriter) Write(p []byte) (int, error) {
	n, err := w.Writer.Write(p)
	w.n += int64(n)
	return n, err
}

func newCanonicalWriter(out io.Writer, header *savepoint.Header, groups metadata.KeyGroups, finish func([]int64) error) (*canonicalWriter, error) {
	w := &canonicalWriter{out: &countingWriter{Writer: out}, groups: groups, offsets: make([]int64, groups.Count), finish: finish, group: noGroup}
	w.pooled = buffers.Get().(*[bufferSize]byte)
	w.buf = w.pooled[:0]
	if _, err := w.out.Write(header.Bytes()); err != nil {
		return nil, err
	}
	if header.Compressed {
		w.compressor = compressors.Get().(*compressor)
		w.compressor.out.Reset(w.out)
	}
	return w, nil
}

func (w *canonicalWriter) Needs(int) bool { return true }

func (w *canonicalWriter) Write(e *savepoint.Entry) error {
	if e.Group != w.group || e.State != w.state {
		if err := w.turnTo(e.Group, e.State); err != nil {
			return err
		}
	}
	if len(e.Key) == 0 || len(e.Key) > savepoint.MaxEntrySize || len(e.Value) > savepoint.MaxEntrySize {
		return fmt.Errorf("an entry with a key of %d bytes and a value of %d is %w: Flink holds at most 2 GiB in each", len(e.Key), len(e.Value), javaio.ErrUnsupported)
	}
	// The margin leaves room for the marks that may follow this entry.
	if len(w.buf)+len(e.Key)+len(e.Value)+16 > bufferSize {
		if err := w.flush(); err != nil {
			return err
		}
	}
	w.flagAt = len(w.buf) + 4
	w.buf = javaio.AppendBlob(javaio.AppendBlob(w.buf, e.Key), e.Value)
	return nil
}

func (w *canonicalWriter) turnTo(group, state int) error {
	if group == w.group {
		w.buf[w.flagAt] |= lastOfStateFlag
	} else {
		if group < w.group || !w.groups.Contains(group) {
			return fmt.Errorf("key group %d is written out of order, after %d", group, w.group)
		}
		if err := w.endGroup(); err != nil {
			return err
		}
		w.offsets[group-w.groups.First] = w.out.n + int64(len(w.buf))
		if w.compressor != nil {
			w.offsets[group-w.groups.First] += int64(w.compressor.out.Buffered())
			w.compressor.frames.Reset(w.compressor.out)
		}
	}
	w.group, w.state = group, state
	w.buf = javaio.AppendU16(w.buf, state)
	return nil
}

func (w *canonicalWriter) endGroup() error {
	if w.group == noGroup {
		return nil
	}
	w.buf[w.flagAt] |= lastOfStateFlag
	if w.buf = javaio.AppendU16(w.buf, endOfGroup); w.compressor == nil {
		return nil
	}
	if err := w.flush(); err != nil {
		return err
	}
	return w.compressor.frames.Close()
}

func (w *canonicalWriter) flush() (err error) {
	if w.compressor != nil {
		_, err = w.compressor.frames.Write(w.buf)
	} else {
		_, err = w.out.Write(w.buf)
	}
	w.buf = w.buf[:0]
	return err
}

func (w *canonicalWriter) Finish() error {
	err := w.endGroup()
	switch {
	case err == nil && w.compressor != nil:
		err = w.compressor.out.Flush()
		compressors.Put(w.compressor)
	case err == nil:
		err = w.flush()
	}
	buffers.Put(w.pooled)
	w.buf, w.pooled, w.compressor = nil, nil, nil
	if err != nil {
		return err
	}
	return w.finish(w.offsets)
}
