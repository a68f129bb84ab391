//go:build unix

package pebblestate

import (
	"errors"
	"io"
	"os"
	"syscall"

	"statemig/internal/storage"
)

// lockOnDisk locks the directory itself, which works on a read-only mount.
func lockOnDisk(path string, exclusive bool) (io.Closer, error) {
	how := syscall.LOCK_SH
	if exclusive {
		how = syscall.LOCK_EX
	}
	dir, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	if err = syscall.Flock(int(dir.Fd()), how|syscall.LOCK_NB); err == nil {
		return dir, nil
	}
	if errors.Is(err, syscall.EWOULDBLOCK) {
		err = storage.ErrLocked
	}
	return nil, errors.Join(err, dir.Close())
}
