package workstore

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/cockroachdb/pebble/v2/objstorage/objstorageprovider"
	"github.com/cockroachdb/pebble/v2/sstable"
	"github.com/cockroachdb/pebble/v2/vfs"
)

const (
	runSize = 16 << 20
	// spanSize is what a pair costs in memory besides its bytes.
	spanSize = 24
)

// Loader fills a store from pairs in any order, several times faster than Set: it sorts a run of them
// in memory and hands it to Pebble as finished tables. Of two pairs with one key, the later stays.
type Loader struct {
	store  *Store
	limit  int
	data   []byte
	spans  []span
	tables int
}

type span struct{ start, value, end int }

// NewLoader returns a loader for a store that has not been edited yet.
func (s *Store) NewLoader() *Loader { return &Loader{store: s, limit: runSize} }

// Add copies a pair.
func (l *Loader) Add(ctx context.Context, key, value []byte) error {
	start := len(l.data)
	l.data = append(append(l.data, key...), value...)
	l.spans = append(l.spans, span{start, start + len(key), len(l.data)})
	return l.flushAbove(ctx, l.limit)
}

// Boundary says that later keys will sort after earlier ones, which makes this a good place to end a run.
func (l *Loader) Boundary(ctx context.Context) error { return l.flushAbove(ctx, l.limit/2) }

// Finish stores what is left.
func (l *Loader) Finish(ctx context.Context) error { return l.flushAbove(ctx, 0) }

func (l *Loader) key(s span) []byte { return l.data[s.start:s.value] }

func (l *Loader) flushAbove(ctx context.Context, size int) error {
	if len(l.data)+spanSize*len(l.spans) <= size {
		return nil
	}
	slices.SortFunc(l.spans, func(a, b span) int {
		return cmp.Or(bytes.Compare(l.key(a), l.key(b)), b.start-a.start)
	})
	rest := slices.CompactFunc(l.spans, func(a, b span) bool { return bytes.Equal(l.key(a), l.key(b)) })
	var paths []string
	for len(rest) > 0 {
		section, n := l.key(rest[0])[:SectionSize], 1
		for n < len(rest) && bytes.HasPrefix(l.key(rest[n]), section) {
			n++
		}
		l.tables++
		path := filepath.Join(l.store.folder.path, fmt.Sprintf("run-%d.sst", l.tables))
		if err := l.writeTable(path, rest[:n]); err != nil {
			return l.store.Explain(err)
		}
		paths, rest = append(paths, path), rest[n:]
	}
	l.data, l.spans = l.data[:0], l.spans[:0]
	return l.store.Explain(cmp.Or(l.store.db.Ingest(ctx, paths), context.Cause(l.store.health)))
}

func (l *Loader) writeTable(path string, spans []span) error {
	options := l.store.options
	file, err := options.FS.Create(path, vfs.WriteCategoryUnspecified)
	if err != nil {
		return err
	}
	table := sstable.NewWriter(objstorageprovider.NewFileWritable(file), options.MakeWriterOptions(0, l.store.db.TableFormat()))
	for _, s := range spans {
		if err := table.Set(l.key(s), l.data[s.value:s.end]); err != nil {
			return errors.Join(err, table.Close())
		}
	}
	return table.Close()
}
