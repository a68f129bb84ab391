package flinkstate

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"strings"

	"statemig/internal/javaio"
	"statemig/internal/metadata"
	"statemig/internal/savepoint"
	"statemig/internal/storage"
)

const (
	shareFormat   = 1
	receiptPrefix = filePrefix + "share-"
)

// ErrUnfinishedShares means that a commit was asked for before every share was done.
var ErrUnfinishedShares = errors.New("not every share is done")

// Shares is a new savepoint that several processes write, each a share of whole streams. They need no
// contact: the division and the file names follow from the source and the request alone.
type Shares struct {
	// Writer takes the parts of one share. Its own Commit is not used.
	*Writer
	count     int
	source    string
	request   string
	operators []metadata.OperatorEdit
	parts     []*savepoint.Part
	copies    map[*metadata.Stream]*metadata.Stream
	// owners has the share of each part and of each stream to copy.
	owners  map[any]int
	listing map[string]storage.Info
}

// Job is the work to be shared.
type Job struct {
	Count      int
	Request    string
	Generation savepoint.Generation
	// Parts are those that will be written.
	Parts     []*savepoint.Part
	Operators []metadata.OperatorEdit
}

// receipt is what a finished share leaves for the commit.
type receipt struct {
	Format  int           `json:"format"`
	Source  string        `json:"source"`
	Request string        `json:"request"`
	Parts   []writtenPart `json:"parts"`
	// Entries are the caller's counts, by a key of its choice.
	Entries map[string]int64 `json:"entries"`
}

type writtenPart struct {
	Index   int                      `json:"index"`
	Size    int64                    `json:"size"`
	Offsets []int64                  `json:"offsets,omitempty"`
	States  []metadata.OperatorState `json:"states,omitempty"`
}

// OpenShares divides the work. It writes nothing.
func OpenShares(ctx context.Context, folder storage.Folder, source savepoint.Reader, job Job) (*Shares, error) {
	// Kubernetes may run one share twice at the same time.
	folder = storage.Shared(folder)
	reader := &Writer{source: source}
	digest, err := digestOf(reader.metadataWriter(ctx, source.Catalog().Metadata))
	if err != nil {
		return nil, err
	}
	s := &Shares{
		Writer: newWriter(folder, source, job.Generation, fmt.Sprint(digest, job.Request, job.Count), false),
		count:  job.Count, source: digest, request: fmt.Sprintf("%s at %d", job.Request, job.Generation.Now), operators: job.Operators, parts: job.Parts,
	}
	// A failed share leaves its files, since a retry of it may be running or may have finished.
	s.inline, s.committed = nil, true
	if s.listing, err = list(ctx, folder); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	for _, part := range job.Parts {
		s.record(part, writtenPart{Index: part.Index})
	}
	file, err := s.edited(job.Operators)
	if err != nil {
		return nil, err
	}
	s.divide(s.foreignFiles(file))
	return s, nil
}

func (s *Shares) record(part *savepoint.Part, written writtenPart) {
	stream := metadata.Relative(s.partName(part), written.Size)
	if part.Keyed() {
		s.recordKeyed(part, stream, written.Offsets)
	} else {
		s.edits.Operator[part.Subtask] = &metadata.OperatorHandle{States: written.States, Stream: stream}
	}
}

// divide gives each stream, the largest first, to the share that has the fewest bytes so far.
func (s *Shares) divide(copies []*metadata.Stream) {
	type task struct {
		what any
		size int64
	}
	var tasks []task
	for _, part := range s.parts {
		tasks = append(tasks, task{part, part.Size})
	}
	s.copies, s.owners = map[*metadata.Stream]*metadata.Stream{}, map[any]int{}
	for i, stream := range copies {
		s.copies[stream], tasks = metadata.Relative(s.copyName(i), stream.Size), append(tasks, task{stream, stream.Size})
	}
	slices.SortStableFunc(tasks, func(a, b task) int { return cmp.Compare(b.size, a.size) })
	loads := make([]int64, min(s.count, len(tasks)))
	for _, t := range tasks {
		share := slices.Index(loads, slices.Min(loads))
		s.owners[t.what], loads[share] = share, loads[share]+t.size+1
	}
}

// Parts lists the parts that a share writes.
func (s *Shares) Parts(share int) []*savepoint.Part {
	return slices.DeleteFunc(slices.Clone(s.parts), func(part *savepoint.Part) bool { return s.owners[part] != share })
}

func (s *Shares) receiptName(share int) string {
	return fmt.Sprintf("%s%d-of-%d.json", receiptPrefix, share, s.count)
}

