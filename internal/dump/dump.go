// Package dump prints a savepoint's state as JSON Lines: one line for each value, list element, map
// entry and timer.
package dump

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"statemig/internal/javaio"
	"statemig/internal/savepoint"
	"statemig/internal/schema"
	"statemig/internal/textfile"
)

// Request says what to print. Its zero value is everything.
type Request struct {
	// Operator is a uid, an id or a unique name.
	Operator, State string
	// Key is a key as dump prints it, with no quotes around text. It leaves out state that has no keys.
	Key *string
	// Limit is the most lines to print, or 0.
	Limit int64
	// Schema names the fields of rows whose names the savepoint does not hold. It may be nil.
	Schema *schema.Schema
	// Warn is told of what cannot be printed. It may be nil.
	Warn func(message string)
}

var errEnough = errors.New("the limit is reached")

type dumper struct {
	Request
	source savepoint.Reader
	names  names
	out    *bufio.Writer
	lines  int64
	// damage is the first entry that would not decode, of damaged in all.
	damage  error
	damaged int
}

// Write prints the state of a savepoint that has all its files. A fault of the request is a
// *textfile.Error. A damaged entry is printed as bytes, and makes Write fail once all the others are printed too.
func Write(ctx context.Context, source savepoint.Reader, request Request, out io.Writer) error {
	d := &dumper{Request: request, source: source, out: bufio.NewWriterSize(out, 64<<10)}
	err := d.dump(ctx)
	if errors.Is(err, errEnough) {
		err = nil
	}
	if d.damage != nil {
		d.damage = fmt.Errorf("%s: %w (%d damaged in all, printed as base64)", source.Catalog().Location, d.damage, d.damaged)
	}
	return cmp.Or(d.out.Flush(), err, d.damage)
}

func usagef(format string, args ...any) error {
	return &textfile.Error{Message: fmt.Sprintf(format, args...)}
}

func (d *dumper) warnf(format string, args ...any) {
	if d.Warn != nil {
		d.Warn(fmt.Sprintf(format, args...))
	}
}

func (d *dumper) dump(ctx context.Context) (err error) {
	catalog := d.source.Catalog()
	if d.names, err = namesFrom(d.Schema, catalog); err != nil {
		return err
	}
	operators, err := d.chooseOperators(catalog)
	if err != nil {
		return err
	}
	filters, err := d.keyFilters(operators)
	if err != nil {
		return err
	}
	for _, op := range operators {
		if d.Key != nil && filters[op] == nil {
			continue
		}
		if err := d.dumpOperator(ctx, op, filters[op]); err != nil {
			return err
		}
	}
	return nil
}

func (d *dumper) chooseOperators(catalog *savepoint.Catalog) ([]*savepoint.Operator, error) {
	operators := slices.Clone(catalog.Operators)
	if d.Operator != "" {
		op, err := catalog.FindOne(d.Operator)
		if err != nil {
			return nil, usagef("--operator: %v", err)
		}
		operators = []*savepoint.Operator{op}
	}
	if d.State == "" {
		return operators, nil
	}
	var known []string
	operators = slices.DeleteFunc(operators, func(op *savepoint.Operator) bool {
		for _, state := range op.States {
			known = append(known, state.Name)
		}
		return op.State(d.State) == nil && (!op.HasRawKeyedState() || !strings.HasPrefix(d.State, timerStatePrefix))
	})
	if len(operators) > 0 {
		return operators, nil
	} else if nearest := textfile.Nearest(d.State, known); nearest != "" {
		return nil, usagef("--state: there is no state %q; did you mean %q?", d.State, nearest)
	}
	return nil, usagef("--state: there is no state %q; `statemig inspect` lists them", d.State)
}

func (d *dumper) wants(state string) bool { return d.State == "" || d.State == state }

func (d *dumper) dumpOperator(ctx context.Context, op *savepoint.Operator, filter *keyFilter) error {
	if op.HasChannelState() && d.State == "" {
		return fmt.Errorf("%s: operator %s has in-flight records of an unaligned checkpoint, and printing those is %w; choose a state with --state",
			d.source.Catalog().Location, op.Label(), javaio.ErrUnsupported)
	}
	for _, part := range op.Parts {
		var err error
		switch {
		case part.Header.Hidden != "":
			err = fmt.Errorf("%s: operator %s has states behind the serializer %s, and reading past it is %w",
				d.source.Catalog().Location, op.Label(), part.Header.Hidden, javaio.ErrUnsupported)
		case part.Keyed():
			err = d.dumpKeyed(ctx, part, filter)
		case filter == nil:
			err = d.dumpOperatorState(ctx, part)
		}
		if err != nil {
			return err
		}
	}
	for _, subtask := range op.Stored.Subtasks {
		if subtask.RawKeyed != nil && (d.State == "" || strings.HasPrefix(d.State, timerStatePrefix)) {
			if err := d.dumpRawTimers(ctx, op, subtask, filter); err != nil {
				return err
			}
		}
	}
	return nil
}

// print ends a line and writes it.
func (d *dumper) print(line []byte) error {
	if _, err := d.out.Write(append(line, "}\n"...)); err != nil {
		return err
	}
	if d.lines++; d.lines == d.Limit {
		return errEnough
	}
	return nil
}
