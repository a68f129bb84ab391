package pebblestate

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"strings"

	"github.com/cockroachdb/pebble/v2/vfs"

	"statemig/internal/javaio"
)

const (
	// LabelName is the file that tells a store from any other folder.
	LabelName   = "STATEMIG"
	labelFormat = "statemig-pebble"
	// stagedPrefix starts the names of files that are not part of the store yet.
	stagedPrefix = "staged-"
	stagedLabel  = stagedPrefix + "label"
)

// label is read before Pebble sees the folder.
type label struct {
	Format  string `json:"format"`
	Version int    `json:"version"`
	// Building is set until the first generation is whole.
	Building bool `json:"building,omitempty"`
	// Commit is a change that is known to have been made. Pebble takes a damaged end
	// of its MANIFEST for a crash and shows the state before it; this gives that away.
	Commit uint32 `json:"commit"`
}

// folder is the directory of a store.
type folder struct {
	fs  vfs.FS
	dir string
}

// Detect reports whether dir is a Pebble-backed savepoint, finished or not. It neither opens nor locks it.
func Detect(fsys vfs.FS, dir string) bool {
	info, err := fsys.Stat(fsys.PathJoin(dir, LabelName))
	return err == nil && !info.IsDir()
}

func (f folder) path(name string) string { return f.fs.PathJoin(f.dir, name) }

func (f folder) readLabel() (label, error) {
	const longest = 64 << 10
	file, err := f.fs.Open(f.path(LabelName))
	if err != nil {
		return label{}, err
	}
	data, err := io.ReadAll(io.LimitReader(file, longest))
	if err = errors.Join(err, file.Close()); err != nil {
		return label{}, err
	}
	return parseLabel(data)
}

func parseLabel(data []byte) (label, error) {
	var l label
	// A later version may give the other members other types.
	err := json.Unmarshal(data, &l)
	switch {
	case l.Format == labelFormat && l.Version > FormatVersion:
		return l, fmt.Errorf("%w: this Pebble-backed savepoint has format version %d, and this statemig reads up to version %d; use a newer statemig",
			javaio.ErrUnsupported, l.Version, FormatVersion)
	case err != nil || l.Format != labelFormat || l.Version < 1 || l.Building != (l.Commit == 0):
		return l, corruptf("the file %s is not the label of a Pebble-backed savepoint", LabelName)
	}
	return l, nil
}

// writeLabel replaces the label atomically. Commit 0 marks the store as being built.
func (f folder) writeLabel(commit uint32) error {
	data, err := json.Marshal(label{Format: labelFormat, Version: FormatVersion, Building: commit == 0, Commit: commit})
	if err != nil {
		return err
	}
	file, err := f.fs.Create(f.path(stagedLabel), vfs.WriteCategoryUnspecified)
	if err != nil {
		return err
	}
	_, err = file.Write(append(data, '\n'))
	if err = errors.Join(err, file.Sync(), file.Close()); err != nil {
		return err
	}
	if err := f.fs.Rename(f.path(stagedLabel), f.path(LabelName)); err != nil {
		return err
	}
	return f.sync()
}

func (f folder) sync() error {
	dir, err := f.fs.OpenDir(f.dir)
	if err != nil {
		return err
	}
	return errors.Join(dir.Sync(), dir.Close())
}

// syncManifests makes durable an edit that a killed writer wrote and did not sync. Pebble
// believes what it reads, and would delete files that a power cut could make live again.
func (f folder) syncManifests() error {
	names, err := f.fs.List(f.dir)
	for _, name := range names {
		if err == nil && strings.HasPrefix(name, "MANIFEST-") {
			var file vfs.File
			if file, err = f.fs.OpenReadWrite(f.path(name), vfs.WriteCategoryUnspecified); err == nil {
				err = errors.Join(file.Sync(), file.Close())
			}
		}
	}
	return errors.Join(err, f.sync())
}

func (f folder) remove(match func(name string) bool) error {
	names, err := f.fs.List(f.dir)
	for _, name := range names {
		if err == nil && match(name) {
			err = f.fs.Remove(f.path(name))
		}
	}
	return err
}

func isStaged(name string) bool { return strings.HasPrefix(name, stagedPrefix) }

// dataFiles counts and adds up Pebble's table files, staged ones too.
func (f folder) dataFiles() (count int, size int64, err error) {
	names, err := f.fs.List(f.dir)
	if err != nil {
		return 0, 0, err
	}
	for _, name := range names {
		if !strings.HasSuffix(name, ".sst") {
			continue
		}
		// Pebble may be deleting it in the background.
		info, err := f.fs.Stat(f.path(name))
		if err == nil {
			count, size = count+1, size+info.Size()
		} else if !errors.Is(err, fs.ErrNotExist) {
			return 0, 0, err
		}
	}
	return count, size, nil
}
