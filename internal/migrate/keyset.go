package migrate

import (
	"bufio"
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"

	"github.com/zeebo/xxh3"

	"statemig/internal/rowdata"
)

// keysInMemory is 4 MiB of hashes.
const keysInMemory = 1 << 18

// spillBuckets divides spilled hashes by a byte, so that each bucket is checked in 1/256 of the memory.
const spillBuckets = 256

// keySet finds equal keys in bounded memory. It keeps 128-bit hashes, so it never misses a pair, and
// the chance that it rejects a state wrongly is negligible.
type keySet struct {
	// limit is the number of hashes held in memory; 0 means keysInMemory.
	limit  int
	hashes []xxh3.Uint128
	// spill holds sorted runs, and runs has the position of each bucket in each run.
	spill *os.File
	runs  [][spillBuckets + 1]int64
	size  int64
	err   error
}

const hashSize = 16

func (s *keySet) add(key []byte) {
	if s.hashes = append(s.hashes, xxh3.Hash128(key)); len(s.hashes) >= cmp.Or(s.limit, keysInMemory) {
		s.err = cmp.Or(s.err, s.spillRun())
		s.hashes = s.hashes[:0]
	}
}

func sortAndCompare(hashes []xxh3.Uint128) error {
	slices.SortFunc(hashes, func(a, b xxh3.Uint128) int {
		if a.Hi != b.Hi {
			return cmp.Compare(a.Hi, b.Hi)
		}
		return cmp.Compare(a.Lo, b.Lo)
	})
	for i := 1; i < len(hashes); i++ {
		if hashes[i] == hashes[i-1] {
			return rowdata.ErrKeyCollision
		}
	}
	return nil
}

func (s *keySet) spillRun() (err error) {
	if err := sortAndCompare(s.hashes); err != nil {
		return err
	}
	if s.spill == nil {
		if s.spill, err = os.CreateTemp("", "statemig-keys-"); err != nil {
			return fmt.Errorf("checking map keys needs a temporary file (TMPDIR says where): %w", err)
		}
		// Where the system allows it, the file is gone even if the process is killed.
		_ = os.Remove(s.spill.Name())
	}
	var bounds [spillBuckets + 1]int64
	out := bufio.NewWriter(io.NewOffsetWriter(s.spill, s.size))
	for _, hash := range s.hashes {
		bounds[hash.Hi>>56+1] += hashSize
		if _, err := out.Write(binary.BigEndian.AppendUint64(binary.BigEndian.AppendUint64(out.AvailableBuffer(), hash.Hi), hash.Lo)); err != nil {
			return err
		}
	}
	bounds[0] = s.size
	for i := range spillBuckets {
		bounds[i+1] += bounds[i]
	}
	s.runs, s.size = append(s.runs, bounds), bounds[spillBuckets]
	return out.Flush()
}

// check reports rowdata.ErrKeyCollision if a key was added twice, and empties the set.
func (s *keySet) check() error {
	defer func() { s.hashes, s.runs, s.size, s.err = s.hashes[:0], nil, 0, nil }()
	if s.err != nil || len(s.runs) == 0 {
		return cmp.Or(s.err, sortAndCompare(s.hashes))
	}
	if err := s.spillRun(); err != nil {
		return err
	}
	var data []byte
	for bucket := range spillBuckets {
		s.hashes = s.hashes[:0]
		for _, run := range s.runs {
			data = slices.Grow(data[:0], int(run[bucket+1]-run[bucket]))[:run[bucket+1]-run[bucket]]
			if _, err := s.spill.ReadAt(data, run[bucket]); err != nil {
				return err
			}
			for hash := range slices.Chunk(data, hashSize) {
				s.hashes = append(s.hashes, xxh3.Uint128{Hi: binary.BigEndian.Uint64(hash), Lo: binary.BigEndian.Uint64(hash[8:])})
			}
		}
		if err := sortAndCompare(s.hashes); err != nil {
			return err
		}
	}
	return nil
}

func (s *keySet) close() error {
	if s.spill == nil {
		return nil
	}
	closeErr, removeErr := s.spill.Close(), os.Remove(s.spill.Name())
	if errors.Is(removeErr, os.ErrNotExist) {
		removeErr = nil
	}
	return errors.Join(closeErr, removeErr)
}
