package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"statemig/internal/savepoint"
	"statemig/internal/settings"
)

func init() { register(newRollback) }

func newRollback() *cobra.Command {
	command := &cobra.Command{
		Use:   "rollback SAVEPOINT",
		Short: "Undo the last in-place write",
		Args:  arguments("SAVEPOINT"),
		RunE:  runRollback,
	}
	settings.AddFlags(command.Flags(), settings.Format)
	return command
}

func runRollback(command *cobra.Command, args []string) error {
	chosen, err := resolveSettings(command)
	if err != nil {
		return err
	}
	source, err := openSource(command, args[0], savepoint.ReadWrite, chosen)
	if err != nil {
		return err
	}
	defer source.Close()
	generation, err := source.Rollback(command.Context())
	if err != nil {
		return err
	}
	return printResult(command, chosen.Format, "rolled-back", fmt.Sprintf("Rolled back to generation %d.", generation.Number),
		map[string]any{"generation": generation.Number})
}
