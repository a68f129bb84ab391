package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"statemig/internal/container"
	"statemig/internal/report"
	"statemig/internal/savepoint"
	"statemig/internal/settings"
)

func init() {
	register(generationCommand("rollback", "Undo the last in-place write", runRollback))
	register(generationCommand("prune", "Free the older generations, after which there is no rollback", runPrune))
}

// generationCommand runs on a locked savepoint, which may lack files.
func generationCommand(name, short string, run func(command *cobra.Command, source *container.Source, format string) error) func() *cobra.Command {
	return func() *cobra.Command {
		command := &cobra.Command{Use: name + " SAVEPOINT", Short: short, Args: arguments("SAVEPOINT")}
		command.RunE = func(_ *cobra.Command, args []string) error {
			chosen, err := resolveSettings(command)
			if err != nil {
				return err
			}
			source, err := openSource(command, args[0], savepoint.ReadWrite, chosen)
			if err != nil {
				return err
			}
			defer source.Close()
			return run(command, source, chosen.Format)
		}
		settings.AddFlags(command.Flags(), settings.Format)
		return command
	}
}

func runRollback(command *cobra.Command, source *container.Source, format string) error {
	generation, err := source.Rollback(command.Context())
	if err != nil {
		return err
	}
	return printResult(command, format, "rolled-back", fmt.Sprintf("Rolled back to generation %d.", generation.Number),
		map[string]any{"generation": generation.Number})
}

func runPrune(command *cobra.Command, source *container.Source, format string) error {
	pruned, err := source.Prune(command.Context())
	if err != nil {
		return err
	}
	summary := fmt.Sprintf("Pruned %s and freed %s.", report.Plural(pruned.Generations, "older generation"), report.Bytes(pruned.Bytes))
	return printResult(command, format, "pruned", summary, map[string]any{"generations": pruned.Generations, "freed": pruned.Bytes})
}
