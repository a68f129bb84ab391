package main

import (
	"fmt"
	"os"
	"strconv"

	"github.com/spf13/cobra"

	"statemig/internal/finding"
	"statemig/internal/flinkstate"
	"statemig/internal/migrate"
	"statemig/internal/report"
	"statemig/internal/savepoint"
)

// indexVariable is how Kubernetes tells a pod of an Indexed Job which one it is.
const indexVariable = "JOB_COMPLETION_INDEX"

// sharding is migrate's share of work that several processes do.
type sharding struct {
	count, index int
	commit       bool
}

func (s *sharding) addFlags(command *cobra.Command) {
	flags := command.Flags()
	flags.IntVar(&s.count, "shards", 0, "with --out: divide the work into `N` shares, each run by its own process")
	flags.IntVar(&s.index, "shard", 0, "do share `I`, counted from 0 (default: $"+indexVariable+")")
	flags.BoolVar(&s.commit, "commit", false, "check that every share is done, then write _metadata")
}

func (s *sharding) validate(command *cobra.Command, d destination) error {
	hasIndex := command.Flags().Changed("shard")
	switch {
	case !command.Flags().Changed("shards") && (hasIndex || s.commit):
		return usageErrorf("--shard and --commit need --shards N")
	case !command.Flags().Changed("shards"):
		return nil
	case s.count < 1:
		return usageErrorf("--shards must be 1 or more")
	case d.out == "" || d.dryRun:
		return usageErrorf("--shards needs --out, and cannot be a dry run")
	case s.commit && hasIndex:
		return usageErrorf("give --shard or --commit, not both")
	case s.commit:
		return nil
	case !hasIndex:
		var err error
		if s.index, err = strconv.Atoi(os.Getenv(indexVariable)); err != nil {
			return usageErrorf("--shards needs --shard I, --commit, or a number in %s", indexVariable)
		}
	}
	if s.index < 0 || s.index >= s.count {
		return usageErrorf("shard %d is not one of the %d shares, which count from 0", s.index, s.count)
	}
	return nil
}

func (m *migration) runShare() error {
	ctx, index, count := m.command.Context(), m.sharding.index, m.sharding.count
	switch {
	case m.plan.Catalog.Container != savepoint.Flink:
		return usageErrorf("a Pebble-backed savepoint stays on one machine; convert it with --to canonical before using --shards")
	case m.generation.Now != 0 && m.destination.now == "":
		return usageErrorf("values gain a TTL, so every share and the commit need the same --now")
	}
	folder, err := m.source.Destination(ctx, m.destination.out)
	if err != nil {
		return err
	}
	options, stopProgress := startWork(m.command, "migrating", m.settings)
	defer stopProgress()
	work := migrate.New(m.source, m.plan, options)
	shares, err := flinkstate.OpenShares(ctx, folder, m.source.Store, flinkstate.Job{
		Count: count, Request: m.request(), Generation: m.generation,
		Parts: work.Parts(func(*savepoint.Part) bool { return false }), Operators: m.plan.OperatorEdits(),
	})
	if err != nil {
		return err
	}
	defer shares.Abort()
	committed, err := shares.Committed(ctx)
	if err != nil {
		return err
	}
	entries, done := shares.Done(ctx, index)
	if committed || done || m.sharding.commit {
		// A share leaves its receipt only if the data had nothing against it.
		for _, s := range m.plan.States() {
			s.Settle(finding.NullLayoutUnknown, finding.MapKeyCollision)
		}
		if !m.passes() {
			return m.refuse(nil)
		}
	}
	switch {
	case committed:
		return m.finish(nil, report.Unchanged, "Already committed: %s holds the result of this same request", folder.Location())
	case m.sharding.commit:
		if entries, err = shares.CommitAll(ctx); err != nil {
			return err
		}
		return m.finish(m.countsOf(entries), report.Migrated, "Committed %s; the migrated savepoint is %s", report.Plural(count, "share"), folder.Location())
	case done:
		return m.finish(m.countsOf(entries), report.ShareDone, "Share %d of %d was already done. Once all are, run again with --commit.", index, count)
	}
	if err := checkRoom(m.command, folder, migrate.TotalSize(shares.Parts(index))); err != nil {
		return err
	}
	counts, err := work.Run(ctx, shares, shares.Parts(index))
	if stopProgress(); err != nil {
		return err
	} else if !m.passes() {
		return m.refuse(counts)
	}
	if err := shares.Finish(ctx, index, m.entriesOf(counts)); err != nil {
		return err
	}
	return m.finish(counts, report.ShareDone, "Share %d of %d is done. Once all are, run again with --commit.", index, count)
}

// eachState names every state in a way that holds across processes.
func (m *migration) eachState(visit func(key string, state *savepoint.State)) {
	for _, op := range m.plan.Catalog.Operators {
		for _, state := range op.States {
			visit(fmt.Sprintf("%s %s %q", op.ID, state.Kind, state.Name), state)
		}
	}
}

func (m *migration) entriesOf(counts migrate.Counts) map[string]int64 {
	entries := map[string]int64{}
	m.eachState(func(key string, state *savepoint.State) {
		if n, counted := counts[state]; counted {
			entries[key] = n
		}
	})
	return entries
}

func (m *migration) countsOf(entries map[string]int64) migrate.Counts {
	counts := migrate.Counts{}
	m.eachState(func(key string, state *savepoint.State) {
		if n, counted := entries[key]; counted {
			counts[state] = n
		}
	})
	return counts
}
