// Package workstore is a sorted, throwaway key-value store on disk: Pebble in a temporary folder,
// filled in bulk and then edited. Its memory does not grow with its content.
package workstore

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"

	"github.com/cockroachdb/pebble/v2"
	"github.com/cockroachdb/pebble/v2/vfs"
)

const (
	cacheSize    = 8 << 20
	memTableSize = 16 << 20
	batchSize    = 1 << 20
	// flushSize keeps a memtable's nodes, which outweigh small entries, within memTableSize.
	flushSize = 3 << 20
	// exitIOFailure is the command's exit code for failed I/O.
	exitIOFailure = 3
)

// Store is for one goroutine.
type Store struct {
	folder  *folder
	options *pebble.Options
	db      *pebble.DB

	batch     *pebble.Batch
	unflushed int
	// health is cancelled by a failure in the background, which Pebble would otherwise retry for ever.
	health context.Context
	fail   context.CancelCauseFunc
}

// SectionSize is the length of the key prefix at whose changes tables are cut. No key may be shorter.
// When each section is written roughly in order, tables do not overlap and there is little to compact.
const SectionSize = 2

func endOfSection(key []byte) (_ pebble.SpanPolicy, end []byte, _ error) {
	if len(key) >= SectionSize && binary.BigEndian.Uint16(key) < math.MaxUint16 {
		end = binary.BigEndian.AppendUint16(nil, binary.BigEndian.Uint16(key)+1)
	}
	return pebble.SpanPolicy{}, end, nil
}

// Open makes an empty store in a new folder under parent, or under the system's temporary folder.
func Open(parent string) (*Store, error) { return open(parent, vfs.Default) }

func open(parent string, fs vfs.FS) (*Store, error) {
	folder, err := newFolder(parent)
	if err != nil {
		return nil, fmt.Errorf("cannot make the working folder: %w; choose another place with --work-dir", err)
	}
	s := &Store{folder: folder}
	s.health, s.fail = context.WithCancelCause(context.Background())
	s.options = &pebble.Options{
		FS: unsyncedFS{fs}, FormatMajorVersion: pebble.FormatColumnarBlocks, DisableWAL: true, DisableTableStats: true,
		CacheSize: cacheSize, MemTableSize: memTableSize, Logger: logger{s},
		EventListener: &pebble.EventListener{BackgroundError: s.fail},
		// Pebble's own stalls would outlast a full disk. flush holds the writer back instead.
		MemTableStopWritesThreshold: 100, L0StopWritesThreshold: math.MaxInt32,
	}
	s.options.Levels[0].BlockSize = 32 << 10
	s.options.Experimental.SpanPolicyFunc = endOfSection
	s.options.EnsureDefaults()
	if s.db, err = pebble.Open(filepath.Join(folder.path, "db"), s.options); err != nil {
		return nil, errors.Join(s.Explain(err), folder.remove())
	}
	s.batch = s.db.NewBatch()
	return s, nil
}

// Explain says that an error is the working folder's, and not the savepoint's.
func (s *Store) Explain(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("working folder %s: %w; choose another place with --work-dir", s.folder.path, err)
}

// CreateFile makes a scratch file, which Close removes with everything else. The caller closes it first.
func (s *Store) CreateFile() (*os.File, error) {
	file, err := os.CreateTemp(s.folder.path, "scratch-")
	return file, s.Explain(err)
}

// Close removes the store and its folder. Iterators must be closed by then.
func (s *Store) Close() error {
	defer s.fail(nil)
	return errors.Join(s.batch.Close(), s.db.Close(), s.folder.remove())
}

// Set stores a value. Iterators that are already open do not see it.
func (s *Store) Set(key, value []byte) error { return s.batched(s.batch.Set(key, value, nil)) }

// Delete removes a key. Iterators that are already open still see it.
func (s *Store) Delete(key []byte) error { return s.batched(s.batch.Delete(key, nil)) }

func (s *Store) batched(err error) error {
	if err == nil && s.batch.Len() >= batchSize {
		err = s.commit()
	}
	return s.Explain(err)
}

func (s *Store) commit() error {
	if s.batch.Empty() {
		return context.Cause(s.health)
	}
	s.unflushed += s.batch.Len()
	if err := s.batch.Commit(pebble.NoSync); err != nil {
		return err
	}
	if s.batch.Reset(); s.unflushed >= flushSize {
		return s.flush()
	}
	return context.Cause(s.health)
}

func (s *Store) flush() error {
	s.unflushed = 0
	flushed, err := s.db.AsyncFlush()
	if err != nil {
		return err
	}
	select {
	case <-flushed:
	case <-s.health.Done():
	}
	return context.Cause(s.health)
}

// Iterate opens an iterator over the keys from lower up to upper, as they are now.
func (s *Store) Iterate(lower, upper []byte) (*pebble.Iterator, error) {
	if err := s.commit(); err != nil {
		return nil, s.Explain(err)
	}
	iterator, err := s.db.NewIter(&pebble.IterOptions{LowerBound: lower, UpperBound: upper})
	return iterator, s.Explain(err)
}

type logger struct{ store *Store }

func (logger) Infof(string, ...any)  {}
func (logger) Errorf(string, ...any) {}

// Fatalf must not return, and Pebble calls it from goroutines of its own. A savepoint is whole at
// whatever moment the process ends.
func (l logger) Fatalf(format string, args ...any) {
	fmt.Fprintln(os.Stderr, "statemig:", errors.Join(l.store.Explain(fmt.Errorf(format, args...)), l.store.folder.remove()))
	os.Exit(exitIOFailure)
}
