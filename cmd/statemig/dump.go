package main

import (
	"errors"
	"fmt"
	"io"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"statemig/internal/dump"
	"statemig/internal/report"
	"statemig/internal/savepoint"
	"statemig/internal/schema"
	"statemig/internal/settings"
	"statemig/internal/textfile"
)

func init() { register(newDump) }

func newDump() *cobra.Command {
	var request dump.Request
	var key, schemaPath string
	command := &cobra.Command{
		Use:   "dump SAVEPOINT",
		Short: "Print a savepoint's state as JSON Lines",
		Long: `dump prints one line for each value, list element, map entry and timer. Numbers keep all their
digits, and what only a Java class could read is printed as base64.`,
		Example: "  statemig dump SAVEPOINT --operator orders --key 7 --schema schema.yaml",
		Args:    arguments("SAVEPOINT"),
		RunE: func(command *cobra.Command, args []string) error {
			if err := refuseEmpty(command, "operator", "state", "schema"); err != nil {
				return err
			}
			if command.Flags().Changed("limit") && request.Limit < 1 {
				return usageErrorf("--limit must be 1 or more")
			}
			if command.Flags().Changed("key") {
				request.Key = &key
			}
			return runDump(command, args[0], schemaPath, request)
		},
	}
	flags := command.Flags()
	flags.StringVar(&request.Operator, "operator", "", "print only the operator with this `UID`, id or name")
	flags.StringVar(&request.State, "state", "", "print only the state with this `NAME`")
	flags.StringVar(&key, "key", "", "print only this `KEY`, written as dump prints it but with no quotes around text")
	flags.Int64Var(&request.Limit, "limit", 0, "stop after `N` lines")
	flags.StringVar(&schemaPath, "schema", "", "name the fields of nameless rows from this schema `FILE`")
	settings.AddFlags(flags, settings.PathPrefix, settings.Config)
	return command
}

func runDump(command *cobra.Command, location, schemaPath string, request dump.Request) error {
	chosen, err := resolveSettings(command)
	if err != nil {
		return err
	}
	if schemaPath != "" {
		text, err := readInput(schemaPath)
		if err != nil {
			return err
		}
		if request.Schema, err = schema.Parse(schemaPath, text); err != nil {
			return err
		}
	}
	source, err := openWhole(command, location, savepoint.ReadOnly, chosen)
	if err != nil {
		return err
	}
	defer source.Close()
	request.Warn = func(message string) { warn(command, message) }
	return printLines(command, func(out io.Writer) error { return dump.Write(command.Context(), source, request, out) })
}

// refuseEmpty keeps an unset shell variable from passing for a flag that was left out.
func refuseEmpty(command *cobra.Command, names ...string) error {
	for _, name := range names {
		if flag := command.Flags().Lookup(name); flag.Changed && flag.Value.String() == "" {
			return usageErrorf("--%s is empty", name)
		}
	}
	return nil
}

// readInput reads a user's file, given as a path or a file: URL.
func readInput(location string) ([]byte, error) {
	path, _, _ := asFile(location)
	return textfile.Read(path)
}

func warn(command *cobra.Command, message string) {
	_, _ = fmt.Fprintln(command.ErrOrStderr(), "statemig: warning:", report.Printable(message))
}

// printLines takes a reader that goes away, as head does, for one that has had enough.
func printLines(command *cobra.Command, write func(io.Writer) error) error {
	// The signal would end the process before it has cleaned up.
	signal.Ignore(syscall.SIGPIPE)
	if err := write(command.OutOrStdout()); !errors.Is(err, syscall.EPIPE) {
		return err
	}
	return nil
}
