package savepoint

import (
	"context"
	"errors"
	"io"

	"statemig/internal/metadata"
)

// MaxEntrySize limits one key, one value (a key's whole list is one) and one header. Java cannot
// write a longer one.
const MaxEntrySize = 1<<31 - 1

// ErrNoOlderGeneration means that there is nothing to roll back to.
var ErrNoOlderGeneration = errors.New("there is no older generation: the savepoint was never changed in place, or was pruned")

// Access says what a savepoint is opened for.
type Access int

const (
	// ReadOnly changes no byte, works on a read-only mount and lets other readers in.
	ReadOnly Access = iota
	// ReadWrite takes the lock before it reads anything. A second writer gets storage.ErrLocked.
	ReadWrite
)

// Entry is one keyed entry in canonical form, whatever the container holds.
//
//	Key   = key group prefix, key, namespace, [map key]; for a timer, the prefix and the timer
//	Value = one value; list elements with commas between; or a null flag and a map value
//
// The end-of-state flag of canonical streams is never set in Key.
type Entry struct {
	Group int
	// State indexes the States of the part's header.
	State      int
	Key, Value []byte
}

// Stream is an open run of bytes. Offsets count from its start.
type Stream interface {
	io.ReaderAt
	io.Closer
	// Range reads n bytes from off in one pass, which suits object stores.
	Range(off, n int64) (io.ReadCloser, error)
	// Describe names the file and the offset of the stream in it, for errors.
	Describe() (file string, start int64)
}

// StreamOpener opens the bytes behind a handle of Catalog.Metadata.
type StreamOpener interface {
	OpenStream(ctx context.Context, handle *metadata.Stream) (Stream, error)
}

// Reader is an open savepoint. Its methods may be called from several goroutines.
type Reader interface {
	Catalog() *Catalog
	// StreamOpener gives operator state, raw state and coordinator state as they are. Of a keyed
	// part's stream, a container need only give the header.
	StreamOpener
	// ReadKeyed calls visit for each entry of the groups, which lie within the part's. Groups come in
	// ascending order; within one, each state's entries come together, in stored order. A nil wanted
	// means every state; otherwise visit sees only those marked. The entry and its bytes are valid
	// until visit returns, and visit may overwrite the fields but not the bytes.
	ReadKeyed(ctx context.Context, part *Part, groups metadata.KeyGroups, wanted []bool, visit func(*Entry) error) error
	Close() error
}

// Store is a savepoint that can change in place. Its methods need ReadWrite access, and after one has
// succeeded (or a Writer has committed) the Store is good only for Close.
type Store interface {
	Reader
	// Begin starts the next generation. It removes the debris of writers that died.
	Begin(ctx context.Context, generation Generation) (Writer, error)
	// Rollback makes the previous generation current and frees the one that it leaves.
	Rollback(ctx context.Context) (Generation, error)
	// Prune frees all but the current generation, and any debris.
	Prune(ctx context.Context) (Pruned, error)
}

// Pruned says what Prune freed.
type Pruned struct {
	Generations int
	Bytes       int64
}

// Writer builds one generation from a source Reader: the next of the same savepoint, or the first of a
// new one. Whatever is not written is carried over by Commit. Nothing shows before Commit, and a
// crash at any point leaves the old state of things or the new one. Different parts may be written
// from different goroutines.
type Writer interface {
	// Imports reports whether a keyed part must go through WriteKeyed even if nothing in it changes.
	Imports(part *Part) bool
	// WriteKeyed replaces a keyed part. kept has an element for each state of header: the index in
	// the old header of a state whose entries stay the same, or Changed.
	WriteKeyed(ctx context.Context, part *Part, header *Header, kept []int) (KeyedWriter, error)
	// WriteOperatorState replaces the stream of an operator part, header and all.
	WriteOperatorState(ctx context.Context, part *Part) (OperatorStateWriter, error)
	Commit(ctx context.Context, operators []metadata.OperatorEdit) error
	// Abort discards what was written. After a Commit that may have taken effect, it does nothing.
	Abort()
}

// Changed marks a state whose entries are new in WriteKeyed's kept.
const Changed = -1

// KeyedWriter takes a part's entries in the order in which ReadKeyed gives them, with State indexing
// the new header. It ends with Finish or with the Writer's Abort.
type KeyedWriter interface {
	// Needs is false for a kept state whose stored entries the container can share. Those are not written.
	Needs(state int) bool
	// Write does not keep or change the entry.
	Write(entry *Entry) error
	Finish() error
}

// OperatorStateWriter takes the bytes of an operator state stream, then the offsets within it.
type OperatorStateWriter interface {
	io.Writer
	Finish(states []metadata.OperatorState) error
}
