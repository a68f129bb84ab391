package main

import (
	"errors"

	"github.com/spf13/cobra"

	"statemig/internal/arming"
	"statemig/internal/container"
	"statemig/internal/finding"
	"statemig/internal/migrate"
	"statemig/internal/report"
	"statemig/internal/savepoint"
	"statemig/internal/schema"
	"statemig/internal/settings"
)

func init() { register(newInspect) }

type inspectOptions struct{ scan, emitSchema bool }

func newInspect() *cobra.Command {
	var options inspectOptions
	command := &cobra.Command{
		Use:   "inspect SAVEPOINT",
		Short: "List a savepoint's operators, states, types and sizes",
		Args:  arguments("SAVEPOINT"),
		RunE:  func(command *cobra.Command, args []string) error { return runInspect(command, args[0], options) },
	}
	command.Flags().BoolVar(&options.scan, "scan", false, "also count the entries, and check that each decodes and is in its key group")
	command.Flags().BoolVar(&options.emitSchema, "emit-schema", false, "print a schema file to edit or commit, instead of the report")
	settings.AddFlags(command.Flags(), settings.Format, settings.Workers, settings.PathPrefix)
	return command
}

func runInspect(command *cobra.Command, location string, options inspectOptions) error {
	chosen, err := resolveSettings(command)
	if err != nil {
		return err
	}
	source, err := openSource(command, location, savepoint.ReadOnly, chosen)
	if err != nil {
		return err
	}
	defer source.Close()
	catalog, missing := source.Catalog(), source.RequireFiles()
	scanned := &migrate.Scanned{}
	if options.scan && missing == nil {
		if scanned, err = scan(command, source, chosen); err != nil {
			return err
		}
	}
	if options.emitSchema {
		if missing != nil {
			return missing
		}
		return schema.Emit(command.OutOrStdout(), catalog)
	}
	r := report.OfCatalog(catalog, scanned.Entries)
	r.Findings, r.OK = append(r.Findings, inspectionFindings(catalog, scanned)...), missing == nil
	return errors.Join(r.Write(command.OutOrStdout(), chosen.Format, styleOf(command)), missing)
}

func scan(command *cobra.Command, source *container.Source, chosen settings.Settings) (*migrate.Scanned, error) {
	options, stopProgress := startWork(command, "scanning", chosen)
	defer stopProgress()
	return migrate.Scan(command.Context(), source, options)
}

func inspectionFindings(catalog *savepoint.Catalog, scanned *migrate.Scanned) (findings []finding.Finding) {
	for _, file := range catalog.Missing {
		findings = append(findings, finding.MissingFile.At("", "%s is missing", file))
	}
	for _, op := range catalog.Operators {
		if op.HasChannelState() {
			findings = append(findings, finding.ChannelState.At("", "operator %s holds in-flight records of an unaligned checkpoint", op.Label()).AsWarning())
		}
		findings = append(findings, arming.Unlisted(op)...)
		if scanned.Skipped[op] {
			findings = append(findings, finding.Undecoded.At("", "some entries of operator %s were not counted: they have no lengths, and only their serializer can step over them", op.Label()))
		}
		for _, state := range op.States {
			if n := scanned.Undecoded[state]; n > 0 {
				findings = append(findings, finding.Undecoded.At("", "%d entries of state %q in operator %s were counted but not decoded", n, state.Name, op.Label()))
			}
		}
	}
	return findings
}
