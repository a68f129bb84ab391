package pebblestate

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/cockroachdb/pebble/v2"
)

// tableFile is one of Pebble's files: a large table, or a commit's pack of small ones.
type tableFile struct {
	first, last tableID
	name        string
}

func (f tableFile) span() pebble.KeyRange {
	return pebble.KeyRange{Start: f.first.prefix(), End: (f.last + 1).prefix()}
}

func (e *engine) tableFiles() (files []tableFile, err error) {
	var levels [][]pebble.SSTableInfo
	err = e.guard(func() (err error) {
		levels, err = e.db.SSTables()
		return err
	})
	if err != nil {
		return nil, err
	}
	for _, level := range levels {
		for _, info := range level {
			first, _, firstOK := parseChunkKey(info.Smallest.UserKey)
			last, _, lastOK := parseChunkKey(info.Largest.UserKey)
			if firstOK && lastOK {
				files = append(files, tableFile{first, last, info.BackingSSTNum.String() + ".sst"})
			}
		}
	}
	slices.SortFunc(files, func(a, b tableFile) int { return cmp.Compare(a.first, b.first) })
	return files, nil
}

func (s *store) excise(span pebble.KeyRange) error {
	if err := s.makeWritable(); err != nil {
		return err
	}
	return s.engine.guard(func() error { return s.engine.db.Excise(context.Background(), span) })
}

// dropFiles drops the files that hold only dead tables, and neighbours in one edit.
func (s *store) dropFiles(dead func(tableFile) bool) error {
	files, err := s.engine.tableFiles()
	for i := 0; i < len(files) && err == nil; i++ {
		if run := files[i]; dead(run) {
			for ; i+1 < len(files) && dead(files[i+1]); i++ {
				run.last = files[i+1].last
			}
			err = s.excise(run.span())
		}
	}
	return err
}

// repack rewrites each pack that holds a dead table, without it.
func (s *store) repack(ctx context.Context, live map[tableID]bool) error {
	files, err := s.engine.tableFiles()
	for _, file := range files {
		if err == nil && file.first.packed() {
			err = s.repackOne(ctx, file.span(), live)
		}
	}
	return err
}

func (s *store) repackOne(ctx context.Context, span pebble.KeyRange, live map[tableID]bool) error {
	kept := 0
	chunks, err := s.engine.eachLiveChunk(ctx, span, live, func(_, _ []byte) error {
		kept++
		return nil
	})
	switch {
	case err != nil || kept == chunks:
		return err
	case kept == 0:
		return s.excise(span)
	}
	if err := s.makeWritable(); err != nil {
		return err
	}
	return s.engine.replace(span, func(file *stagedFile) error {
		_, err := s.engine.eachLiveChunk(ctx, span, live, file.Set)
		return err
	})
}

// eachLiveChunk also counts the chunks of the span, dead ones included.
func (e *engine) eachLiveChunk(ctx context.Context, span pebble.KeyRange, live map[tableID]bool, visit func(key, chunk []byte) error) (chunks int, err error) {
	it, err := e.db.NewIter(&pebble.IterOptions{LowerBound: span.Start, UpperBound: span.End})
	if err != nil {
		return 0, err
	}
	for it.First(); it.Valid() && err == nil; it.Next() {
		chunks++
		id, _, _ := parseChunkKey(it.Key())
		if err = ctx.Err(); err == nil && live[id] {
			err = visit(it.Key(), it.Value())
		}
	}
	return chunks, errors.Join(err, classify(it.Close()))
}
