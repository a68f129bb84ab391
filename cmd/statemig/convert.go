package main

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"statemig/internal/migrate"
	"statemig/internal/savepoint"
	"statemig/internal/settings"
	"statemig/internal/storage"
)

func init() { register(newConvert) }

var conversions = map[string]savepoint.Container{"pebble": savepoint.Pebble, "canonical": savepoint.Flink}

func newConvert() *cobra.Command {
	var to string
	command := &cobra.Command{
		Use:   "convert SAVEPOINT DEST --to pebble|canonical",
		Short: "Copy a savepoint into another container",
		Args:  arguments("SAVEPOINT", "DEST"),
		RunE: func(command *cobra.Command, args []string) error {
			return runConvert(command, args[0], args[1], strings.ToLower(to))
		},
	}
	command.Flags().StringVar(&to, "to", "", "the new container: pebble, or canonical for Flink to restore")
	_ = command.RegisterFlagCompletionFunc("to", cobra.FixedCompletions([]string{"pebble", "canonical"}, cobra.ShellCompDirectiveNoFileComp))
	settings.AddFlags(command.Flags(), settings.Format, settings.Workers, settings.PathPrefix)
	return command
}

func runConvert(command *cobra.Command, from, location, to string) error {
	kind, known := conversions[to]
	if !known {
		return usageErrorf("--to must be pebble or canonical")
	}
	chosen, err := resolveSettings(command)
	if err != nil {
		return err
	}
	source, err := openWhole(command, from, savepoint.ReadOnly, chosen)
	if err != nil {
		return err
	}
	defer source.Close()
	if err := source.Catalog().RequireNoChannelState(); err != nil {
		return err
	}
	writer, err := create(command, source, location, kind, source.Catalog().Generation, true)
	if err != nil {
		return err
	}
	defer writer.Abort()
	options, stopProgress := startWork(command, "converting", chosen)
	work := migrate.Copy(source, options)
	if _, err = work.Run(command.Context(), writer, work.Parts(writer.Imports)); err == nil {
		err = writer.Commit(command.Context(), nil)
	}
	if stopProgress(); err != nil {
		return err
	}
	location = storage.Redact(location)
	return printResult(command, chosen.Format, "converted", fmt.Sprintf("Wrote the %s savepoint %s", to, location), map[string]any{"to": to, "location": location})
}