// Committed reports whether this very job has been committed. Any other savepoint, or a stranger's
// file, in the folder is ErrOccupied.
func (s *Shares) Committed(ctx context.Context) (bool, error) {
	if _, finished := s.listing[metadata.FileName]; finished {
		existing, err := Open(ctx, s.folder, Options{})
		if err == nil {
			ours := slices.ContainsFunc(existing.catalog.Metadata.Streams(), s.wrote)
			if ours {
				// The commit may have died before it had removed the receipts.
				receipts := slices.DeleteFunc(existing.debris(), func(name string) bool { return !strings.HasPrefix(name, receiptPrefix) })
				if err = s.folder.Sync(ctx); err == nil {
					_, err = removeAll(ctx, s.folder, receipts)
				}
			}
			if err = errors.Join(err, existing.Close()); ours || err != nil {
				return ours, err
			}
		}
	}
	_, err := leftovers(ctx, s.folder)
	return false, err
}

// Done returns the counts of a share that has been finished, for this source and request.
func (s *Shares) Done(ctx context.Context, share int) (entries map[string]int64, done bool) {
	r, err := s.readReceipt(ctx, share)
	if err != nil {
		return nil, false
	}
	return r.Entries, true
}

// Finish copies the share's unchanged files and leaves its receipt.
func (s *Shares) Finish(ctx context.Context, share int, entries map[string]int64) error {
	mine := maps.Clone(s.copies)
	maps.DeleteFunc(mine, func(from, _ *metadata.Stream) bool { return s.owners[from] != share })
	if err := s.writeCopies(ctx, mine); err != nil {
		return err
	}
	r := receipt{Format: shareFormat, Source: s.source, Request: s.request, Entries: entries}
	for _, part := range s.Parts(share) {
		if h := s.edits.Keyed[part.Subtask]; part.Keyed() {
			r.Parts = append(r.Parts, writtenPart{Index: part.Index, Size: h.Stream.Size, Offsets: h.Offsets})
		} else {
			h := s.edits.Operator[part.Subtask]
			r.Parts = append(r.Parts, writtenPart{Index: part.Index, Size: h.Stream.Size, States: h.States})
		}
	}
	if err := errors.Join(storage.MakeDir(ctx, s.folder), s.folder.Sync(ctx)); err != nil {
		return err
	}
	if err := writeFile(ctx, s.folder, s.receiptName(share), asJSON(r)); err != nil {
		return err
	}
	return s.folder.Sync(ctx)
}

// readReceipt accepts a receipt only if every file that it stands for is there, whole.
func (s *Shares) readReceipt(ctx context.Context, share int) (*receipt, error) {
	unfinished := func(why string) error {
		return fmt.Errorf("%s: %w: share %d of %d %s; run it with --shard %d", s.folder.Location(), ErrUnfinishedShares, share, s.count, why, share)
	}
	if _, there := s.listing[s.receiptName(share)]; !there {
		return nil, unfinished("has not finished")
	}
	data, err := readSmallFile(ctx, s.folder, s.receiptName(share))
	if err != nil {
		return nil, err
	}
	r, parts := &receipt{}, s.Parts(share)
	switch {
	case json.Unmarshal(data, r) != nil:
		return nil, unfinished("was cut short")
	case r.Format != shareFormat:
		return nil, fmt.Errorf("%s/%s has the %w format %d; run every share with one statemig", s.folder.Location(), s.receiptName(share), javaio.ErrUnsupported, r.Format)
	case r.Source != s.source:
		return nil, unfinished("was made from another source savepoint")
	case r.Request != s.request || len(r.Parts) != len(parts):
		return nil, unfinished("was made with another schema or other options")
	}
	whole := func(name string, size int64) bool { info, there := s.listing[name]; return there && info.Size == size }
	for i, part := range parts {
		if written := r.Parts[i]; written.Index != part.Index || !whole(s.partName(part), written.Size) || len(written.Offsets) != part.Groups.Count {
			return nil, unfinished("has lost the file " + s.partName(part))
		}
	}
	for from, to := range s.copies {
		if s.owners[from] == share && !whole(to.Name, to.Size) {
			return nil, unfinished("has lost the file " + to.Name)
		}
	}
	return r, nil
}

// CommitAll checks every share and writes _metadata. It returns the sums of the shares' counts.
func (s *Shares) CommitAll(ctx context.Context) (map[string]int64, error) {
	entries := map[string]int64{}
	for share := range s.count {
		r, err := s.readReceipt(ctx, share)
		if err != nil {
			return nil, err
		}
		for i, part := range s.Parts(share) {
			s.record(part, r.Parts[i])
		}
		for key, n := range r.Entries {
			entries[key] += n
		}
	}
	file, err := s.edited(s.operators)
	if err != nil {
		return nil, err
	}
	file = relocate(file, s.copies)
	needed := used(file)
	s.debris = slices.DeleteFunc(slices.Sorted(maps.Keys(s.listing)), func(name string) bool { return needed[name] || !isOurs(name) })
	if s.lock, err = s.folder.Lock(ctx); err != nil {
		return nil, err
	}
	return entries, s.publish(ctx, file)
}
