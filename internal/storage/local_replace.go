package storage

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"

	"github.com/cockroachdb/pebble/v2/vfs"
)

// _metadata is still open when it is replaced. Windows allows that only if the
// file was opened, and is renamed, with the flags that os.Root alone passes.
var useRoots = runtime.GOOS == "windows"

type readable interface {
	io.ReaderAt
	io.Closer
	Fd() uintptr
}

func (l *local) open(path string) (readable, fs.FileInfo, error) {
	if useRoots && l.fs == vfs.Default {
		// A link out of the folder fails here, and is opened the plain way.
		if file, err := os.OpenInRoot(filepath.Dir(path), filepath.Base(path)); err == nil {
			return withInfo(file, file.Stat)
		}
	}
	file, err := l.fs.Open(path)
	if err != nil {
		return nil, nil, err
	}
	return withInfo(file, file.Stat)
}

func withInfo[I fs.FileInfo](file readable, stat func() (I, error)) (readable, fs.FileInfo, error) {
	info, err := stat()
	if err != nil {
		return nil, nil, errors.Join(err, file.Close())
	}
	return file, info, nil
}

// rename moves a file within the folder.
func (l *local) rename(from, to string) error {
	if !useRoots || l.fs != vfs.Default {
		return l.fs.Rename(from, to)
	}
	root, err := os.OpenRoot(l.dir)
	if err != nil {
		return err
	}
	defer root.Close()
	return root.Rename(filepath.Base(from), filepath.Base(to))
}
