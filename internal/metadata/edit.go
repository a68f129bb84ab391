package metadata

import (
	"fmt"
	"slices"
)

// OperatorEdit renames or removes an operator.
type OperatorEdit struct {
	ID     OperatorID
	Remove bool
	NewID  OperatorID
	// NewUID replaces the stored uid. NewName replaces the stored name unless it is empty.
	NewUID, NewName string
}

// Edits are the differences between two generations of a file.
type Edits struct {
	Operators []OperatorEdit
	// Keyed and Operator replace the managed state of subtasks of the original file.
	Keyed    map[*Subtask]*KeyedHandle
	Operator map[*Subtask]*OperatorHandle
}

// Edited returns a copy of the file with the edits made. It shares the handles that did not change.
func (f *File) Edited(edits Edits) (*File, error) {
	byID := map[OperatorID]OperatorEdit{}
	for _, edit := range edits.Operators {
		byID[edit.ID] = edit
	}
	edited, seen := *f, map[OperatorID]bool{}
	edited.Operators = nil
	for _, original := range f.Operators {
		op := *original
		if edit, ok := byID[op.ID]; edit.Remove {
			continue
		} else if ok {
			if op.ID, op.UID = edit.NewID, edit.NewUID; edit.NewName != "" {
				op.Name = edit.NewName
			}
		}
		if seen[op.ID] {
			return nil, fmt.Errorf("two operators would have the id %s", op.ID)
		}
		seen[op.ID] = true
		op.Subtasks = mapSlice(op.Subtasks, func(s *Subtask) *Subtask {
			subtask := *s
			if h, ok := edits.Keyed[s]; ok {
				subtask.ManagedKeyed = h
			}
			if h, ok := edits.Operator[s]; ok {
				subtask.ManagedOperator = h
			}
			return &subtask
		})
		edited.Operators = append(edited.Operators, &op)
	}
	return &edited, nil
}

// Rewritten returns the handle of canonical data that replaces h. Old RocksDB releases kept such data
// under the native codes and know no other, so sameFormat keeps the code.
func (h *KeyedHandle) Rewritten(stream *Stream, offsets []int64, sameFormat bool) *KeyedHandle {
	rewritten := &KeyedHandle{Code: CanonicalKeyGroups, Groups: h.Groups, Offsets: offsets, Stream: stream}
	if sameFormat {
		rewritten.Code, rewritten.handleID = h.Code, h.handleID
	}
	return rewritten
}

func mapSlice[T any](items []T, change func(T) T) []T {
	changed := slices.Clone(items)
	for i := range changed {
		changed[i] = change(changed[i])
	}
	return changed
}

// Streams lists every stream of the file, in file order.
func (f *File) Streams() []*Stream {
	var streams []*Stream
	for _, op := range f.Operators {
		streams = append(streams, op.Streams()...)
	}
	return streams
}

// Streams lists every stream of the operator.
func (op *Operator) Streams() (streams []*Stream) {
	collect(&streams).operator(op)
	return streams
}

// Streams lists every stream of the handle.
func (h *KeyedHandle) Streams() (streams []*Stream) {
	collect(&streams).keyed(h)
	return streams
}

func collect(streams *[]*Stream) streamMapper {
	return func(s *Stream) *Stream {
		*streams = append(*streams, s)
		return s
	}
}

// Relocated returns a copy in which each stream is what move returns for it. The copy owns all its
// files, as a savepoint does: none is marked as shared or merged.
func (f *File) Relocated(move func(*Stream) *Stream) *File {
	relocated := *f
	relocated.Operators = mapSlice(f.Operators, streamMapper(move).operator)
	return &relocated
}

type streamMapper func(*Stream) *Stream

func (move streamMapper) stream(s *Stream) *Stream {
	if s == nil {
		return nil
	}
	moved := move(s)
	if moved.keyGroups != s.keyGroups {
		wrapped := *moved
		wrapped.keyGroups = s.keyGroups
		return &wrapped
	}
	return moved
}

func (move streamMapper) operator(original *Operator) *Operator {
	op := *original
	op.Coordinator = move.stream(op.Coordinator)
	op.Subtasks = mapSlice(op.Subtasks, func(original *Subtask) *Subtask {
		s := *original
		s.ManagedOperator, s.RawOperator = move.operatorHandle(s.ManagedOperator), move.operatorHandle(s.RawOperator)
		s.ManagedKeyed, s.RawKeyed = move.keyed(s.ManagedKeyed), move.keyed(s.RawKeyed)
		s.Inputs, s.Outputs = mapSlice(s.Inputs, move.channel), mapSlice(s.Outputs, move.channel)
		return &s
	})
	return &op
}

func (move streamMapper) operatorHandle(h *OperatorHandle) *OperatorHandle {
	if h == nil || h.Stream.Code == EmptySegmentStream {
		return nil
	}
	return &OperatorHandle{States: h.States, Stream: move.stream(h.Stream)}
}

func (move streamMapper) keyed(original *KeyedHandle) *KeyedHandle {
	if original == nil {
		return nil
	}
	h := *original
	h.Stream, h.logs = move.stream(h.Stream), mapSlice(h.logs, move.stream)
	h.Shared, h.Private = nil, mapSlice(slices.Concat(h.Shared, h.Private), func(f DatabaseFile) DatabaseFile {
		return DatabaseFile{LocalName: f.LocalName, Stream: move.stream(f.Stream)}
	})
	h.Materialized, h.Changes = mapSlice(h.Materialized, move.keyed), mapSlice(h.Changes, move.keyed)
	return &h
}

func (move streamMapper) channel(original *ChannelHandle) *ChannelHandle {
	h := *original
	h.Stream = move.stream(h.Stream)
	return &h
}
