package flinkstate

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"time"

	"statemig/internal/javaio"
	"statemig/internal/metadata"
	"statemig/internal/savepoint"
	"statemig/internal/storage"
)

// remoteDebrisAge is how old debris on an object store must be before a run that has won no commit
// removes it. There is no lock there, so younger files may be a live writer's.
const remoteDebrisAge = 24 * time.Hour

// ownName returns the name of a stream's file if that lies directly in the savepoint's folder.
func (s *Savepoint) ownName(ctx context.Context, stream *metadata.Stream) (string, bool) {
	if !isFile(stream) {
		return "", false
	}
	folder, name, err := s.locate(ctx, stream)
	own := err == nil && storage.CheckName(name) == nil && name != metadata.FileName &&
		(!isAbsolute(stream) || storage.Contains(s.folder, folder) && storage.Contains(folder, s.folder))
	return name, own
}

// used has the last element of every path in file. That errs towards keeping a file.
func used(file *metadata.File) map[string]bool {
	names := map[string]bool{}
	for _, stream := range file.Streams() {
		if isFile(stream) {
			names[stream.Name[strings.LastIndexAny(stream.Name, `/\`)+1:]] = true
		}
	}
	return names
}

// hasParent reports whether the previous _metadata is still there.
func (s *Savepoint) hasParent() bool {
	if s.journal == nil || s.journal.Parent == nil {
		return false
	}
	_, kept := s.listing[s.journal.Parent.File]
	return kept
}

// older lists the files that are there only for older generations.
func (s *Savepoint) older() []string {
	if s.journal == nil {
		return nil
	}
	current := used(s.catalog.Metadata)
	return slices.DeleteFunc(slices.Clone(s.journal.Older), func(name string) bool {
		info, there := s.listing[name]
		return !there || info.Dir || current[name] || name == journalName(s.digest)
	})
}

// debris lists the files with our prefix that no generation names.
func (s *Savepoint) debris() []string {
	keep := used(s.catalog.Metadata)
	keep[journalName(s.digest)] = true
	for _, name := range s.older() {
		keep[name] = true
	}
	return slices.DeleteFunc(slices.Sorted(maps.Keys(s.listing)), func(name string) bool {
		return !isOurs(name) || keep[name] || s.listing[name].Dir
	})
}

// settledDebris is the debris that is safe to remove without having won a commit.
func (s *Savepoint) settledDebris() []string {
	_, _, local := s.folder.Local()
	return slices.DeleteFunc(s.debris(), func(name string) bool { return !local && time.Since(s.listing[name].ModTime) < remoteDebrisAge })
}

// RemoveDebris is for a run that finds nothing to write.
func (s *Savepoint) RemoveDebris(ctx context.Context) error {
	// The run that made this generation may have died just before its last sync.
	if err := s.folder.Sync(ctx); err != nil {
		return err
	}
	_, err := removeAll(ctx, s.folder, s.settledDebris())
	return err
}

// supersededBy lists what only older generations will use once next is current.
func (s *Savepoint) supersededBy(ctx context.Context, next *metadata.File, metadataCopy string) []string {
	names, stillUsed := append(s.older(), metadataCopy), used(next)
	if s.journal != nil {
		names = append(names, journalName(s.digest))
	}
	for _, stream := range s.catalog.Metadata.Streams() {
		if name, own := s.ownName(ctx, stream); own && !stillUsed[name] {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

func removeAll(ctx context.Context, folder storage.Folder, names []string) (removed int, err error) {
	for _, name := range names {
		if err := folder.Remove(ctx, name); err != nil {
			return removed, err
		}
		removed++
	}
	if removed == 0 {
		return 0, nil
	}
	return removed, folder.Sync(ctx)
}

// Prune frees the older generations. The previous _metadata goes first, so that a prune which is cut
// short never leaves a generation that can be rolled back to but lacks files.
func (s *Savepoint) Prune(ctx context.Context) (pruned savepoint.Pruned, err error) {
	if len(s.catalog.Missing) > 0 {
		return pruned, fmt.Errorf("%s is missing, so the current generation is %w and the older ones are kept; try `statemig rollback`", s.catalog.Missing[0], javaio.ErrCorrupt)
	}
	names := append(s.older(), s.settledDebris()...)
	for _, name := range names {
		pruned.Bytes += s.listing[name].Size
	}
	for _, name := range s.older() {
		if strings.HasSuffix(name, "-previous-metadata") {
			pruned.Generations++
		}
	}
	// A crash may have left the current _metadata in place but not yet durable.
	if err := s.folder.Sync(ctx); err != nil {
		return pruned, err
	}
	if s.hasParent() {
		if _, err := removeAll(ctx, s.folder, []string{s.journal.Parent.File}); err != nil {
			return pruned, err
		}
	}
	_, err = removeAll(ctx, s.folder, names)
	return pruned, err
}

// rollbackMark exists from just before a rollback to the generation with that digest until its files
// are freed. A rerun that finds it finishes the job and does not go back a second generation.
func rollbackMark(digest string) string { return filePrefix + "rollback-" + digest }

// Rollback puts the previous _metadata back.
func (s *Savepoint) Rollback(ctx context.Context) (savepoint.Generation, error) {
	if _, marked := s.listing[rollbackMark(s.digest)]; marked {
		return s.catalog.Generation, s.finishRollback(ctx, s.settledDebris(), s.digest)
	}
	if !s.hasParent() {
		return savepoint.Generation{}, errors.Join(fmt.Errorf("%s: %w", s.folder.Location(), savepoint.ErrNoOlderGeneration), s.RemoveDebris(ctx))
	}
	previous, err := s.folder.Open(ctx, s.journal.Parent.File)
	if err != nil {
		return savepoint.Generation{}, err
	}
	target, err := s.asOf(ctx, previous)
	if err == nil {
		err = writeFile(ctx, s.folder, rollbackMark(target.digest), func(io.Writer) error { return nil })
	}
	if err == nil {
		err = s.folder.Sync(ctx)
	}
	if err == nil {
		err = s.folder.Publish(ctx, metadata.FileName, s.metadata.Version(), func(out io.Writer) error { return copyFile(out, previous) })
	}
	if err = errors.Join(err, previous.Close()); err != nil {
		return savepoint.Generation{}, err
	}
	return target.catalog.Generation, s.finishRollback(ctx, target.debris(), target.digest)
}

func (s *Savepoint) finishRollback(ctx context.Context, debris []string, digest string) error {
	if err := s.folder.Sync(ctx); err != nil {
		return err
	}
	mark := rollbackMark(digest)
	if _, err := removeAll(ctx, s.folder, slices.DeleteFunc(debris, func(name string) bool { return name == mark })); err != nil {
		return err
	}
	_, err := removeAll(ctx, s.folder, []string{mark})
	return err
}

// asOf opens the previous generation from the copy of its _metadata, and checks that it is whole.
func (s *Savepoint) asOf(ctx context.Context, previous storage.File) (*Savepoint, error) {
	target := &Savepoint{folder: s.folder, options: s.options, metadata: previous, listing: s.listing}
	if err := target.loadJournal(ctx); err != nil {
		return nil, err
	}
	if target.digest != s.journal.Parent.SHA256 {
		return nil, fmt.Errorf("%s is %w: it is not the _metadata that the journal recorded", s.path(s.journal.Parent.File), javaio.ErrCorrupt)
	}
	file, err := metadata.Read(previous, previous.Size())
	if err != nil {
		return nil, fmt.Errorf("%s: %w", s.path(s.journal.Parent.File), err)
	}
	missing, _, err := target.checkFiles(ctx, file)
	if len(missing) > 0 {
		err = fmt.Errorf("%s is missing, so the previous generation is %w and cannot be restored", missing[0], javaio.ErrCorrupt)
	}
	target.catalog = &savepoint.Catalog{Metadata: file}
	if target.journal != nil {
		target.catalog.Generation = target.journal.Generation
	}
	return target, err
}
