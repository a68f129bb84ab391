package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"statemig/internal/report"
	"statemig/internal/savepoint"
	"statemig/internal/settings"
)

func init() { register(newPrune) }

func newPrune() *cobra.Command {
	command := &cobra.Command{
		Use:   "prune SAVEPOINT",
		Short: "Free the older generations, after which there is no rollback",
		Args:  arguments("SAVEPOINT"),
		RunE:  runPrune,
	}
	settings.AddFlags(command.Flags(), settings.Format)
	return command
}

func runPrune(command *cobra.Command, args []string) error {
	chosen, err := resolveSettings(command)
	if err != nil {
		return err
	}
	source, err := openSource(command, args[0], savepoint.ReadWrite, chosen)
	if err != nil {
		return err
	}
	defer source.Close()
	pruned, err := source.Prune(command.Context())
	if err != nil {
		return err
	}
	summary := fmt.Sprintf("Pruned %s and freed %s.", report.Plural(pruned.Generations, "older generation"), report.Bytes(pruned.Bytes))
	return printResult(command, chosen.Format, "pruned", summary, map[string]any{"generations": pruned.Generations, "freed": pruned.Bytes})
}
