package pebblestate

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"
	"sync"

	"github.com/cockroachdb/pebble/v2"
	"github.com/cockroachdb/pebble/v2/vfs"

	"statemig/internal/javaio"
)

// engine is an open Pebble database whose failures are all ordinary errors.
type engine struct {
	folder
	db   *pebble.DB
	mode openMode
	// halted is cancelled, with the cause, once Pebble has given up. It is not called again.
	halted context.Context
	halt   context.CancelCauseFunc

	ownFiles struct {
		sync.Mutex
		names map[tableID]string
	}
}

type openMode int

const (
	forReading openMode = iota
	forWriting
	forCreating
)

func openEngine(f folder, mode openMode) (*engine, error) {
	e := &engine{folder: f, mode: mode}
	e.halted, e.halt = context.WithCancelCause(context.Background())
	options := &pebble.Options{
		FS:               &pebbleFS{f.fs, f, haltingLogger{e.halt}},
		Logger:           haltingLogger{e.halt},
		EventListener:    &pebble.EventListener{DataCorruption: func(pebble.DataCorruptionInfo) {}},
		ReadOnly:         mode == forReading,
		ErrorIfNotExists: mode != forCreating,
		// Pinned, so that a newer Pebble does not change the files.
		FormatMajorVersion:          pebble.FormatColumnarBlocks,
		CacheSize:                   4 << 20,
		MemTableSize:                256 << 10,
		DisableWAL:                  true,
		DisableAutomaticCompactions: true,
		DisableTableStats:           true,
	}
	return e, e.guard(func() (err error) {
		e.db, err = pebble.Open(f.dir, options)
		return err
	})
}

// guard runs a call that may write. When a write to its MANIFEST fails, Pebble panics or calls
// Logger.Fatalf, which must not return. The call has its own goroutine, to be left behind then.
func (e *engine) guard(call func() error) error {
	if err := context.Cause(e.halted); err != nil {
		return err
	}
	done := make(chan error, 1)
	go func() {
		defer func() {
			if cause := recover(); cause != nil {
				e.halt(haltError("%v", cause))
			}
		}()
		done <- call()
	}()
	select {
	case err := <-done:
		return classify(err)
	case <-e.halted.Done():
		return context.Cause(e.halted)
	}
}

// classify marks what Pebble reports as damage, and names the file.
func classify(err error) error {
	if info := pebble.ExtractDataCorruptionInfo(err); info != nil {
		return fmt.Errorf("%w: %s: %w", javaio.ErrCorrupt, info.Path, info.Details)
	}
	if pebble.IsCorruptionError(err) {
		return fmt.Errorf("%w: %w", javaio.ErrCorrupt, err)
	}
	return err
}

type halted struct {
	message string
	causes  []error
}

func (h *halted) Error() string   { return "the Pebble database stopped: " + h.message }
func (h *halted) Unwrap() []error { return h.causes }

func haltError(format string, args ...any) error {
	h := &halted{message: fmt.Sprintf(format, args...)}
	for _, arg := range args {
		if err, ok := arg.(error); ok {
			h.causes = append(h.causes, err)
		}
	}
	return h
}

type haltingLogger struct{ halt context.CancelCauseFunc }

func (haltingLogger) Infof(string, ...any)  {}
func (haltingLogger) Errorf(string, ...any) {}

func (l haltingLogger) Fatalf(format string, args ...any) {
	l.halt(haltError(format, args...))
	select {}
}

func (e *engine) close() error {
	if e.halted.Err() != nil {
		return nil
	}
	defer e.halt(errors.New("the Pebble database is closed"))
	return e.guard(e.db.Close)
}

// pebbleFS is the file system as Pebble sees it.
type pebbleFS struct {
	vfs.FS
	folder folder
	logger haltingLogger
}

func (fs pebbleFS) Unwrap() vfs.FS { return fs.FS }

// Lock does nothing: the caller holds folder.lock.
func (pebbleFS) Lock(string) (io.Closer, error) { return closerFunc(func() {}), nil }

// Create makes a new MANIFEST's directory entry durable before the marker that points at it
// exists. Pebble syncs the two together, and a crash could keep the marker alone.
func (fs pebbleFS) Create(name string, category vfs.DiskWriteCategory) (vfs.File, error) {
	if strings.HasPrefix(fs.PathBase(name), "marker.") {
		if err := fs.folder.sync(); err != nil {
			return nil, err
		}
	}
	return fs.FS.Create(name, category)
}

// OpenDir makes a failed sync fatal. Pebble would panic, on a goroutine of its own.
func (fs pebbleFS) OpenDir(name string) (vfs.File, error) {
	dir, err := fs.FS.OpenDir(name)
	if err != nil {
		return nil, err
	}
	return pebbleDir{dir, fs.logger}, nil
}

type pebbleDir struct {
	vfs.File
	logger haltingLogger
}

func (d pebbleDir) Sync() error {
	if err := d.File.Sync(); err != nil {
		d.logger.Fatalf("%v", err)
	}
	return nil
}

func (e *engine) readHead() (h head, err error) {
	data, closer, err := e.db.Get(headKey)
	if errors.Is(err, pebble.ErrNotFound) {
		return h, corruptf("Pebble's MANIFEST lists no generation")
	} else if err != nil {
		return h, classify(err)
	}
	if err = json.Unmarshal(data, &h); err != nil || len(h.Catalogs) == 0 {
		err = corruptf("the list of generations is malformed")
	}
	return h, errors.Join(err, closer.Close())
}

// flip replaces the head, and in the same synced edit drops the tables of all commits after that of
// the new current generation.
func (e *engine) flip(next head) error {
	data, err := json.Marshal(next)
	if err != nil {
		return err
	}
	return e.replace(pebble.KeyRange{Start: firstTableOf(next.current().ID.commit() + 1).prefix(), End: endOfKeys},
		func(file *stagedFile) error { return file.Set(headKey, data) })
}

// replace atomically puts what fill writes in the place of a span.
func (e *engine) replace(span pebble.KeyRange, fill func(*stagedFile) error) error {
	file, err := e.stage("replacement")
	if err != nil {
		return err
	}
	if err := errors.Join(fill(file), file.Close()); err != nil {
		return err
	}
	return e.guard(func() error {
		_, err := e.db.IngestAndExcise(context.Background(), []string{file.path}, nil, nil, span)
		return err
	})
}
