package pebblestate

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/sys/windows"

	"statemig/internal/storage"
)

// lockOnDisk locks a file in the user's temporary folder that is named after the
// store, because Windows cannot lock a directory and a reader must not write in it.
func lockOnDisk(path string, exclusive bool) (io.Closer, error) {
	path, err := filepath.Abs(path)
	if err == nil {
		path, err = filepath.EvalSymlinks(path)
	}
	if err != nil {
		return nil, err
	}
	name := fmt.Sprintf("statemig-%x.lock", sha256.Sum256([]byte(strings.ToLower(path))))
	file, err := os.OpenFile(filepath.Join(os.TempDir(), name), os.O_CREATE|os.O_RDWR, 0o600)
	if err != nil {
		return nil, err
	}
	flags := uint32(windows.LOCKFILE_FAIL_IMMEDIATELY)
	if exclusive {
		flags |= windows.LOCKFILE_EXCLUSIVE_LOCK
	}
	if err = windows.LockFileEx(windows.Handle(file.Fd()), flags, 0, 1, 0, new(windows.Overlapped)); err == nil {
		return file, nil
	}
	if errors.Is(err, windows.ERROR_LOCK_VIOLATION) {
		err = storage.ErrLocked
	}
	return nil, errors.Join(err, file.Close())
}
