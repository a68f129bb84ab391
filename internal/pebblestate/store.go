package pebblestate

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"sync"

	"github.com/cockroachdb/pebble/v2/vfs"

	"statemig/internal/metadata"
	"statemig/internal/savepoint"
)

// store is an open Pebble-backed savepoint.
type store struct {
	folder
	access savepoint.Access
	held   io.Closer // the lock
	engine *engine

	label   label
	head    head
	current *catalog
	catalog *savepoint.Catalog
	indexes sync.Map // tableID to []groupRun
}

// Open opens a Pebble-backed savepoint. Readers and a writer shut each other out with
// storage.ErrLocked. Whatever the access, no byte changes until there is something to commit or remove.
func Open(ctx context.Context, fs vfs.FS, dir string, access savepoint.Access) (savepoint.Store, error) {
	s := &store{folder: folder{fs, dir}, access: access}
	if err := s.open(ctx); err != nil {
		return nil, errors.Join(inStore(dir, err), s.Close())
	}
	return s, nil
}

func (s *store) open(ctx context.Context) (err error) {
	if s.held, err = s.lock(s.access == savepoint.ReadWrite); err != nil {
		return err
	}
	if s.label, err = s.readLabel(); err != nil {
		return err
	} else if s.label.Building {
		return ErrUnfinished
	}
	// Opened for writing, Pebble would delete the files that a damaged MANIFEST has lost track of.
	if err := s.start(forReading); err != nil {
		return err
	}
	if s.head, err = s.engine.readHead(); err != nil {
		return err
	}
	if s.head.Commit < s.label.Commit {
		return corruptf("Pebble's MANIFEST ends at change %d, but %d were made; it is damaged or from an older copy", s.head.Commit, s.label.Commit)
	}
	if s.current, err = s.readCatalog(ctx, s.head.current()); err != nil {
		return err
	}
	file, err := metadata.Read(&tableStream{ctx, s, s.current.Metadata, 0, s.current.Metadata.Size}, s.current.Metadata.Size)
	if err != nil {
		return fmt.Errorf("the stored %s: %w", metadata.FileName, err)
	}
	if s.catalog, err = savepoint.LoadCatalog(ctx, file, headerOpener{s}, s.current.Generation); err != nil {
		return err
	}
	s.catalog.Location, s.catalog.Container = s.dir, savepoint.Pebble
	return nil
}

// start opens Pebble, or opens it anew in another mode.
func (s *store) start(mode openMode) error {
	if err := s.stop(); err != nil {
		return err
	}
	e, err := openEngine(s.folder, mode)
	if err != nil {
		e.halt(err)
	}
	s.engine = e
	return err
}

func (s *store) makeWritable() error {
	if s.engine.mode != forReading {
		return nil
	}
	if err := s.syncManifests(); err != nil {
		return err
	}
	return s.start(forWriting)
}

func (s *store) stop() error {
	if s.engine == nil {
		return nil
	}
	return s.engine.close()
}

func (s *store) readCatalog(ctx context.Context, t table) (*catalog, error) {
	data, err := s.engine.readFrom(ctx, t, 0)
	if err != nil {
		return nil, err
	}
	return parseCatalog(data)
}

func parseCatalog(data []byte) (*catalog, error) {
	c := &catalog{}
	err := json.Unmarshal(data, c)
	if err == nil {
		err = c.validate()
	}
	if err != nil {
		return nil, corruptf("a generation's catalog is malformed: %v", err)
	}
	return c, nil
}

func (s *store) Catalog() *savepoint.Catalog { return s.catalog }

func (s *store) Close() error {
	err := s.stop()
	if s.held != nil {
		err = errors.Join(err, s.held.Close())
		s.held = nil
	}
	return inStore(s.dir, err)
}
