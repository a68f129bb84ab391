package workstore

import (
	"errors"
	"os"
	"path/filepath"
	"strings"

	"github.com/cockroachdb/pebble/v2/vfs"
	"github.com/gofrs/flock"
)

const (
	folderPrefix = "statemig-notify-"
	lockName     = "owner.lock"
	// lockedName is made once the lock is held, so a folder that is just being set up is never swept.
	lockedName = "locked"
)

// folder is a temporary folder that only its owner can read. It holds copies of users' state, so one
// that a killed process left behind is removed by the next run.
type folder struct {
	path string
	lock *flock.Flock
}

func newFolder(parent string) (*folder, error) {
	if parent == "" {
		parent = os.TempDir()
	}
	sweep(parent)
	path, err := os.MkdirTemp(parent, folderPrefix)
	if err != nil {
		return nil, err
	}
	f := &folder{path: path, lock: flock.New(filepath.Join(path, lockName))}
	// Where the file system has no locks, the folder stays unmarked and no other run touches it.
	if locked, _ := f.lock.TryLock(); locked {
		if err := os.WriteFile(filepath.Join(path, lockedName), nil, 0o600); err != nil {
			return nil, errors.Join(err, f.remove())
		}
	}
	return f, nil
}

func (f *folder) remove() error { return errors.Join(f.lock.Close(), os.RemoveAll(f.path)) }

// sweep does its best: another user's folder cannot be read, and is not this run's concern.
func sweep(parent string) {
	entries, _ := os.ReadDir(parent)
	for _, entry := range entries {
		if !entry.IsDir() || !strings.HasPrefix(entry.Name(), folderPrefix) {
			continue
		}
		path := filepath.Join(parent, entry.Name())
		if _, err := os.Stat(filepath.Join(path, lockedName)); err != nil {
			continue
		}
		stale := &folder{path: path, lock: flock.New(filepath.Join(path, lockName), flock.SetFlag(os.O_RDWR))}
		if locked, _ := stale.lock.TryLock(); locked {
			_ = stale.remove()
		}
	}
}

// unsyncedFS never waits for the disk: nothing in the folder is of use after a crash.
type unsyncedFS struct{ vfs.FS }

func (fs unsyncedFS) Create(name string, category vfs.DiskWriteCategory) (vfs.File, error) {
	return unsynced(fs.FS.Create(name, category))
}

func (fs unsyncedFS) OpenDir(name string) (vfs.File, error) { return unsynced(fs.FS.OpenDir(name)) }

func (fs unsyncedFS) Unwrap() vfs.FS { return fs.FS }

func unsynced(file vfs.File, err error) (vfs.File, error) {
	if err != nil {
		return nil, err
	}
	return unsyncedFile{file}, nil
}

type unsyncedFile struct{ vfs.File }

func (unsyncedFile) Sync() error                { return nil }
func (unsyncedFile) SyncData() error            { return nil }
func (unsyncedFile) SyncTo(int64) (bool, error) { return true, nil }
