package pebblestate

import (
	"errors"
	"fmt"
	"syscall"

	"statemig/internal/javaio"
	"statemig/internal/storage"
)

// ErrUnfinished means that the run which was making the store did not get to its end.
var ErrUnfinished = errors.New("this Pebble-backed savepoint was never finished; run the command that was making it again")

func corruptf(format string, args ...any) error {
	return fmt.Errorf("%w: %s", javaio.ErrCorrupt, fmt.Sprintf(format, args...))
}

// inStore names the folder, and gives a full disk the class that it has elsewhere.
func inStore(dir string, err error) error {
	switch {
	case err == nil:
		return nil
	case errors.Is(err, syscall.ENOSPC) && !errors.Is(err, storage.ErrNoSpace):
		return fmt.Errorf("%s: %w: %w", dir, storage.ErrNoSpace, err)
	default:
		return fmt.Errorf("%s: %w", dir, err)
	}
}
