package contracttest

import (
	"sync"

	"github.com/cockroachdb/pebble/v2/vfs"
)

// LinkingUnder holds a lock during each Link. A crashable MemFS takes its own read lock twice there,
// so a CrashClone in between deadlocks; the caller clones under the same lock.
func LinkingUnder(disk vfs.FS, lock sync.Locker) vfs.FS { return lockedLinks{disk, lock} }

type lockedLinks struct {
	vfs.FS
	lock sync.Locker
}

func (l lockedLinks) Unwrap() vfs.FS { return l.FS }

func (l lockedLinks) Link(from, to string) error {
	l.lock.Lock()
	defer l.lock.Unlock()
	return l.FS.Link(from, to)
}
