package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"strings"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"statemig/internal/container"
	"statemig/internal/notify"
	"statemig/internal/report"
	"statemig/internal/settings"
	"statemig/internal/storage"
	"statemig/internal/textfile"
)

func init() { register(newNotify) }

// notification is one run of the notify command.
type notification struct {
	functionPath, rowsPath string
	again                  bool
	options                notify.Options
	destination            destination

	command  *cobra.Command
	settings settings.Settings
	function *notify.Function
	rows     *notify.Rows
}

func newNotify() *cobra.Command {
	n := &notification{}
	n.command = &cobra.Command{
		Use:   "notify SAVEPOINT --function FILE --rows FILE",
		Short: "Apply broadcast rows to the keys already in a savepoint",
		Long: `notify runs a function for each row of a broadcast table: once to change broadcast state, then once
for each key that holds state. It works in place unless --out or --dry-run is given. Emitted rows go
to standard output as JSON Lines once the result is safe, and the summary to standard error.`,
		Example: `  echo '{"player": 7}' | statemig notify SAVEPOINT --function erase.yaml --rows - --dry-run`,
		Args:    arguments("SAVEPOINT"),
		RunE:    func(_ *cobra.Command, args []string) error { return n.run(args[0]) },
	}
	flags := n.command.Flags()
	flags.StringVar(&n.functionPath, "function", "", "the function `FILE`, in YAML or JSON")
	flags.StringVar(&n.rowsPath, "rows", "", "the broadcast table: a JSON Lines `FILE`, or - for standard input")
	flags.BoolVar(&n.again, "again", false, "run even if the same function and rows made the current generation")
	flags.Uint64Var(&n.options.CostLimit, "cost-limit", notify.DefaultCostLimit, "stop an expression that takes more than `N` steps")
	flags.StringVar(&n.options.WorkDir, "work-dir", "", "make the temporary working folder under `DIR` (default: the system's)")
	n.destination.addFlags(n.command)
	flags.Lookup("dry-run").Usage = "run the function and print its rows, but leave the savepoint alone"
	settings.AddFlags(flags, settings.Format, settings.PathPrefix, settings.Config)
	flags.Lookup(settings.Format).Usage = "the summary's `FORMAT`: json, or by default text"
	return n.command
}

// load reads the input files and the settings, before any savepoint is locked.
func (n *notification) load() (err error) {
	switch {
	case n.functionPath == "":
		return usageErrorf("--function is missing: give the function file")
	case n.rowsPath == "":
		return usageErrorf("--rows is missing: give a JSON Lines file, or - for standard input")
	case n.options.CostLimit == 0:
		return usageErrorf("--cost-limit must be 1 or more")
	}
	if err := n.destination.validate(n.command); err != nil {
		return err
	}
	if n.settings, err = resolveSettings(n.command); err != nil {
		return err
	}
	text, err := readInput(n.functionPath)
	if err != nil {
		return err
	}
	if n.function, err = notify.ParseFunction(n.functionPath, text); err != nil {
		return err
	}
	// A read of a terminal or a pipe does not end when the run is interrupted.
	loaded := make(chan error, 1)
	go func() { loaded <- n.readRows() }()
	select {
	case err = <-loaded:
		return err
	case <-n.command.Context().Done():
		return n.command.Context().Err()
	}
}

func (n *notification) readRows() (err error) {
	name, input := "standard input", n.command.InOrStdin()
	if n.rowsPath != "-" {
		path, _, _ := asFile(n.rowsPath)
		file, err := os.Open(path)
		if err != nil {
			return &textfile.Error{File: n.rowsPath, Message: "cannot read the rows: " + errors.Unwrap(err).Error(), Err: err}
		}
		defer file.Close()
		name, input = n.rowsPath, file
	}
	n.rows, err = n.function.ReadRows(name, input)
	return err
}

