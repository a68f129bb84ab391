package pebblestate

import (
	"io"
	"sync"

	"github.com/cockroachdb/pebble/v2/vfs"

	"statemig/internal/storage"
)

// lock admits one writer or any number of readers. It replaces Pebble's own lock,
// which writes a file even for a reader and shuts out a second one.
func (f folder) lock(exclusive bool) (io.Closer, error) {
	root := vfs.Root(f.fs)
	if root == vfs.Default {
		return lockOnDisk(f.dir, exclusive)
	}
	// No other process can see any other file system.
	held, _ := memoryLocks.LoadOrStore(folder{root, f.dir}, new(sync.RWMutex))
	mutex, _ := held.(*sync.RWMutex)
	switch {
	case exclusive && mutex.TryLock():
		return closerFunc(mutex.Unlock), nil
	case !exclusive && mutex.TryRLock():
		return closerFunc(mutex.RUnlock), nil
	default:
		return nil, storage.ErrLocked
	}
}

var memoryLocks sync.Map

type closerFunc func()

func (f closerFunc) Close() error {
	f()
	return nil
}
