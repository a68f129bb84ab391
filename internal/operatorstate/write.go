package operatorstate

import (
	"bytes"
	"context"

	"github.com/klauspost/compress/s2"

	"statemig/internal/metadata"
	"statemig/internal/savepoint"
)

const flushSize = 256 << 10

// Writer writes one stream of operator state.
type Writer struct {
	out     savepoint.OperatorStateWriter
	states  []metadata.OperatorState
	buf     bytes.Buffer
	flushed int64
	// frames compresses one item at a time into chunks.
	frames *s2.Writer
	chunks bytes.Buffer
}

// NewWriter starts the stream that replaces a part's. Every broadcast state of header needs exactly one item.
func NewWriter(ctx context.Context, destination savepoint.Writer, part *savepoint.Part, header *savepoint.Header) (*Writer, error) {
	out, err := destination.WriteOperatorState(ctx, part)
	if err != nil {
		return nil, err
	}
	w := &Writer{out: out}
	for _, state := range header.States {
		w.states = append(w.states, metadata.OperatorState{Name: state.Name, Mode: mode(state.Kind)})
	}
	w.buf.Write(header.Bytes())
	if header.Compressed {
		w.buf.Write(savepoint.SnappyIdentifier)
		w.frames = s2.NewWriter(nil, s2.WriterSnappyCompat(), s2.WriterConcurrency(1))
	}
	return w, nil
}

// Add appends an item to a state of the header.
func (w *Writer) Add(state int, data []byte) error {
	w.states[state].Offsets = append(w.states[state].Offsets, w.flushed+int64(w.buf.Len()))
	if w.frames != nil {
		w.chunks.Reset()
		w.frames.Reset(&w.chunks)
		if _, err := w.frames.Write(data); err != nil {
			return err
		}
		if err := w.frames.Close(); err != nil {
			return err
		}
		data = bytes.TrimPrefix(w.chunks.Bytes(), savepoint.SnappyIdentifier)
	}
	if w.buf.Write(data); w.buf.Len() < flushSize {
		return nil
	}
	return w.flush()
}

func (w *Writer) flush() error {
	n, err := w.buf.WriteTo(w.out)
	w.flushed += n
	return err
}

// Finish ends the stream.
func (w *Writer) Finish() error {
	if err := w.flush(); err != nil {
		return err
	}
	return w.out.Finish(w.states)
}
