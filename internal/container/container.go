// Package container tells the two kinds of savepoint apart, and opens or creates either.
package container

import (
	"context"
	"errors"
	"fmt"
	"io/fs"

	"statemig/internal/flinkstate"
	"statemig/internal/metadata"
	"statemig/internal/pebblestate"
	"statemig/internal/savepoint"
	"statemig/internal/storage"
)

// ErrBadDestination means that a new savepoint cannot go where it was asked to.
var ErrBadDestination = errors.New("the destination cannot be used")

// Options say how a savepoint is opened.
type Options = flinkstate.Options

// Source is an open savepoint of either kind.
type Source struct {
	savepoint.Store
	Folder storage.Folder
}

// Open takes a savepoint's folder, its _metadata file or a URL of either.
func Open(ctx context.Context, location string, options Options) (*Source, error) {
	if parent, name := storage.Split(location); name == metadata.FileName {
		location = parent
	}
	folder, err := storage.OpenFolder(ctx, location)
	if err != nil {
		return nil, err
	}
	return OpenFolder(ctx, folder, options)
}

// OpenFolder identifies a folder before it opens it, since Pebble would leave a LOCK file in any.
func OpenFolder(ctx context.Context, folder storage.Folder, options Options) (*Source, error) {
	fsys, dir, local := folder.Local()
	if local && pebblestate.Detect(fsys, dir) {
		store, err := pebblestate.Open(ctx, fsys, dir, options.Access)
		if err != nil {
			return nil, err
		}
		return &Source{store, folder}, nil
	}
	store, err := flinkstate.Open(ctx, folder, options)
	if err == nil {
		return &Source{store, folder}, nil
	}
	if !local && errors.Is(err, fs.ErrNotExist) {
		if label, labelErr := folder.Open(ctx, pebblestate.LabelName); labelErr == nil {
			err = errors.Join(fmt.Errorf("%s is a Pebble-backed savepoint, which works only in a local folder; download it first", folder.Location()), label.Close())
		}
	}
	return nil, err
}

// RequireFiles fails if a file of the savepoint is missing.
func (s *Source) RequireFiles() error {
	missing := s.Catalog().Missing
	if len(missing) == 0 {
		return nil
	}
	advice := "restore it from a copy"
	if !s.Catalog().Movable {
		advice = "if it has moved, say where with --path-prefix OLD=NEW"
	}
	if len(missing) > 1 {
		advice += fmt.Sprintf(" (`statemig inspect` lists all %d missing files)", len(missing))
	}
	return fmt.Errorf("%s, which _metadata names, is missing; %s", missing[0], advice)
}

// Tidy removes what dead writers left, for a run that holds the lock but has nothing to write.
func (s *Source) Tidy(ctx context.Context) error {
	if store, ok := s.Store.(interface{ RemoveDebris(context.Context) error }); ok {
		return store.RemoveDebris(ctx)
	}
	return nil
}

// Destination opens the folder of a new savepoint, which may not lie inside the source.
func (s *Source) Destination(ctx context.Context, location string) (storage.Folder, error) {
	folder, err := storage.OpenFolder(ctx, location)
	if err == nil && storage.Contains(s.Folder, folder) {
		return nil, fmt.Errorf("%w: %s is inside the source savepoint; choose a folder beside it", ErrBadDestination, folder.Location())
	}
	return folder, err
}

// Create starts a new savepoint of the given kind from this one. With canonical, a Flink savepoint
// gets canonical keyed state throughout.
func (s *Source) Create(ctx context.Context, folder storage.Folder, kind savepoint.Container, generation savepoint.Generation, canonical bool) (savepoint.Writer, error) {
	var writer savepoint.Writer
	var err error
	switch fsys, dir, local := folder.Local(); {
	case local && isFile(fsys.Stat(dir)):
		return nil, fmt.Errorf("%w: %s is a file; %w", ErrBadDestination, dir, flinkstate.ErrOccupied)
	case kind == savepoint.Flink:
		writer, err = flinkstate.Create(ctx, folder, s.Store, generation, canonical)
	case local:
		writer, err = pebblestate.Create(ctx, fsys, dir, s.Store, generation)
	default:
		return nil, fmt.Errorf("%w: a Pebble-backed savepoint stays in a local folder, and %s is on an object store", ErrBadDestination, folder.Location())
	}
	switch {
	case errors.Is(err, flinkstate.ErrOccupied), errors.Is(err, fs.ErrExist):
		return nil, fmt.Errorf("%w: %w", ErrBadDestination, err)
	case err != nil:
		return nil, err
	}
	return writer, nil
}

func isFile[Info interface{ IsDir() bool }](info Info, err error) bool {
	return err == nil && !info.IsDir()
}
