package storage

import (
	"context"
	"io"
	"sync"

	"github.com/cockroachdb/pebble/v2/vfs"
)

// memoryLocks holds the locks of file systems that only this process can see.
var memoryLocks sync.Map

type memoryLockKey struct {
	fs  vfs.FS
	dir string
}

type closerFunc func() error

func (f closerFunc) Close() error { return f() }

func (l *local) Lock(ctx context.Context) (io.Closer, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	if err := l.requireDir("lock"); err != nil {
		return nil, err
	}
	root := vfs.Root(l.fs)
	if root == vfs.Default {
		lock, err := lockDir(l.dir)
		return lock, localError("lock", l.dir, err)
	}
	key := memoryLockKey{root, l.dir}
	if _, held := memoryLocks.LoadOrStore(key, nil); held {
		return nil, localError("lock", l.dir, ErrLocked)
	}
	return closerFunc(sync.OnceValue(func() error {
		memoryLocks.Delete(key)
		return nil
	})), nil
}
