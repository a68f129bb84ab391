package main

import (
	"context"
	"io"
	"runtime/debug"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"statemig/internal/settings"
)

// commands has the constructor of each command. Each command's file registers its own.
var commands []func() *cobra.Command

func register(newCommand func() *cobra.Command) { commands = append(commands, newCommand) }

func newRoot() *cobra.Command {
	root := &cobra.Command{
		Use:   "statemig",
		Short: "Check and migrate the state in Apache Flink savepoints",
		Long: `statemig resolves the serializers stored in a savepoint against the schema of the new job,
and rewrites the state that Flink could not restore. If one state is rejected, nothing is written.

Exit codes: 0 fine; 1 rejected, or --fail-on matched; 2 wrong usage or a bad input file;
3 the savepoint is missing, corrupt, unsupported or locked, or I/O failed; 130 interrupted.`,
		Example: `  statemig inspect SAVEPOINT --emit-schema > schema.yaml
  statemig migrate SAVEPOINT --schema schema.yaml --evolve --dry-run
  statemig migrate SAVEPOINT --from-plan old.json --schema new.json --deep`,
		Version:       buildVersion(),
		SilenceUsage:  true,
		SilenceErrors: true,
	}
	for _, newCommand := range commands {
		command := newCommand()
		command.Flags().VisitAll(func(flag *pflag.Flag) {
			if choices := settings.Choices(flag.Name); choices != nil {
				_ = command.RegisterFlagCompletionFunc(flag.Name, cobra.FixedCompletions(choices, cobra.ShellCompDirectiveNoFileComp))
			}
		})
		root.AddCommand(command)
	}
	return root
}

func buildVersion() string {
	if version != "" {
		return version
	}
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" && info.Main.Version != "(devel)" {
		return info.Main.Version
	}
	return "devel"
}

// execute runs one command line and returns its exit code.
func execute(ctx context.Context, args []string, stdin io.Reader, stdout, stderr io.Writer) int {
	root := newRoot()
	root.SetArgs(args)
	root.SetIn(stdin)
	root.SetOut(stdout)
	root.SetErr(stderr)
	// Cobra's own errors, about flags and arguments, all come before a command starts.
	started := false
	for _, command := range root.Commands() {
		run := command.RunE
		command.RunE = func(command *cobra.Command, args []string) error {
			started = true
			return run(command, args)
		}
	}
	command, err := root.ExecuteContextC(ctx)
	if err != nil && !started {
		err = usageErrorf("%w\nRun `%s --help` for usage.", err, command.CommandPath())
	}
	return exitCode(ctx, err, stderr)
}

// arguments requires exactly the named arguments, none of them empty.
func arguments(names ...string) cobra.PositionalArgs {
	return func(_ *cobra.Command, args []string) error {
		if len(args) > len(names) {
			return usageErrorf("%q is one argument too many", args[len(names)])
		}
		for i, name := range names {
			if i >= len(args) || args[i] == "" {
				return usageErrorf("%s is missing", name)
			}
		}
		return nil
	}
}
