package rocksdb

import (
	"bytes"
	"compress/bzip2"
	"encoding/binary"
	"errors"
	"io"
	"math"
	"slices"
	"sync"

	"github.com/klauspost/compress/flate"
	"github.com/klauspost/compress/s2"
	"github.com/klauspost/compress/zstd"
	"github.com/pierrec/lz4/v4"
)

const (
	compressionNone   = 0
	compressionSnappy = 1
	compressionZlib   = 2
	compressionBzip2  = 3
	compressionLZ4    = 4
	compressionLZ4HC  = 5
	compressionZstd   = 7
	// Builds from before zstd 1.0 used this number for the same format.
	compressionEarlyZstd = 0x40

	// Neither snappy nor LZ4 can expand a byte to more than this.
	maxExpansion = 256
)

var (
	errUnknownCompression = errors.New("unknown compression")
	errPlainLength        = errors.New("its recorded length is wrong")

	inflaters, zstdDecoders sync.Pool
)

// decompress reuses dst. Every method starts with the plain length, as a varint.
func decompress(method byte, src, dst []byte) ([]byte, error) {
	length, n := binary.Uvarint(src)
	// No block is empty, and the LZ4 decoder faults on an empty buffer.
	if n <= 0 || length == 0 || length > math.MaxInt32 {
		return nil, errPlainLength
	}
	size, body := int(length), src[n:]
	switch method {
	case compressionSnappy, compressionLZ4, compressionLZ4HC:
		if size/maxExpansion > len(body) {
			return nil, errPlainLength
		}
		dst = slices.Grow(dst[:0], size)[:size]
		if method == compressionSnappy {
			return s2.Decode(dst, src)
		}
		got, err := lz4.UncompressBlock(body, dst)
		if err == nil && got != size {
			err = errPlainLength
		}
		return dst, err
	case compressionZlib:
		return inflate(body, dst, size)
	case compressionBzip2:
		return readExactly(bzip2.NewReader(bytes.NewReader(body)), dst, size)
	case compressionZstd, compressionEarlyZstd:
		return decodeZstd(body, dst, size)
	default:
		return nil, errUnknownCompression
	}
}

type inflater interface {
	io.Reader
	flate.Resetter
}

func inflate(src, dst []byte, size int) ([]byte, error) {
	r, ok := inflaters.Get().(inflater)
	if !ok {
		r, _ = flate.NewReader(nil).(inflater)
	}
	defer inflaters.Put(r)
	if err := r.Reset(bytes.NewReader(src), nil); err != nil {
		return nil, err
	}
	return readExactly(r, dst, size)
}

func decodeZstd(src, dst []byte, size int) ([]byte, error) {
	const largestWindow = 128 << 20 // that of zstd's highest level
	r, ok := zstdDecoders.Get().(*zstd.Decoder)
	if !ok {
		var err error
		if r, err = zstd.NewReader(nil, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(largestWindow)); err != nil {
			return nil, err
		}
	}
	defer zstdDecoders.Put(r)
	if err := r.Reset(bytes.NewReader(src)); err != nil {
		return nil, err
	}
	return readExactly(r, dst, size)
}

// readExactly grows dst as the data arrives, so a false size allocates nothing.
func readExactly(r io.Reader, dst []byte, size int) ([]byte, error) {
	out := bytes.NewBuffer(dst[:0])
	if _, err := out.ReadFrom(io.LimitReader(r, int64(size)+1)); err != nil {
		return nil, err
	}
	if out.Len() != size {
		return nil, errPlainLength
	}
	return out.Bytes(), nil
}
