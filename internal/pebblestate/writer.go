package pebblestate

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"sync"

	"statemig/internal/metadata"
	"statemig/internal/savepoint"
)

// destination is where a generation goes: into the store that it was read from, or a new one.
type destination interface {
	publish(catalog table) error
	// abandon discards what a writer has left, unless that has been published.
	abandon()
}

// writer builds a generation: it stages tables, ingests them, reads them back, and flips the head.
type writer struct {
	store       *store
	destination destination
	source      savepoint.Reader
	generation  savepoint.Generation
	staging     *staging
	ended       bool

	mutex   sync.Mutex
	edits   metadata.Edits
	parts   map[*metadata.Stream]writtenPart
	streams map[*metadata.Stream]table
}

type writtenPart struct {
	header []byte
	states []stateTable
}

func newWriter(s *store, to destination, source savepoint.Reader, generation savepoint.Generation) *writer {
	return &writer{
		store: s, destination: to, source: source, generation: generation,
		staging: &staging{folder: s.folder, commit: s.head.Commit + 1, open: map[*stagedFile]bool{}},
		edits: metadata.Edits{
			Keyed:    map[*metadata.Subtask]*metadata.KeyedHandle{},
			Operator: map[*metadata.Subtask]*metadata.OperatorHandle{},
		},
		parts:   map[*metadata.Stream]writtenPart{},
		streams: map[*metadata.Stream]table{},
	}
}

func (w *writer) inPlace() bool { return w.store.current != nil }

func (w *writer) newTable() *tableWriter { return &tableWriter{staging: w.staging} }

func (w *writer) Imports(part *savepoint.Part) bool { return part.Keyed() && !w.inPlace() }

func (w *writer) WriteOperatorState(_ context.Context, part *savepoint.Part) (savepoint.OperatorStateWriter, error) {
	return &operatorStateWriter{writer: w, subtask: part.Subtask, table: w.newTable()}, nil
}

type operatorStateWriter struct {
	writer  *writer
	subtask *metadata.Subtask
	table   *tableWriter
}

func (o *operatorStateWriter) Write(data []byte) (int, error) {
	n, err := o.table.Write(data)
	return n, inStore(o.writer.store.dir, err)
}

func (o *operatorStateWriter) Finish(states []metadata.OperatorState) error {
	t, err := o.table.finish()
	if err != nil {
		return inStore(o.writer.store.dir, err)
	}
	w, stream := o.writer, metadata.Relative("", t.Size)
	w.mutex.Lock()
	defer w.mutex.Unlock()
	w.streams[stream], w.edits.Operator[o.subtask] = t, &metadata.OperatorHandle{States: states, Stream: stream}
	return nil
}

func (w *writer) Commit(ctx context.Context, operators []metadata.OperatorEdit) error {
	if w.ended {
		return errors.New("the write has already ended")
	}
	w.edits.Operators = operators
	if err := w.commit(ctx); err != nil {
		w.Abort()
		return inStore(w.store.dir, err)
	}
	w.ended = true
	return nil
}

func (w *writer) commit(ctx context.Context) error {
	c, err := w.buildCatalog(ctx)
	if err != nil {
		return err
	}
	t, err := w.writeTable(func(out io.Writer) error { return json.NewEncoder(out).Encode(c) })
	if err != nil {
		return err
	}
	if err := w.store.makeWritable(); err != nil {
		return err
	}
	if err := w.staging.ingest(ctx, w.store.engine); err != nil {
		return err
	}
	if err := ctx.Err(); err != nil {
		return err
	}
	return w.destination.publish(t)
}

func (w *writer) Abort() {
	if !w.ended {
		w.ended = true
		_ = w.staging.closeFiles()
		w.destination.abandon()
	}
}

func (w *writer) writeTable(fill func(io.Writer) error) (table, error) {
	out := w.newTable()
	if err := fill(out); err != nil {
		return table{}, err
	}
	return out.finish()
}

// buildCatalog gives each stream of the edited _metadata a name, and a table if it has none yet.
func (w *writer) buildCatalog(ctx context.Context) (*catalog, error) {
	file, err := w.source.Catalog().Metadata.Edited(w.edits)
	if err != nil {
		return nil, err
	}
	if err := w.requireKeyedParts(file); err != nil {
		return nil, err
	}
	c := &catalog{Generation: w.generation, Streams: map[string]table{}, Parts: map[string]*keyedPart{}}
	headers := map[string]int{}
	file = file.Relocated(func(stream *metadata.Stream) *metadata.Stream {
		if stream.Code == metadata.InlineStream || err != nil {
			return stream
		}
		name := fmt.Sprintf("stream-%d", len(c.Streams)+len(c.Parts))
		if part, ok := w.keyedPart(stream); ok {
			if _, known := headers[string(part.header)]; !known {
				headers[string(part.header)], c.Headers = len(c.Headers), append(c.Headers, part.header)
			}
			c.Parts[name] = &keyedPart{Header: headers[string(part.header)], States: part.states}
		} else {
			c.Streams[name], err = w.streamTable(ctx, stream)
		}
		return metadata.Relative(name, stream.Size)
	})
	if err != nil {
		return nil, err
	}
	c.Metadata, err = w.writeTable(func(out io.Writer) error {
		return file.Write(out, func(out io.Writer, stream *metadata.Stream) error { return w.copyStream(ctx, out, stream) })
	})
	return c, err
}

func (w *writer) requireKeyedParts(file *metadata.File) error {
	for _, op := range file.Operators {
		for _, subtask := range op.Subtasks {
			if h := subtask.ManagedKeyed; h != nil {
				if _, ok := w.keyedPart(h.Stream); !ok {
					return fmt.Errorf("the keyed state of operator %s, subtask %d was not imported", op.ID, subtask.Index)
				}
			}
		}
	}
	return nil
}

// keyedPart finds the entries behind a stream: just written, or the current generation's.
func (w *writer) keyedPart(stream *metadata.Stream) (writtenPart, bool) {
	part, ok := w.parts[stream]
	if !ok && stream != nil && w.inPlace() {
		if old := w.store.current.Parts[stream.Name]; old != nil {
			return writtenPart{w.store.current.Headers[old.Header], old.States}, true
		}
	}
	return part, ok
}

func (w *writer) streamTable(ctx context.Context, stream *metadata.Stream) (table, error) {
	t, ok := w.streams[stream]
	if !ok && w.inPlace() {
		t, ok = w.store.current.Streams[stream.Name]
	}
	if ok || stream.Size == 0 {
		return t, nil
	}
	return w.writeTable(func(out io.Writer) error { return w.copyStream(ctx, out, stream) })
}

func (w *writer) copyStream(ctx context.Context, out io.Writer, handle *metadata.Stream) error {
	stream, err := w.source.OpenStream(ctx, handle)
	if err != nil {
		return err
	}
	data, err := stream.Range(0, handle.Size)
	if err == nil {
		_, err = io.CopyN(out, data, handle.Size)
		err = errors.Join(err, data.Close())
	}
	return errors.Join(savepoint.InStream(stream, err), stream.Close())
}
