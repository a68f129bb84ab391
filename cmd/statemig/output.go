package main

import (
	"fmt"
	"io"
	"os"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"statemig/internal/migrate"
	"statemig/internal/report"
	"statemig/internal/settings"
)

// terminalWidth is 0 unless out is a terminal that can be drawn on.
func terminalWidth(out io.Writer) int {
	file, ok := out.(*os.File)
	if !ok || os.Getenv("TERM") == "dumb" || !term.IsTerminal(int(file.Fd())) {
		return 0
	}
	width, _, _ := term.GetSize(int(file.Fd()))
	return max(width, 1)
}

func styleOf(command *cobra.Command) report.Style {
	width := terminalWidth(command.OutOrStdout())
	return report.Style{Width: width, Colour: width > 0 && os.Getenv("NO_COLOR") == ""}
}

// printReport fails the gate if the report does.
func printReport(command *cobra.Command, r *report.Report, format string) error {
	if err := r.Write(command.OutOrStdout(), format, styleOf(command)); err != nil {
		return err
	}
	if !r.OK {
		return errGateFailed
	}
	return nil
}

// printResult is for the commands whose whole result is a sentence, or its members in JSON.
func printResult(command *cobra.Command, format, outcome, summary string, members map[string]any) error {
	if format != "json" {
		_, err := fmt.Fprintln(command.OutOrStdout(), report.Printable(summary))
		return err
	}
	members["version"], members["ok"], members["outcome"], members["summary"] = report.Version, true, outcome, summary
	return report.WriteJSON(command.OutOrStdout(), members)
}

// startWork returns the options for long work, and the function that ends its progress display.
func startWork(command *cobra.Command, verb string, chosen settings.Settings) (migrate.Options, func()) {
	progress := report.NewProgress(command.ErrOrStderr(), verb, terminalWidth(command.ErrOrStderr()) > 0)
	return migrate.Options{Workers: chosen.Workers, Progress: progress}, progress.Stop
}
