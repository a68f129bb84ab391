package flinkstate

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"slices"

	"statemig/internal/javaio"
	"statemig/internal/metadata"
	"statemig/internal/savepoint"
	"statemig/internal/storage"
)

// ErrOccupied means that a new savepoint's folder holds something already.
var ErrOccupied = errors.New("statemig never overwrites: give an empty or new folder")

// Begin starts the next generation in the savepoint's own folder.
func (s *Savepoint) Begin(ctx context.Context, generation savepoint.Generation) (savepoint.Writer, error) {
	if err := s.CheckInPlace(ctx); err != nil {
		return nil, err
	}
	debris := s.debris()
	_, _, local := s.folder.Local()
	if local {
		if err := s.RemoveDebris(ctx); err != nil {
			return nil, err
		}
		debris = nil
	}
	w := newWriter(s.folder, s, generation, s.digest, !local)
	w.inPlace, w.debris = s, debris
	return w, nil
}

// CheckInPlace refuses a snapshot whose files are not all its own.
func (s *Savepoint) CheckInPlace(ctx context.Context) error {
	refuse := func(why string) error {
		return fmt.Errorf("%s %s, so changing it in place is %w; write a self-contained savepoint with --out", s.folder.Location(), why, javaio.ErrUnsupported)
	}
	for _, op := range s.catalog.Metadata.Operators {
		for _, subtask := range op.Subtasks {
			if h := subtask.ManagedKeyed; h != nil && len(h.Shared)+len(h.Materialized)+len(h.Changes) > 0 {
				return refuse("shares files with other checkpoints")
			}
		}
	}
	for _, stream := range s.catalog.Metadata.Streams() {
		switch _, own := s.ownName(ctx, stream); {
		case stream.Code == metadata.SegmentStream:
			return refuse("shares merged files with other checkpoints")
		case isFile(stream) && (!own || isAbsolute(stream) && s.moved(stream.Name) != bareLocal(stream.Name)):
			return refuse(fmt.Sprintf("uses a file that is recorded outside its folder (%s)", storage.Redact(stream.Name)))
		}
	}
	return nil
}

// Create starts a new, self-contained savepoint from any source. With canonical, native keyed state is
// converted even where nothing in it changes. Files left by an earlier attempt are no obstacle.
func Create(ctx context.Context, folder storage.Folder, source savepoint.Reader, generation savepoint.Generation, canonical bool) (*Writer, error) {
	_, _, local := folder.Local()
	_, absent := folder.List(ctx)
	if err := storage.MakeDir(ctx, folder); err != nil {
		return nil, err
	}
	lock, err := folder.Lock(ctx)
	if err != nil {
		return nil, err
	}
	debris, err := leftovers(ctx, folder)
	if err == nil && local {
		_, err = removeAll(ctx, folder, debris)
		debris = nil
	}
	if err != nil {
		return nil, errors.Join(err, lock.Close())
	}
	sourceID := fmt.Sprint(source.Catalog().Metadata.CheckpointID, canonical, namesOf(source.Catalog().Metadata))
	w := newWriter(folder, source, generation, sourceID, !local)
	w.canonical, w.lock, w.debris, w.madeFolder = canonical, lock, debris, errors.Is(absent, fs.ErrNotExist)
	return w, nil
}

// namesOf keeps a copy's tag apart from every tag that is in its source.
func namesOf(file *metadata.File) (names []string) {
	for _, stream := range file.Streams() {
		names = append(names, stream.Name)
	}
	return names
}

// leftovers lists a folder that may hold nothing but the files of an unfinished savepoint.
func leftovers(ctx context.Context, folder storage.Folder) ([]string, error) {
	listing, err := list(ctx, folder)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	if _, finished := listing[metadata.FileName]; finished {
		return nil, fmt.Errorf("%s holds a finished savepoint; %w", folder.Location(), ErrOccupied)
	}
	names := slices.Sorted(maps.Keys(listing))
	for _, name := range names {
		if !isOurs(name) || listing[name].Dir {
			return nil, fmt.Errorf("%s holds %s; %w", folder.Location(), name, ErrOccupied)
		}
	}
	return names, nil
}
