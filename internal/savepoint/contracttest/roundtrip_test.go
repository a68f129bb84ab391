package contracttest

import (
	"bytes"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/cockroachdb/pebble/v2/vfs"

	"statemig/internal/metadata"
	"statemig/internal/savepoint"
)

func TestRoundTripOfEverySample(t *testing.T) { roundTrips(t, samples, false) }

func TestRoundTripOfTheCorpus(t *testing.T) {
	corpus := os.Getenv("STATEMIG_CORPUS")
	if corpus == "" {
		t.Skip("STATEMIG_CORPUS is not set")
	}
	roundTrips(t, corpus, true)
}

// roundTrips takes each savepoint under root to Pebble and back. One that cannot be read in the
// first place must fail to convert, which is a failure of the test unless it is foreign.
func roundTrips(t *testing.T, root string, foreign bool) {
	var converted, unreadable, streams int
	must(t, filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.Name() != metadata.FileName {
			return err
		}
		memory := vfs.NewMem()
		original := Sample(filepath.Dir(path))
		stored, back := Place{savepoint.Pebble, memory, "/stored"}, Place{savepoint.Flink, memory, "/back"}
		t.Run(original.Dir[len(root):], func(t *testing.T) {
			if _, err := original.Contents(); err != nil && (foreign || errors.Is(err, fs.ErrNotExist)) {
				if unreadable++; original.Export(stored, Change{}) == nil {
					t.Errorf("it converted, though reading it gives %v", err)
				}
				t.Skip(err)
			}
			must(t, original.Export(stored, Change{}))
			requireContents(t, stored, original)
			must(t, stored.Export(back, Change{}))
			requireContents(t, back, original)
			converted, streams = converted+1, streams+compareKeyedStreams(t, original, back)
		})
		return nil
	}))
	t.Logf("%d savepoints made the trip and %d are unreadable; %d keyed streams were compared byte for byte", converted, unreadable, streams)
	if streams == 0 {
		t.Error("no stream was compared")
	}
}

func compareKeyedStreams(t *testing.T, original, back Place) (compared int) {
	before, err := original.Open(savepoint.ReadOnly)
	must(t, err)
	defer before.Close()
	after, err := back.Open(savepoint.ReadOnly)
	must(t, err)
	defer after.Close()
	for i, part := range before.Catalog().Parts() {
		if part.Format != savepoint.Canonical || part.Header.Compressed {
			continue
		}
		was, is := part.Subtask.ManagedKeyed, after.Catalog().Parts()[i].Subtask.ManagedKeyed
		want, err := StreamBytes(before, was.Stream)
		must(t, err)
		got, err := StreamBytes(after, is.Stream)
		must(t, err)
		if compared++; !bytes.Equal(got, want) || !slices.Equal(is.Offsets, was.Offsets) || is.Code != was.Code {
			t.Errorf("operator %s, subtask %d: the stream or its handle differs", part.Operator.Label(), part.Subtask.Index)
		}
	}
	return compared
}
