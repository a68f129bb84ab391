package main

import (
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"statemig/internal/arming"
	"statemig/internal/container"
	"statemig/internal/finding"
	"statemig/internal/javaio"
	"statemig/internal/migrate"
	"statemig/internal/report"
	"statemig/internal/savepoint"
	"statemig/internal/storage"
)

func init() { register(newMigrate) }

// migration is one run of the migrate command.
type migration struct {
	upgrade
	destination destination
	sharding    sharding

	command    *cobra.Command
	source     *container.Source
	plan       *arming.Plan
	generation savepoint.Generation
}

func newMigrate() *cobra.Command {
	m := &migration{}
	m.command = &cobra.Command{
		Use:   "migrate SAVEPOINT --schema FILE",
		Short: "Rewrite a savepoint's state for the new job",
		Long: `migrate rewrites the states that the new job could not restore. It works in place unless --out or
--dry-run is given; the old generation stays until prune, so rollback can undo it. If one state
is rejected, nothing is written.`,
		Args: arguments("SAVEPOINT"),
		RunE: func(_ *cobra.Command, args []string) error { return m.run(args[0]) },
	}
	m.addFlags(m.command)
	m.destination.addFlags(m.command)
	m.sharding.addFlags(m.command)
	return m.command
}

func (m *migration) run(location string) (err error) {
	if err := m.destination.validate(m.command); err != nil {
		return err
	}
	if err := m.sharding.validate(m.command, m.destination); err != nil {
		return err
	}
	if err := m.load(m.command); err != nil {
		return err
	}
	if m.source, err = openWhole(m.command, location, m.destination.access(), m.settings); err != nil {
		return err
	}
	defer m.source.Close()
	now, _ := m.destination.nowMillis()
	if m.plan, err = m.resolve(m.source.Catalog(), now); err != nil {
		return err
	}
	m.generation = m.plan.Generation(m.request(), now)
	// The data may yet settle some warnings, so they do not count until it has been read.
	beforeData := slices.DeleteFunc(slices.Clone(m.settings.FailOn), func(level string) bool { return level == "warning" })
	switch {
	case !m.report(m.plan, nil, beforeData).OK:
		return m.refuse(nil)
	case m.sharding.count > 0:
		return m.runShare()
	case !m.plan.Writes() && (m.destination.out == "" || m.destination.dryRun):
		return m.leaveUnchanged()
	}
	return m.write()
}

func (m *migration) passes() bool { return m.report(m.plan, nil, m.settings.FailOn).OK }

func (m *migration) finish(counts migrate.Counts, outcome report.Outcome, format string, args ...any) error {
	r := m.report(m.plan, counts, m.settings.FailOn)
	r.Outcome, r.Summary = outcome, fmt.Sprintf(format, args...)
	return printReport(m.command, r, m.settings.Format)
}

func (m *migration) refuse(counts migrate.Counts) error {
	err := m.finish(counts, report.Refused, "%s: nothing was written.", whyRefused(m.plan, m.settings.FailOn))
	// No change to the schema can lift this, so it is the savepoint's fault.
	unsupported := func(f finding.Finding) bool { return f.Code == finding.UnsupportedState && f.Severity == finding.Error }
	for _, op := range m.plan.Operators {
		findings := slices.Clone(op.Findings)
		for _, s := range op.States {
			findings = append(findings, s.Findings...)
		}
		if op.Operator.HasChangelog() && slices.ContainsFunc(findings, unsupported) {
			return fmt.Errorf("%s: changelog state is %w; take a canonical savepoint", m.plan.Catalog.Location, javaio.ErrUnsupported)
		}
	}
	return err
}

func (m *migration) leaveUnchanged() error {
	if !m.passes() {
		return m.refuse(nil)
	}
	if m.destination.inPlace() {
		if err := m.source.Tidy(m.command.Context()); err != nil {
			return err
		}
	}
	if catalog := m.plan.Catalog; repeats(catalog, m.request()) {
		return m.finish(nil, report.Unchanged, "Already migrated: this same request made generation %d. Nothing was written.", catalog.Generation.Number)
	}
	return m.finish(nil, report.Unchanged, "Nothing to migrate, so nothing was written.")
}

func (m *migration) write() error {
	ctx := m.command.Context()
	options, stopProgress := startWork(m.command, "migrating", m.settings)
	defer stopProgress()
	work := migrate.New(m.source, m.plan, options)
	parts := work.Parts(nil)
	writer, err := m.destination.begin(m.command, m.source, m.generation, migrate.TotalSize(parts))
	if err != nil {
		return err
	}
	if writer != nil {
		defer writer.Abort()
		parts = work.Parts(writer.Imports)
	}
	counts, err := work.Run(ctx, writer, parts)
	if err == nil && writer != nil && m.passes() {
		err = writer.Commit(ctx, m.plan.OperatorEdits())
	}
	stopProgress()
	switch out := storage.Redact(m.destination.out); {
	case err != nil:
		return err
	case !m.passes():
		return m.refuse(counts)
	case writer == nil:
		return m.finish(counts, report.DryRun, "Dry run: every value was rewritten in memory, and nothing was written.")
	case m.destination.inPlace():
		return m.finish(counts, report.Migrated, "Migrated in place, to generation %d. `statemig rollback` undoes it; `statemig prune` frees the old files.", m.generation.Number)
	case m.plan.Writes():
		return m.finish(counts, report.Migrated, "Wrote the migrated savepoint to %s", out)
	default:
		return m.finish(counts, report.Copied, "Nothing to migrate; copied the savepoint to %s", out)
	}
}
