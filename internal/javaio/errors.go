package javaio

import (
	"errors"
	"fmt"
)

// The classes of FormatError. Each has a different remedy, so callers tell them apart with errors.Is.
var (
	ErrCorrupt     = errors.New("corrupt")
	ErrTruncated   = errors.New("truncated")
	ErrUnsupported = errors.New("unsupported")
)

// FormatError says which bytes could not be read, and why.
type FormatError struct {
	Offset int64
	Class  error
	Cause  error
}

func (e *FormatError) Error() string {
	return fmt.Sprintf("%v at offset %d: %v", e.Class, e.Offset, e.Cause)
}

func (e *FormatError) Unwrap() []error { return []error{e.Class, e.Cause} }

// Errorf builds a FormatError of the given class.
func Errorf(offset int64, class error, format string, args ...any) error {
	return &FormatError{Offset: offset, Class: class, Cause: fmt.Errorf(format, args...)}
}
