package storage

import "golang.org/x/sys/unix"

// dropCache is only a hint, and leaves the pages that are not yet on the disk.
func dropCache(fd uintptr) { _ = unix.Fadvise(int(fd), 0, 0, unix.FADV_DONTNEED) }

// copyFileRange appends up to n bytes to dst, and returns 0 if it cannot.
func copyFileRange(dst, src uintptr, off int64, n int) int64 {
	done, err := unix.CopyFileRange(int(src), &off, int(dst), nil, n, 0)
	if err != nil {
		return 0
	}
	return int64(done)
}
