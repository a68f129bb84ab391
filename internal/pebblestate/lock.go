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
	return lockInMemory(folder{root, f.dir}, exclusive)
}

// memoryLocks counts the readers of folders that no other process can see. A writer counts as -1.
var memoryLocks = struct {
	sync.Mutex
	holders map[folder]int
}{holders: map[folder]int{}}

func lockInMemory(f folder, exclusive bool) (io.Closer, error) {
	memoryLocks.Lock()
	defer memoryLocks.Unlock()
	weight := 1
	if exclusive {
		weight = -1
	}
	if held := memoryLocks.holders[f]; held < 0 || held > 0 && exclusive {
		return nil, storage.ErrLocked
	}
	memoryLocks.holders[f] += weight
	return closerFunc(func() {
		memoryLocks.Lock()
		defer memoryLocks.Unlock()
		if memoryLocks.holders[f] -= weight; memoryLocks.holders[f] == 0 {
			delete(memoryLocks.holders, f)
		}
	}), nil
}

type closerFunc func()

func (f closerFunc) Close() error {
	f()
	return nil
}
