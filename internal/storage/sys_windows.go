package storage

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"strings"
	"sync"
	"syscall"

	"golang.org/x/sys/windows"
)

// lockDir makes a kernel object named after the folder, because Windows cannot
// lock a directory. The object goes when its last handle does.
func lockDir(path string) (io.Closer, error) {
	digest := sha256.Sum256([]byte(strings.ToLower(resolveLinks(path))))
	name, err := windows.UTF16PtrFromString(fmt.Sprintf(`Global\statemig-%x`, digest))
	if err != nil {
		return nil, err
	}
	handle, err := windows.CreateMutex(nil, false, name)
	if err != nil {
		if handle != 0 {
			_ = windows.CloseHandle(handle)
		}
		if errors.Is(err, windows.ERROR_ALREADY_EXISTS) || errors.Is(err, windows.ERROR_ACCESS_DENIED) {
			return nil, ErrLocked
		}
		return nil, err
	}
	return closerFunc(sync.OnceValue(func() error { return windows.CloseHandle(handle) })), nil
}

func inode(fs.FileInfo) uint64 { return 0 }

func isNoSpace(err error) bool {
	return errors.Is(err, windows.ERROR_DISK_FULL) || errors.Is(err, windows.ERROR_HANDLE_DISK_FULL) || errors.Is(err, syscall.ENOSPC)
}
