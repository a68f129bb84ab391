package sampletest

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"statemig/internal/javaio"
	"statemig/internal/metadata"
	"statemig/internal/savepoint"
	"statemig/internal/snapshot"
)

// Shape describes a canonical savepoint with one operator, "op", and Long keys. It is for shapes and
// values that no bundled sample has.
type Shape struct {
	Parallelism, MaxParallelism int
	// Keys are numbered from 0.
	Keys   int
	Inline bool
	States []ShapeState
}

// ShapeState is one keyed state of a Shape.
type ShapeState struct {
	Name string
	Kind savepoint.Kind
	Type *snapshot.Node
	// Entries gives a key's entries: the map key, or nil, and the stored value.
	Entries func(key int64, entry func(mapKey, value []byte))
}

// Write makes the savepoint in dir.
func (s Shape) Write(dir string) error {
	header, err := s.header()
	if err = errors.Join(err, os.MkdirAll(dir, 0o755)); err != nil {
		return err
	}
	op := &savepoint.Operator{MaxParallelism: s.MaxParallelism}
	keys := make([][]int64, s.MaxParallelism)
	for key := range int64(s.Keys) {
		group, _ := op.GroupOfKey(snapshot.New(snapshot.Long), javaio.AppendI64(nil, key))
		keys[group] = append(keys[group], key)
	}
	stored := &metadata.Operator{ID: metadata.IDFromUID("op"), Parallelism: s.Parallelism, MaxParallelism: s.MaxParallelism}
	for index := range s.Parallelism {
		first := (index*s.MaxParallelism + s.Parallelism - 1) / s.Parallelism
		end := ((index+1)*s.MaxParallelism + s.Parallelism - 1) / s.Parallelism
		handle := &metadata.KeyedHandle{Code: metadata.CanonicalKeyGroups, Groups: metadata.KeyGroups{First: first, Count: end - first}}
		stream := bytes.Clone(header)
		for group := first; group < end; group++ {
			start := len(stream)
			if stream = s.appendGroup(stream, op.AppendPrefix(nil, group), keys[group]); len(stream) == start {
				start = 0
			}
			handle.Offsets = append(handle.Offsets, int64(start))
		}
		name := fmt.Sprintf("stream-%d", index)
		if handle.Stream = metadata.Inline(name, stream); !s.Inline {
			handle.Stream = metadata.Relative(name, int64(len(stream)))
			if err := os.WriteFile(filepath.Join(dir, name), stream, 0o644); err != nil {
				return err
			}
		}
		stored.Subtasks = append(stored.Subtasks, &metadata.Subtask{Index: index, ManagedKeyed: handle})
	}
	return WriteMetadata(dir, &metadata.File{Version: metadata.OldestVersion, CheckpointID: 1, Operators: []*metadata.Operator{stored}})
}

// WriteMetadata replaces a folder's _metadata.
func WriteMetadata(dir string, file *metadata.File) error {
	out, err := os.Create(filepath.Join(dir, metadata.FileName))
	if err != nil {
		return err
	}
	buffered := bufio.NewWriter(out)
	err = file.Write(buffered, func(io.Writer, *metadata.Stream) error { return errors.ErrUnsupported })
	return errors.Join(err, buffered.Flush(), out.Close())
}

func (s Shape) header() ([]byte, error) {
	out, err := snapshot.New(snapshot.Long).AppendEnvelope(javaio.AppendBool(javaio.AppendI32(nil, 6), false))
	out = javaio.AppendU16(out, len(s.States))
	for _, state := range s.States {
		out = javaio.AppendI32(javaio.AppendI32(javaio.AppendUTF(out, state.Name), 0), 1)
		out = javaio.AppendI32(javaio.AppendUTF(javaio.AppendUTF(out, "KEYED_STATE_TYPE"), strings.ToUpper(string(state.Kind))), 2)
		if err == nil {
			out, err = snapshot.New(snapshot.VoidNamespace).AppendEnvelope(javaio.AppendUTF(out, "NAMESPACE_SERIALIZER"))
		}
		if err == nil {
			out, err = state.Type.AppendEnvelope(javaio.AppendUTF(out, "VALUE_SERIALIZER"))
		}
	}
	return out, err
}

func (s Shape) appendGroup(out, prefix []byte, keys []int64) []byte {
	const lastOfState, endOfGroup = 0x80, 0xffff
	start := len(out)
	for id, state := range s.States {
		lastKey := -1
		for _, key := range keys {
			state.Entries(key, func(mapKey, value []byte) {
				if lastKey < 0 {
					out = javaio.AppendU16(out, id)
				}
				out = javaio.AppendI32(out, len(prefix)+9+len(mapKey))
				lastKey = len(out)
				out = append(append(javaio.AppendI64(append(out, prefix...), key), 0), mapKey...)
				out = javaio.AppendBlob(out, value)
			})
		}
		if lastKey >= 0 {
			out[lastKey] |= lastOfState
		}
	}
	if len(out) == start {
		return out
	}
	return javaio.AppendU16(out, endOfGroup)
}
