package storage_test

import (
	"errors"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/cockroachdb/pebble/v2/vfs"

	"statemig/internal/storage"
)

// lossyFile is as Linux is: one sync reports a lost write, and those after it succeed.
type lossyFile struct {
	vfs.File
	syncs atomic.Int32
}

func (f *lossyFile) Write(p []byte) (int, error) { return len(p), nil }
func (f *lossyFile) Sync() error                 { return nil }

func (f *lossyFile) SyncData() error {
	if f.syncs.Add(1) == 1 {
		return syscall.EIO
	}
	return nil
}

func TestAFailedBackgroundSyncFailsTheFinalOne(t *testing.T) {
	piece := make([]byte, 1<<20)
	for _, pieces := range []int{31, 32, 33, 500} {
		file := storage.SyncBehind(&lossyFile{})
		for range pieces {
			_, _ = file.Write(piece)
		}
		if err := file.Sync(); errors.Is(err, syscall.EIO) != (pieces >= 32) {
			t.Errorf("after %d MiB the final sync gives %v", pieces, err)
		}
	}
}
