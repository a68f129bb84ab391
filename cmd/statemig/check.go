package main

import (
	"github.com/spf13/cobra"

	"statemig/internal/savepoint"
	"statemig/internal/sqlplan"
)

func init() { register(newCheck) }

func newCheck() *cobra.Command {
	var u upgrade
	command := &cobra.Command{
		Use:   "check SAVEPOINT --schema FILE",
		Short: "Give a verdict on each state, from the headers alone",
		Long: `check says for each state whether the new job can restore it as it is, after a migration, or not
at all. It reads no entries and writes nothing. SAVEPOINT may also be a committed schema file or
the old compiled plan, so that a pull request needs no access to production.`,
		Args: arguments("SAVEPOINT"),
		RunE: func(command *cobra.Command, args []string) error { return runCheck(command, args[0], &u) },
	}
	u.addFlags(command)
	return command
}

func runCheck(command *cobra.Command, location string, u *upgrade) error {
	if err := u.load(command); err != nil {
		return err
	}
	catalog, err := catalogToCheck(command, location, u)
	if err != nil {
		return err
	}
	plan, err := u.resolve(catalog, 0)
	if err != nil {
		return err
	}
	r := u.report(plan, nil, u.settings.FailOn)
	switch {
	case !r.OK:
		r.Summary = whyRefused(plan, u.settings.FailOn) + "."
	case plan.Writes():
		r.Summary = "Run `statemig migrate` before the new job restores this state."
	default:
		r.Summary = "Nothing for statemig to migrate."
	}
	return printReport(command, r, u.settings.Format)
}

func catalogToCheck(command *cobra.Command, location string, u *upgrade) (*savepoint.Catalog, error) {
	path, isFile, _ := asFile(location)
	if !isFile {
		source, err := openWhole(command, location, savepoint.ReadOnly, u.settings)
		if err != nil {
			return nil, err
		}
		return source.Catalog(), source.Close()
	}
	baseline, plan, _, err := readJob(path)
	switch {
	case err != nil:
		return nil, err
	case baseline != nil:
		return baseline.Catalog()
	case u.oldPlan == nil:
		u.oldPlan = plan
	}
	return sqlplan.Catalog(plan)
}
