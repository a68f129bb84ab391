package main

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/cockroachdb/pebble/v2/vfs"
	"github.com/zeebo/xxh3"

	"statemig/internal/container"
	"statemig/internal/operatorstate"
	"statemig/internal/savepoint"
	"statemig/internal/storage"
)

// Tests run whole commands on simulated disks, which they reach as disk://NUMBER/PATH.
var (
	disks    sync.Map
	lastDisk atomic.Int64
)

func init() {
	storage.Register("disk", func(_ context.Context, location string) (storage.Folder, error) {
		number, path, _ := strings.Cut(strings.TrimPrefix(location, "disk://"), "/")
		disk, _ := disks.Load(number)
		return storage.NewLocal(disk.(vfs.FS), "/"+path), nil
	})
}

// onDisk runs a command line in which @ stands for the disk's root.
func onDisk(disk vfs.FS, args []string) (code int, output string) {
	number := fmt.Sprint(lastDisk.Add(1))
	disks.Store(number, disk)
	defer disks.Delete(number)
	args = slices.Clone(args)
	for i := range args {
		if rest, ok := strings.CutPrefix(args[i], "@"); ok {
			args[i] = "disk://" + number + rest
		}
	}
	var out bytes.Buffer
	return execute(context.Background(), args, strings.NewReader(""), &out, &out), out.String()
}

// settled is the disk as it is once everything has reached it.
func settled(disk *vfs.MemFS) *vfs.MemFS {
	return disk.CrashClone(vfs.CrashCloneCfg{UnsyncedDataPercent: 100, RNG: rand.New(rand.NewPCG(0, 0))})
}

func loadOnto(t testing.TB, disk vfs.FS, from, dir string) {
	t.Helper()
	entries, err := os.ReadDir(from)
	if err != nil {
		t.Fatal(err)
	}
	folder := storage.NewLocal(disk, dir)
	for _, entry := range entries {
		data, err := os.ReadFile(filepath.Join(from, entry.Name()))
		if err == nil {
			err = storage.MakeDir(t.Context(), folder)
		}
		if err == nil {
			err = folder.Publish(t.Context(), entry.Name(), "", func(w io.Writer) error { _, err := w.Write(data); return err })
		}
		if err != nil {
			t.Fatal(err)
		}
	}
}

// filesOf lists a folder's files with the hash of each.
func filesOf(disk vfs.FS, dir string) string {
	names, _ := disk.List(dir)
	slices.Sort(names)
	for i, name := range names {
		hash := xxh3.New()
		if file, err := disk.Open(disk.PathJoin(dir, name)); err == nil {
			_, _ = io.Copy(hash, file)
			_ = file.Close()
		}
		names[i] = fmt.Sprintf("%s %x", name, hash.Sum64())
	}
	return strings.Join(names, "\n")
}

// holdings reads a whole savepoint, and returns its generation and a hash of its headers and entries.
func holdings(disk vfs.FS, dir string) (string, error) {
	ctx := context.Background()
	source, err := container.OpenFolder(ctx, storage.NewLocal(disk, dir), container.Options{})
	if err != nil {
		return "", err
	}
	defer source.Close()
	hash, err := xxh3.New(), source.RequireFiles()
	add := func(state int, data ...[]byte) error {
		_, err := hash.Write(append(bytes.Join(data, nil), byte(state)))
		return err
	}
	for _, part := range source.Catalog().Parts() {
		switch _ = add(0, part.Operator.ID[:], part.Header.Bytes()); {
		case err != nil:
		case part.Keyed():
			err = source.ReadKeyed(ctx, part, part.Groups, nil, func(e *savepoint.Entry) error { return add(e.State, e.Key, e.Value) })
		default:
			err = operatorstate.Read(ctx, source, part, false, func(state int, data []byte) error { return add(state, data) })
		}
	}
	return fmt.Sprintf("%x %v", hash.Sum64(), source.Catalog().Generation), err
}
