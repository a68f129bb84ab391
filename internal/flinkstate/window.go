package flinkstate

import (
	"errors"
	"io"
	"math"
	"sync"

	"statemig/internal/javaio"
)

// bufferSize keeps a reader's and a writer's buffer in the processor's cache together.
const bufferSize = 256 << 10

// unknownLength is the length of decompressed data.
const unknownLength = math.MaxInt64 / 2

var buffers = sync.Pool{New: func() any { return new([bufferSize]byte) }}

// window is a buffered reader whose bytes are used where they lie. It grows for an entry that does not
// fit, but never by more than the data that is really there.
type window struct {
	source   io.Reader
	pooled   *[bufferSize]byte
	buf      []byte
	pos, end int
	// base is the offset of buf[0], and limit that of the end of the data.
	base, limit int64
}

func newWindow(source io.Reader, offset, length int64) *window {
	w := &window{pooled: buffers.Get().(*[bufferSize]byte)}
	w.buf = w.pooled[:]
	w.reset(source, offset, length)
	return w
}

func (w *window) reset(source io.Reader, offset, length int64) {
	w.source, w.pos, w.end, w.base, w.limit = source, 0, 0, offset, offset+length
}

func (w *window) release() { buffers.Put(w.pooled) }

func (w *window) offset() int64    { return w.base + int64(w.pos) }
func (w *window) buffered() []byte { return w.buf[w.pos:w.end] }

// take consumes buffered bytes. They are valid until the next need.
func (w *window) take(n int) []byte {
	w.pos += n
	return w.buf[w.pos-n : w.pos]
}

// need buffers at least n bytes, or fails as truncated with all that there is buffered.
func (w *window) need(n int) error {
	if w.end-w.pos >= n {
		return nil
	}
	return w.fill(n)
}

func (w *window) fill(n int) error {
	exact := w.limit < unknownLength
	if exact && int64(n) > w.limit-w.offset() {
		return javaio.Errorf(w.offset(), javaio.ErrTruncated, "%d bytes are needed and %d are left", n, w.limit-w.offset())
	}
	w.base += int64(w.pos)
	w.end, w.pos = copy(w.buf, w.buffered()), 0
	for w.end < n {
		if w.end == len(w.buf) {
			size := 2 * len(w.buf)
			if exact {
				size = n + bufferSize
			}
			grown := make([]byte, size)
			copy(grown, w.buf)
			w.buf = grown
		}
		got, err := w.source.Read(w.buf[w.end:min(len(w.buf), max(n, w.end+bufferSize))])
		if w.end += got; w.end >= n {
			break
		} else if errors.Is(err, io.EOF) {
			return javaio.Errorf(w.offset(), javaio.ErrTruncated, "%d bytes are needed and %d are left", n, w.end)
		} else if err != nil {
			return err
		}
	}
	return nil
}

// exhausted reports whether no byte is left.
func (w *window) exhausted() (bool, error) {
	err := w.need(1)
	if errors.Is(err, javaio.ErrTruncated) {
		return true, nil
	}
	return false, err
}

// Read lets a decompressor read from the window.
func (w *window) Read(p []byte) (int, error) {
	if err := w.need(1); err != nil {
		return 0, err
	}
	return copy(p, w.take(min(len(p), w.end-w.pos))), nil
}
