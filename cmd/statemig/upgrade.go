package main

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"hash"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"statemig/internal/arming"
	"statemig/internal/metadata"
	"statemig/internal/reconfigure"
	"statemig/internal/report"
	"statemig/internal/savepoint"
	"statemig/internal/schema"
	"statemig/internal/settings"
	"statemig/internal/sqlplan"
	"statemig/internal/storage"
	"statemig/internal/textfile"
)

// upgrade is what check and migrate are asked about: the new job, and the rules for getting there.
type upgrade struct {
	schemaPath, fromPlanPath string
	confirmSwap, removeEmpty bool
	defaultFields            []string

	settings settings.Settings
	defaults map[string]string
	// The new job is given by expected or by newPlan.
	expected         *schema.Schema
	oldPlan, newPlan *sqlplan.Plan
	inputs           hash.Hash
}

func (u *upgrade) addFlags(command *cobra.Command) {
	flags := command.Flags()
	flags.StringVar(&u.schemaPath, "schema", "", "the new job: a schema `FILE`, a compiled plan, or a savepoint of it")
	flags.StringVar(&u.fromPlanPath, "from-plan", "", "the compiled plan `FILE` that wrote the savepoint")
	flags.BoolVar(&u.confirmSwap, "confirm-swap", false, "the savepoint is from before the change, where its types cannot show that")
	flags.BoolVar(&u.removeEmpty, "remove-empty", false, "with plans: remove operators that the new plan lacks and that hold no data")
	flags.StringArrayVar(&u.defaultFields, "default-field", nil, "fill an added field in every state: `PATH=LITERAL`, in SQL; repeats")
	settings.AddFlags(flags)
}

// asFile returns the path of a location that is a local file other than a savepoint's _metadata.
func asFile(location string) (path string, isFile, exists bool) {
	if storage.IsRemote(location) {
		return "", false, true
	}
	path, err := storage.LocalPath(location)
	if err != nil {
		return location, false, false
	}
	info, err := os.Stat(path)
	return path, err == nil && !info.IsDir() && info.Name() != metadata.FileName, err == nil
}

// readJob reads a schema file or a compiled plan, whichever it is.
func readJob(path string) (file *schema.Schema, plan *sqlplan.Plan, text []byte, err error) {
	if text, err = textfile.Read(path); err != nil {
		return nil, nil, nil, err
	}
	if sqlplan.IsPlan(text) {
		plan, err = sqlplan.Parse(path, text)
	} else {
		file, err = schema.Parse(path, text)
	}
	return file, plan, text, err
}

// load reads the input files and the settings, before any savepoint is locked.
func (u *upgrade) load(command *cobra.Command) (err error) {
	if u.schemaPath == "" {
		return usageErrorf("--schema is missing: give a schema file, the new compiled plan or a savepoint of the new job")
	}
	u.inputs, u.defaults = sha256.New(), map[string]string{}
	for _, rule := range u.defaultFields {
		path, literal, ok := strings.Cut(rule, "=")
		if u.defaults[schema.CleanPath(path)] = literal; !ok {
			return usageErrorf("--default-field %q is not PATH=LITERAL", rule)
		}
	}
	if u.settings, err = resolveSettings(command); err != nil {
		return err
	}
	if err := u.loadNewJob(command); err != nil {
		return err
	}
	if u.fromPlanPath == "" {
		return nil
	}
	if u.newPlan == nil {
		return usageErrorf("--from-plan needs the new compiled plan as --schema, and %s is not one", storage.Redact(u.schemaPath))
	}
	path, _, _ := asFile(u.fromPlanPath)
	text, err := textfile.Read(path)
	if err == nil {
		u.digest("from-plan", text)
		u.oldPlan, err = sqlplan.Parse(path, text)
	}
	return err
}

func (u *upgrade) loadNewJob(command *cobra.Command) (err error) {
	path, isFile, exists := asFile(u.schemaPath)
	if exists && !isFile {
		reference, err := openWhole(command, u.schemaPath, savepoint.ReadOnly, u.settings)
		if err != nil {
			return err
		}
		u.expected = schema.FromSavepoint(reference.Catalog())
		u.expected.WriteDigest(u.inputs)
		return reference.Close()
	}
	var text []byte
	if u.expected, u.newPlan, text, err = readJob(path); err != nil {
		return err
	}
	if u.newPlan != nil {
		u.digest("plan", text)
		return nil
	}
	u.expected.WriteDigest(u.inputs)
	u.settings, err = settings.Resolve(settings.Sources{Flags: command.Flags(), Options: u.expected.Options, OptionsFile: path, OptionLines: u.expected.OptionLines})
	return err
}

func (u *upgrade) digest(role string, text []byte) {
	_, _ = fmt.Fprintf(u.inputs, "%s %x\n", role, sha256.Sum256(text))
}

// request identifies all that decides what a migration writes.
func (u *upgrade) request() string {
	s := u.settings
	return fmt.Sprintf("migrate %x", sha256.Sum256(fmt.Appendf(nil, "%x %t %t %t %t %q %q %q",
		u.inputs.Sum(nil), s.Evolve, s.Deep, s.Widen, u.removeEmpty, slices.Sorted(slices.Values(s.DropFields)), s.RenameFields, u.defaults)))
}

// resolve judges a catalog. now is for values that gain a TTL.
func (u *upgrade) resolve(catalog *savepoint.Catalog, now int64) (plan *arming.Plan, err error) {
	s, applied, expected := u.settings, repeats(catalog, u.request()), u.expected
	if u.newPlan != nil {
		from := u.oldPlan
		if applied {
			from = u.newPlan
		}
		expected, err = sqlplan.Derive(from, u.newPlan, catalog, sqlplan.Options{
			DropFields: s.DropFields, RenameFields: s.RenameFields, Defaults: u.defaults,
			Deep: s.Deep, Widen: s.Widen, ConfirmSwap: u.confirmSwap, RemoveEmpty: u.removeEmpty,
		})
		if err != nil {
			return nil, err
		}
	}
	plan, err = arming.Resolve(catalog, expected, arming.Options{
		Evolve: s.Evolve, Deep: s.Deep, Widen: s.Widen, DropFields: s.DropFields, RenameFields: s.RenameFields, Defaults: u.defaults,
		ConfirmSwap: u.confirmSwap, Applied: applied, Now: now, Target: reconfigure.Target{Flink: s.TargetFlink, Backend: s.TargetBackend},
	})
	if err == nil && applied && plan.Writes() {
		err = errors.New(catalog.Location + ": its journal says that this very request made it, but its states do not fit that; nothing was written")
	}
	return plan, err
}

// report applies the gate.
func (u *upgrade) report(plan *arming.Plan, counts report.Counts, failOn []string) *report.Report {
	r := report.OfPlan(plan, counts, failOn)
	if path, isFile, _ := asFile(u.schemaPath); isFile {
		r.SchemaFile = path
	}
	return r
}

// whyRefused says which part of the gate failed.
func whyRefused(plan *arming.Plan, failOn []string) string {
	if plan.Rejected() {
		return "Rejected"
	}
	return "Stopped by --fail-on " + strings.Join(failOn, ", ")
}
