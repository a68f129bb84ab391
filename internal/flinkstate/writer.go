package flinkstate

import (
	"bytes"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"fmt"
	"io"
	"maps"
	"slices"
	"sync"

	"statemig/internal/metadata"
	"statemig/internal/savepoint"
	"statemig/internal/storage"
)

// Small streams that were inside _metadata stay there, up to a total that memory can hold.
const (
	maxInlineStream = 1 << 20
	maxInlineTotal  = 8 << 20
)

// Writer writes one generation of a Flink savepoint. It implements savepoint.Writer.
type Writer struct {
	folder     storage.Folder
	source     savepoint.Reader
	generation savepoint.Generation
	// tag makes the generation's file names its own.
	tag string
	// inPlace is the savepoint that the generation replaces, or nil for a new one.
	inPlace *Savepoint
	// canonical converts all keyed state, also that which does not change.
	canonical bool
	inline    map[*savepoint.Part]bool
	lock      io.Closer
	// debris is what earlier writers left, where it can be removed only once the commit is won.
	debris []string
	// madeFolder says that an abort should take the folder away again.
	madeFolder bool

	mutex     sync.Mutex
	edits     metadata.Edits
	created   []string
	open      map[storage.Writer]bool
	committed bool
}

// newWriter derives the tag from the inputs, so that equal runs write equal bytes. Without a lock, a
// rival could be writing the same names, so the tag is then random.
func newWriter(folder storage.Folder, source savepoint.Reader, generation savepoint.Generation, sourceID string, unique bool) *Writer {
	if unique {
		sourceID += rand.Text()
	}
	seed := sha256.Sum256(fmt.Appendf(nil, "%s %d %s %d", sourceID, generation.Number, generation.Request, generation.Now))
	w := &Writer{
		folder: folder, source: source, generation: generation, tag: fmt.Sprintf("%s%x", filePrefix, seed[:8]),
		inline: map[*savepoint.Part]bool{}, open: map[storage.Writer]bool{},
		edits: metadata.Edits{Keyed: map[*metadata.Subtask]*metadata.KeyedHandle{}, Operator: map[*metadata.Subtask]*metadata.OperatorHandle{}},
	}
	total := int64(0)
	for _, part := range source.Catalog().Parts() {
		if stream := mainStream(part); stream != nil && stream.Code == metadata.InlineStream && part.Size <= maxInlineStream && part.Format != savepoint.RocksDB {
			total += part.Size
			w.inline[part] = total <= maxInlineTotal
		}
	}
	return w
}

func mainStream(part *savepoint.Part) *metadata.Stream {
	if part.Keyed() {
		return part.Subtask.ManagedKeyed.Stream
	}
	return part.Subtask.ManagedOperator.Stream
}

// Imports is true for keyed state that is not in a file that Flink can read.
func (w *Writer) Imports(part *savepoint.Part) bool {
	return w.source.Catalog().Container != savepoint.Flink || w.canonical && part.Format != savepoint.Canonical
}

// output is a stream being written, to a file or for _metadata.
type output struct {
	countingWriter
	owner  *Writer
	name   string
	file   storage.Writer
	memory bytes.Buffer
}

func (w *Writer) create(ctx context.Context, name string, inline bool) (*output, error) {
	out := &output{owner: w, name: name}
	if out.Writer = &out.memory; inline {
		return out, nil
	}
	w.track(name)
	file, err := w.folder.Create(ctx, name)
	if err != nil {
		return nil, err
	}
	w.mutex.Lock()
	defer w.mutex.Unlock()
	w.open[file], out.file, out.Writer = true, file, file
	return out, nil
}

func (w *Writer) track(name string) {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	w.created = append(w.created, name)
}

// finish makes the stream durable and passes its handle to record, which may touch the Writer's edits.
func (o *output) finish(record func(*metadata.Stream)) error {
	handle := metadata.Inline(o.name, o.memory.Bytes())
	if o.file != nil {
		if err := o.file.Commit(); err != nil {
			return err
		}
		handle = metadata.Relative(o.name, o.n)
	}
	o.owner.mutex.Lock()
	defer o.owner.mutex.Unlock()
	delete(o.owner.open, o.file)
	record(handle)
	return nil
}

func (w *Writer) partName(part *savepoint.Part) string {
	return fmt.Sprintf("%s-%d", w.tag, part.Index)
}

func (w *Writer) createPart(ctx context.Context, part *savepoint.Part) (*output, error) {
	return w.create(ctx, w.partName(part), w.inline[part])
}

// WriteKeyed starts a canonical stream.
func (w *Writer) WriteKeyed(ctx context.Context, part *savepoint.Part, header *savepoint.Header, _ []int) (savepoint.KeyedWriter, error) {
	out, err := w.createPart(ctx, part)
	if err != nil {
		return nil, err
	}
	return newCanonicalWriter(out, header, part.Groups, func(offsets []int64) error {
		return out.finish(func(stream *metadata.Stream) { w.recordKeyed(part, stream, offsets) })
	})
}

func (w *Writer) recordKeyed(part *savepoint.Part, stream *metadata.Stream, offsets []int64) {
	w.edits.Keyed[part.Subtask] = part.Subtask.ManagedKeyed.Rewritten(stream, offsets, part.Format == savepoint.Canonical)
}

// WriteOperatorState starts a stream of operator state.
func (w *Writer) WriteOperatorState(ctx context.Context, part *savepoint.Part) (savepoint.OperatorStateWriter, error) {
	out, err := w.createPart(ctx, part)
	if err != nil {
		return nil, err
	}
	return operatorOutput{out, part.Subtask}, nil
}

type operatorOutput struct {
	*output
	subtask *metadata.Subtask
}

func (o operatorOutput) Finish(states []metadata.OperatorState) error {
	return o.finish(func(stream *metadata.Stream) {
		o.owner.edits.Operator[o.subtask] = &metadata.OperatorHandle{States: states, Stream: stream}
	})
}

// Abort removes what was written, as far as it can. What stays is debris for the next writer.
func (w *Writer) Abort() {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	for _, file := range slices.Collect(maps.Keys(w.open)) {
		file.Abort()
	}
	clear(w.open)
	if !w.committed {
		// The run's own context may be the reason for the abort.
		ctx, cancel := context.WithTimeout(context.Background(), cleanUpTime)
		defer cancel()
		_, _ = removeAll(ctx, w.folder, w.created)
		if fs, dir, local := w.folder.Local(); local && w.madeFolder {
			_ = fs.Remove(dir)
		}
		w.created, w.madeFolder = nil, false
	}
	w.unlock()
}

func (w *Writer) unlock() {
	if w.lock != nil {
		_ = w.lock.Close()
		w.lock = nil
	}
}
