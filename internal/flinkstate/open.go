// Package flinkstate is Flink's own container: a folder with _metadata and the streams that it names.
// It reads canonical, heap and RocksDB keyed state, and writes canonical.
package flinkstate

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"

	"statemig/internal/javaio"
	"statemig/internal/metadata"
	"statemig/internal/savepoint"
	"statemig/internal/storage"
)

// Options say how a savepoint is opened.
type Options struct {
	Access savepoint.Access
	// PathPrefixes maps the start of a recorded absolute path to where the file is now.
	PathPrefixes map[string]string
}

// Savepoint is an open savepoint or retained checkpoint. It implements savepoint.Store.
type Savepoint struct {
	folder   storage.Folder
	options  Options
	lock     io.Closer
	metadata storage.File
	// listing is the folder as it was when the savepoint was opened.
	listing map[string]storage.Info
	others  otherFolders
	catalog *savepoint.Catalog
	// journal is nil for a savepoint that is as Flink wrote it.
	journal *journal
	digest  string
}

// Open reads _metadata and the headers.
func Open(ctx context.Context, folder storage.Folder, options Options) (*Savepoint, error) {
	s := &Savepoint{folder: folder, options: options}
	if err := s.load(ctx); err != nil {
		return nil, errors.Join(err, s.Close())
	}
	return s, nil
}

func (s *Savepoint) load(ctx context.Context) (err error) {
	if s.options.Access == savepoint.ReadWrite {
		if s.lock, err = s.folder.Lock(ctx); err != nil {
			return err
		}
	}
	// _metadata is opened before the listing, so the listing has at least the files that it names.
	s.metadata, err = s.folder.Open(ctx, metadata.FileName)
	if errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("%s is not a savepoint: %w; give the folder that holds _metadata", s.folder.Location(), err)
	} else if err != nil {
		return err
	}
	file, err := metadata.Read(s.metadata, s.metadata.Size())
	if err != nil {
		return fmt.Errorf("%s: %w", s.path(metadata.FileName), err)
	}
	if s.listing, err = list(ctx, s.folder); err != nil {
		return err
	}
	if err := s.loadJournal(ctx); err != nil {
		return err
	}
	missing, movable, err := s.checkFiles(ctx, file)
	if err != nil {
		return err
	}
	var generation savepoint.Generation
	if s.journal != nil {
		generation = s.journal.Generation
	}
	if s.catalog, err = savepoint.LoadCatalog(ctx, file, s, generation); err != nil {
		return err
	}
	s.catalog.Location, s.catalog.Container = s.folder.Location(), savepoint.Flink
	s.catalog.Missing, s.catalog.Movable = missing, movable
	return nil
}

func list(ctx context.Context, folder storage.Folder) (map[string]storage.Info, error) {
	infos, err := folder.List(ctx)
	listing := make(map[string]storage.Info, len(infos))
	for _, info := range infos {
		listing[info.Name] = info
	}
	return listing, err
}

func (s *Savepoint) path(name string) string { return s.folder.Location() + "/" + name }

// Catalog returns what the headers say.
func (s *Savepoint) Catalog() *savepoint.Catalog { return s.catalog }

// Close releases the files and the lock.
func (s *Savepoint) Close() (err error) {
	if s.metadata != nil {
		err = s.metadata.Close()
	}
	if s.lock != nil {
		err = errors.Join(err, s.lock.Close())
	}
	s.metadata, s.lock = nil, nil
	return err
}

// ReadKeyed reads entries in canonical form, whichever backend wrote them.
func (s *Savepoint) ReadKeyed(ctx context.Context, part *savepoint.Part, groups metadata.KeyGroups, wanted []bool, visit func(*savepoint.Entry) error) error {
	if part.Format == savepoint.Changelog {
		return fmt.Errorf("%s: operator %s has changelog state, which is %w; take a canonical savepoint",
			s.folder.Location(), part.Operator.Label(), javaio.ErrUnsupported)
	}
	scan := &keyedScan{ctx: ctx, part: part, groups: groups, wanted: wanted, visit: visit}
	if part.Format == savepoint.RocksDB {
		return s.readDatabase(scan)
	}
	stream, err := s.OpenStream(ctx, part.Subtask.ManagedKeyed.Stream)
	if err != nil {
		return err
	}
	return errors.Join(scan.readStream(stream), stream.Close())
}
