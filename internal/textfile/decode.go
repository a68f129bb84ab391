package textfile

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"unicode/utf16"
	"unicode/utf8"
)

// MaxSize is the most that Read and Decode accept. NewReader has no limit.
const MaxSize = 64 << 20

const byteOrderMark = 0xFEFF

// Read returns a file's text as Decode does. Every failure is an *Error.
func Read(path string) ([]byte, error) {
	data, err := readAtMost(path, MaxSize+1)
	if err != nil {
		if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
			err = pathErr.Err
		}
		return nil, &Error{File: path, Message: "cannot read the file: " + err.Error(), Err: err}
	}
	text, err := Decode(data)
	return text, InFile(path, err)
}

func readAtMost(path string, limit int64) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	data, err := io.ReadAll(io.LimitReader(file, limit))
	return data, errors.Join(err, file.Close())
}

// Decode turns UTF-8, UTF-16 or UTF-32, with or without a byte order mark and
// with any line ends, into UTF-8 with LF. Clean text comes back unchanged.
func Decode(data []byte) ([]byte, error) {
	if len(data) > MaxSize {
		return nil, &Error{Message: fmt.Sprintf("the file is larger than the limit of %d MiB", MaxSize>>20)}
	}
	if utf8.Valid(data) && !bytes.ContainsAny(data, "\x00\r") && !bytes.ContainsRune(data, byteOrderMark) {
		return data, nil
	}
	text, err := io.ReadAll(NewReader(bytes.NewReader(data)))
	if err != nil {
		return nil, err
	}
	return text, nil
}

// NewReader decodes a stream as Decode does. Invalid bytes give an *Error
// with no file name (see InFile), after all the text before them.
func NewReader(r io.Reader) io.Reader {
	return &reader{in: bufio.NewReaderSize(r, 64<<10), line: 1, column: 1}
}

type reader struct {
	in    *bufio.Reader
	width int // bytes in a code unit; 0 until detected
	order binary.ByteOrder

	line, column int
	afterCR      bool
	out          bytes.Buffer
	err          error
}

func (r *reader) Read(p []byte) (int, error) {
	if r.width == 0 {
		r.detect()
	}
	// Wait for more input only while there is nothing to hand over.
	for r.err == nil && r.out.Len() < len(p) && (r.out.Len() == 0 || r.in.Buffered() > 0) {
		if !r.copyPlainRun() {
			r.err = r.decodeRune()
		}
	}
	if r.out.Len() == 0 {
		return 0, r.err
	}
	return r.out.Read(p)
}

// detect goes by the byte order mark, or else by the zero bytes of the first
// character, which is ASCII in all our formats.
func (r *reader) detect() {
	head, err := r.in.Peek(4)
	if err != nil && !errors.Is(err, io.EOF) {
		r.err = err
	}
	first := func(c uint32) bool { return c == byteOrderMark || c > 0 && c < utf8.RuneSelf }
	orders := []binary.ByteOrder{binary.LittleEndian, binary.BigEndian}
	for _, order := range orders {
		if len(head) == 4 && first(order.Uint32(head)) {
			r.width, r.order = 4, order
			return
		}
	}
	for _, order := range orders {
		if len(head) >= 2 && first(uint32(order.Uint16(head))) {
			r.width, r.order = 2, order
			return
		}
	}
	r.width = 1
}

// copyPlainRun is the fast path: it passes on buffered printable ASCII.
func (r *reader) copyPlainRun() bool {
	if r.width != 1 {
		return false
	}
	buffered, _ := r.in.Peek(r.in.Buffered())
	n := 0
	for n < len(buffered) && buffered[n] >= ' ' && buffered[n] < utf8.RuneSelf {
		n++
	}
	if n == 0 {
		return false
	}
	r.out.Write(buffered[:n])
	_, _ = r.in.Discard(n)
	r.column, r.afterCR = r.column+n, false
	return true
}

func (r *reader) decodeRune() error {
	c, err := r.nextRune()
	if err != nil {
		return err
	}
	afterCR := r.afterCR
	r.afterCR = c == '\r'
	switch {
	case c == 0:
		return r.fault("a zero byte: this is not a text file")
	case c == '\n' && afterCR:
	case c == '\n' || c == '\r':
		r.out.WriteByte('\n')
		r.line, r.column = r.line+1, 1
	case c == byteOrderMark && r.column == 1: // on later lines too, where files were joined
	default:
		r.out.WriteRune(c)
		r.column++
	}
	return nil
}

func (r *reader) nextRune() (rune, error) {
	if r.width == 1 {
		c, size, err := r.in.ReadRune()
		if c == utf8.RuneError && size == 1 {
			return 0, r.invalid()
		}
		return c, err
	}
	c, err := r.nextUnit()
	if err != nil {
		return 0, err
	}
	if r.width == 2 && utf16.IsSurrogate(c) {
		low, err := r.nextUnit()
		if err != nil && !errors.Is(err, io.EOF) {
			return 0, err
		}
		if c = utf16.DecodeRune(c, low); c == utf8.RuneError {
			return 0, r.invalid()
		}
	}
	if !utf8.ValidRune(c) {
		return 0, r.invalid()
	}
	return c, nil
}

func (r *reader) nextUnit() (rune, error) {
	unit, err := r.in.Peek(r.width)
	if errors.Is(err, io.EOF) && len(unit) > 0 {
		return 0, r.invalid()
	} else if err != nil {
		return 0, err
	}
	c := rune(r.order.Uint16(unit))
	if r.width == 4 {
		c = rune(r.order.Uint32(unit))
	}
	_, err = r.in.Discard(r.width)
	return c, err
}

func (r *reader) invalid() error {
	return r.fault(fmt.Sprintf("these bytes are not valid UTF-%d; save the file with the UTF-8 encoding", r.width*8))
}

func (r *reader) fault(message string) error {
	return &Error{Line: r.line, Column: r.column, Message: message}
}
