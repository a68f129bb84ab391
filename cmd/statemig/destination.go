package main

import (
	"fmt"
	"strconv"
	"time"

	"github.com/spf13/cobra"

	"statemig/internal/container"
	"statemig/internal/report"
	"statemig/internal/savepoint"
	"statemig/internal/storage"
)

// destination is where a command's result goes: in place, to --out, or nowhere.
type destination struct {
	out    string
	dryRun bool
	now    string
}

func (d *destination) addFlags(command *cobra.Command) {
	flags := command.Flags()
	flags.StringVar(&d.out, "out", "", "write a new, self-contained savepoint to `DIR` and leave the source alone")
	flags.BoolVar(&d.dryRun, "dry-run", false, "do all the work in memory and write nothing")
	flags.StringVar(&d.now, "now", "", "the `TIME` of new TTL stamps, as RFC 3339 or epoch milliseconds (default: the current time)")
}

// validate keeps an unset shell variable from turning --out into a write in place.
func (d *destination) validate(command *cobra.Command) error {
	if command.Flags().Changed("out") && d.out == "" {
		return usageErrorf("--out is empty; give a folder, or leave the flag out to write in place")
	}
	_, err := d.nowMillis()
	return err
}

func (d *destination) inPlace() bool { return d.out == "" && !d.dryRun }

// access is what the source must be opened with.
func (d *destination) access() savepoint.Access {
	if d.inPlace() {
		return savepoint.ReadWrite
	}
	return savepoint.ReadOnly
}

func (d *destination) nowMillis() (int64, error) {
	if d.now == "" {
		return time.Now().UnixMilli(), nil
	}
	if millis, err := strconv.ParseInt(d.now, 10, 64); err == nil {
		return millis, nil
	}
	for _, layout := range []string{time.RFC3339, time.DateTime, time.DateOnly} {
		if moment, err := time.Parse(layout, d.now); err == nil {
			return moment.UnixMilli(), nil
		}
	}
	return 0, usageErrorf("--now %q is neither a time such as 2026-01-31T12:00:00Z nor epoch milliseconds", d.now)
}

// repeats reports whether this request is the one that made the savepoint's current generation.
func repeats(catalog *savepoint.Catalog, request string) bool {
	return catalog.Generation.Number > 0 && catalog.Generation.Request == request
}

// begin starts the write, or returns nil for a dry run. The caller defers Abort. changed is the size of
// the parts that change; a new savepoint takes room for all the rest too.
func (d *destination) begin(command *cobra.Command, source *container.Source, generation savepoint.Generation, changed int64) (savepoint.Writer, error) {
	switch {
	case d.dryRun:
		return nil, nil
	case d.inPlace():
		// Begin comes first because it frees the debris of earlier attempts.
		writer, err := source.Begin(command.Context(), generation)
		return withRoom(command, source.Folder, changed, writer, err)
	}
	return create(command, source, d.out, source.Catalog().Container, generation, false)
}

func create(command *cobra.Command, source *container.Source, location string, kind savepoint.Container, generation savepoint.Generation, canonical bool) (savepoint.Writer, error) {
	folder, err := source.Destination(command.Context(), location)
	if err != nil {
		return nil, err
	}
	var size int64
	for _, op := range source.Catalog().Operators {
		size += op.Size
	}
	writer, err := source.Create(command.Context(), folder, kind, generation, canonical)
	return withRoom(command, folder, size, writer, err)
}

func withRoom(command *cobra.Command, folder storage.Folder, size int64, writer savepoint.Writer, err error) (savepoint.Writer, error) {
	if err != nil {
		return nil, err
	}
	if err := checkRoom(command, folder, size); err != nil {
		writer.Abort()
		return nil, err
	}
	return writer, nil
}

// checkRoom refuses early what cannot fit, taking the result to be no smaller than what it replaces.
// Rows grow, and RocksDB's compression is undone, so it warns when the margin is thin.
func checkRoom(command *cobra.Command, folder storage.Folder, size int64) error {
	free, known := folder.FreeSpace()
	switch {
	case !known || free/2 >= uint64(size):
	case free < uint64(size):
		return fmt.Errorf("%s: %w: this needs at least %s, and %s are free; nothing was written. Free some space (`statemig prune` removes old generations), or write to another disk with --out",
			folder.Location(), storage.ErrNoSpace, report.Bytes(size), report.Bytes(int64(free)))
	default:
		_, _ = fmt.Fprintf(command.ErrOrStderr(), "statemig: this needs %s or more, and only %s are free; if the disk fills up, the savepoint stays as it was\n",
			report.Bytes(size), report.Bytes(int64(free)))
	}
	return nil
}
