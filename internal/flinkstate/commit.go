package flinkstate

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"statemig/internal/metadata"
	"statemig/internal/storage"
)

const (
	cleanUpTime = time.Minute
	copiers     = 4
)

// Commit publishes the generation. The order keeps a crash harmless:
//
//  1. data files, the copy of the old _metadata and the journal are written under new names and synced
//  2. the folder is synced
//  3. _metadata is replaced in one atomic step, and the folder is synced again
//
// Before step 3 nothing that the current generation uses has changed, and the new files are debris.
func (w *Writer) Commit(ctx context.Context, operators []metadata.OperatorEdit) error {
	file, err := w.edited(operators)
	if err != nil {
		return err
	}
	if w.inPlace != nil {
		file, err = w.makeDistinct(ctx, file)
	} else {
		file, err = w.copyStreams(ctx, file, w.foreignFiles(file))
	}
	if err != nil {
		return err
	}
	return w.publish(ctx, file)
}

func (w *Writer) edited(operators []metadata.OperatorEdit) (*metadata.File, error) {
	w.edits.Operators = operators
	return w.source.Catalog().Metadata.Edited(w.edits)
}

func (w *Writer) wrote(stream *metadata.Stream) bool { return strings.HasPrefix(stream.Name, w.tag) }

// foreignFiles lists the source's files that a self-contained savepoint needs copies of.
func (w *Writer) foreignFiles(file *metadata.File) []*metadata.Stream {
	return slices.DeleteFunc(file.Streams(), func(s *metadata.Stream) bool { return !isFile(s) || w.wrote(s) })
}

// copyStreams copies files into the folder, and returns metadata that names the copies.
func (w *Writer) copyStreams(ctx context.Context, file *metadata.File, streams []*metadata.Stream) (*metadata.File, error) {
	copies := map[*metadata.Stream]*metadata.Stream{}
	for i, stream := range streams {
		copies[stream] = metadata.Relative(w.copyName(i), stream.Size)
	}
	return relocate(file, copies), w.writeCopies(ctx, copies)
}

func (w *Writer) copyName(i int) string { return fmt.Sprintf("%s-copy-%d", w.tag, i) }

func (w *Writer) writeCopies(ctx context.Context, copies map[*metadata.Stream]*metadata.Stream) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(copiers)
	for from, to := range copies {
		group.Go(func() error {
			w.track(to.Name)
			return writeFile(ctx, w.folder, to.Name, func(out io.Writer) error { return copyStream(ctx, out, w.source, from) })
		})
	}
	return group.Wait()
}

func relocate(file *metadata.File, moved map[*metadata.Stream]*metadata.Stream) *metadata.File {
	return file.Relocated(func(s *metadata.Stream) *metadata.Stream { return cmp.Or(moved[s], s) })
}

// makeDistinct sees to it that the new _metadata has the tag in it somewhere. Otherwise renaming an
// operator and renaming it back would give two generations the same journal.
func (w *Writer) makeDistinct(ctx context.Context, file *metadata.File) (*metadata.File, error) {
	streams := slices.DeleteFunc(file.Streams(), func(s *metadata.Stream) bool { return s.Code == metadata.EmptySegmentStream })
	if len(streams) == 0 || slices.ContainsFunc(streams, w.wrote) {
		return file, nil
	}
	if i := slices.IndexFunc(streams, func(s *metadata.Stream) bool { return !isFile(s) }); i >= 0 {
		relabelled := *streams[i]
		relabelled.Name = w.copyName(0)
		return relocate(file, map[*metadata.Stream]*metadata.Stream{streams[i]: &relabelled}), nil
	}
	smallest := slices.MinFunc(streams, func(a, b *metadata.Stream) int { return cmp.Compare(a.Size, b.Size) })
	return w.copyStreams(ctx, file, []*metadata.Stream{smallest})
}

func (w *Writer) metadataWriter(ctx context.Context, file *metadata.File) func(io.Writer) error {
	return func(out io.Writer) error {
		return file.Write(out, func(out io.Writer, s *metadata.Stream) error { return copyStream(ctx, out, w.source, s) })
	}
}

func (w *Writer) publish(ctx context.Context, file *metadata.File) error {
	write := w.metadataWriter(ctx, file)
	var previous storage.Version
	if w.inPlace != nil {
		previous = w.inPlace.metadata.Version()
	}
	keep := map[string]bool{}
	if w.generation.Number > 0 {
		name, err := w.writeJournal(ctx, file, write)
		if err != nil {
			return err
		}
		keep[name] = true
	}
	if err := w.folder.Sync(ctx); err != nil {
		return err
	}
	err := w.folder.Publish(ctx, metadata.FileName, previous, write)
	w.committed = err == nil || errors.Is(err, storage.ErrUncertain)
	if err != nil {
		return err
	}
	// Whoever wrote these files worked from a _metadata that is now gone, and so can never commit.
	// The savepoint is whole whether or not they go.
	_, _ = removeAll(ctx, w.folder, slices.DeleteFunc(w.debris, func(name string) bool { return keep[name] }))
	w.unlock()
	return nil
}

func (w *Writer) writeJournal(ctx context.Context, file *metadata.File, write func(io.Writer) error) (string, error) {
	digest, err := digestOf(write)
	if err != nil {
		return "", err
	}
	j := &journal{Format: journalFormat, Generation: w.generation, Files: []string{}}
	for _, stream := range file.Streams() {
		if isFile(stream) && w.wrote(stream) {
			j.Files = append(j.Files, stream.Name)
		}
	}
	if s := w.inPlace; s != nil {
		j.Parent = &parent{File: w.tag + "-previous-metadata", SHA256: s.digest}
		j.Older = s.supersededBy(ctx, file, j.Parent.File)
		w.track(j.Parent.File)
		if err := writeFile(ctx, w.folder, j.Parent.File, func(out io.Writer) error { return copyFile(out, s.metadata) }); err != nil {
			return "", err
		}
	}
	// A journal that has no file of this run in it could be a rival's too, so an abort leaves it.
	if _, _, local := w.folder.Local(); local || slices.ContainsFunc(file.Streams(), w.wrote) {
		w.track(journalName(digest))
	}
	return journalName(digest), writeFile(ctx, w.folder, journalName(digest), asJSON(j))
}