func (n *notification) run(location string) (err error) {
	// A closed standard error, too, must not end the process while the working folder exists.
	signal.Ignore(syscall.SIGPIPE)
	if err := n.load(); err != nil {
		return err
	}
	source, err := openWhole(n.command, location, n.destination.access(), n.settings)
	if err != nil {
		return err
	}
	defer source.Close()
	now, _ := n.destination.nowMillis()
	n.options.Now = time.UnixMilli(now)
	program, err := notify.Compile(n.function, source, n.options)
	if err != nil {
		return err
	}
	for _, warning := range program.Warnings() {
		warn(n.command, warning)
	}
	return n.apply(n.command.Context(), source, program)
}

func (n *notification) apply(ctx context.Context, source *container.Source, program *notify.Program) (err error) {
	request, catalog := n.function.Request(n.rows), source.Catalog()
	generation, repeated := catalog.Generation.Next(request), repeats(catalog, request) && !n.again
	if repeated {
		// With no rows the run changes nothing, and --out still gets its copy.
		generation, n.rows = catalog.Generation, &notify.Rows{}
	} else if program.Stamps() {
		generation.Now = n.options.Now.UnixMilli()
	}
	// Beginning first finds a destination that cannot be used before the long part.
	writer, err := n.destination.begin(n.command, source, generation, program.Operator().Size)
	if err != nil {
		return err
	} else if writer != nil {
		defer writer.Abort()
	}
	outcome, err := program.Run(ctx, n.rows)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, outcome.Close()) }()
	commits := writer != nil && (outcome.Changed() || !n.destination.inPlace())
	if commits {
		if err := outcome.Write(ctx, writer); err != nil {
			return err
		}
		if err := writer.Commit(ctx, nil); err != nil {
			return err
		}
	}
	result, sentence := n.describe(outcome, repeated, generation.Number)
	if err := printLines(n.command, outcome.CopyEmitted); err != nil {
		return fmt.Errorf("the emitted rows could not be printed: %w\n%s", err, sentence)
	}
	return n.printSummary(n.command.ErrOrStderr(), outcome.Summary, result, sentence)
}

func (n *notification) describe(outcome *notify.Outcome, repeated bool, generation int) (result report.Outcome, sentence string) {
	const notified report.Outcome = "notified"
	out := storage.Redact(n.destination.out)
	if repeated {
		result, sentence = report.Unchanged, "Nothing was written."
		if out != "" && !n.destination.dryRun {
			result, sentence = report.Copied, "Copied the savepoint to "+out
		}
		return result, fmt.Sprintf("Already notified: the same function and rows made generation %d, and --again runs them once more. %s", generation, sentence)
	}
	switch {
	case n.destination.dryRun:
		return report.DryRun, "Dry run: nothing was written."
	case !outcome.Changed() && out == "":
		return report.Unchanged, "No state changed, so nothing was written."
	case !outcome.Changed():
		return report.Copied, "No state changed; copied the savepoint to " + out
	case out != "":
		return notified, "Wrote the notified savepoint to " + out
	}
	return notified, fmt.Sprintf("Notified in place, to generation %d. `statemig rollback` undoes it; the old values stay on disk until `statemig prune`.", generation)
}

func (n *notification) printSummary(out io.Writer, summary notify.Summary, result report.Outcome, sentence string) error {
	if n.settings.Format == "json" {
		return report.WriteJSON(out, struct {
			Version int            `json:"version"`
			OK      bool           `json:"ok"`
			Outcome report.Outcome `json:"outcome"`
			notify.Summary
			Sentence string `json:"summary"`
		}{report.Version, true, result, summary, sentence})
	}
	lines := []string{fmt.Sprintf("Rows: %d read, %d emitted. Sets: %d notified, %d changed, %d cleared.",
		summary.Rows, summary.Emitted, summary.Notified, summary.Changed, summary.Cleared)}
	if len(summary.Broadcast) > 0 {
		lines = append(lines, "Broadcast state changed: "+strings.Join(summary.Broadcast, ", "))
	}
	for _, line := range append(lines, sentence) {
		_, _ = fmt.Fprintln(out, report.Printable(line))
	}
	return nil
}
