package pebblestate

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"statemig/internal/savepoint"
	"statemig/internal/storage"
)

var errReadOnly = errors.New("the savepoint was opened for reading only")

// RemoveDebris clears up after writers that died. Where none did, it changes no byte.
func (s *store) RemoveDebris(ctx context.Context) error { return inStore(s.dir, s.tidy(ctx)) }

func (s *store) tidy(ctx context.Context) error {
	if s.access != savepoint.ReadWrite {
		return errReadOnly
	}
	if err := ctx.Err(); err != nil {
		return err
	}
	if err := s.remove(isStaged); err != nil {
		return err
	}
	files, err := s.engine.tableFiles()
	if err != nil {
		return err
	}
	onDisk, _, err := s.dataFiles()
	if err != nil {
		return err
	}
	uncommitted := func(f tableFile) bool { return f.first.commit() > s.head.current().ID.commit() }
	const headFiles = 1
	if onDisk == len(files)+headFiles && s.label.Commit == s.head.Commit && !slices.ContainsFunc(files, uncommitted) {
		return nil
	}
	// Opening for writing also makes Pebble delete the files that its MANIFEST does not list.
	if err := s.makeWritable(); err != nil {
		return err
	}
	if err := s.dropFiles(uncommitted); err != nil {
		return err
	}
	return s.seal()
}

// seal records in the label that the head's change is made and durable.
func (s *store) seal() error {
	if s.label.Commit == s.head.Commit {
		return nil
	}
	err := s.writeLabel(s.head.Commit)
	if err == nil {
		s.label.Commit = s.head.Commit
	}
	return err
}

// flip makes a change. An error is storage.ErrUncertain if it may have been made nonetheless.
func (s *store) flip(next head) error {
	if err := s.makeWritable(); err != nil {
		return err
	}
	next.Commit = s.head.Commit + 1
	err := s.engine.flip(next)
	if err != nil && s.engine.halted.Err() == nil {
		return err
	}
	if err == nil {
		s.head = next
		err = s.seal()
	}
	if err != nil {
		return fmt.Errorf("%w; %w: the savepoint is whole, and `statemig inspect` shows its generation", err, storage.ErrUncertain)
	}
	return nil
}

func (s *store) Begin(ctx context.Context, generation savepoint.Generation) (savepoint.Writer, error) {
	if err := s.RemoveDebris(ctx); err != nil {
		return nil, err
	}
	return newWriter(s, s, s, generation), nil
}

func (s *store) publish(catalog table) error {
	return s.flip(head{Catalogs: append(slices.Clip(s.head.Catalogs), catalog)})
}

// abandon asks the database what the head is, rather than trust that a failed flip changed
// nothing. What it cannot remove, the next writer will.
func (s *store) abandon() {
	if s.engine.halted.Err() != nil {
		_ = s.remove(isStaged)
	} else if h, err := s.engine.readHead(); err == nil {
		s.head = h
		_ = s.tidy(context.Background())
	}
}

func (s *store) Rollback(ctx context.Context) (savepoint.Generation, error) {
	generation, err := s.rollback(ctx)
	return generation, inStore(s.dir, err)
}

func (s *store) rollback(ctx context.Context) (none savepoint.Generation, err error) {
	// Rerunning a rollback that was cut short finishes it, and does not go back a second generation.
	unfinished := s.head.RolledBack && s.label.Commit < s.head.Commit
	if err := s.tidy(ctx); err != nil || unfinished {
		return s.current.Generation, err
	}
	older := s.head.Catalogs[:len(s.head.Catalogs)-1]
	if len(older) == 0 {
		return none, savepoint.ErrNoOlderGeneration
	}
	parent, err := s.readCatalog(ctx, older[len(older)-1])
	if err != nil {
		return none, err
	}
	// The flip frees the current generation, so what only the parent has must be sound.
	inUse := map[tableID]bool{}
	markTables(inUse, s.current)
	for _, t := range parent.tables() {
		if !inUse[t.ID] {
			if err := s.engine.verify(ctx, t); err != nil {
				return none, err
			}
		}
	}
	return parent.Generation, s.flip(head{Catalogs: older, RolledBack: true})
}

func markTables(marks map[tableID]bool, c *catalog) {
	for _, t := range c.tables() {
		marks[t.ID] = true
	}
}

func (s *store) Prune(ctx context.Context) (savepoint.Pruned, error) {
	pruned, err := s.prune(ctx)
	return pruned, inStore(s.dir, err)
}

func (s *store) prune(ctx context.Context) (pruned savepoint.Pruned, err error) {
	_, before, err := s.dataFiles()
	if err != nil {
		return pruned, err
	}
	if err := s.tidy(ctx); err != nil {
		return pruned, err
	}
	if pruned.Generations = len(s.head.Catalogs) - 1; pruned.Generations > 0 {
		if err := s.flip(head{Catalogs: []table{s.head.current()}}); err != nil {
			return pruned, err
		}
	}
	live := map[tableID]bool{s.head.current().ID: true}
	markTables(live, s.current)
	// Whole files go first, which makes room for the packs that are rewritten.
	if err := s.dropFiles(func(f tableFile) bool { return !f.first.packed() && !live[f.first] }); err != nil {
		return pruned, err
	}
	if err := s.repack(ctx, live); err != nil {
		return pruned, err
	}
	// Pebble deletes files in the background, and has done so when it is closed.
	if err := s.stop(); err != nil {
		return pruned, err
	}
	_, after, err := s.dataFiles()
	pruned.Bytes = max(before-after, 0)
	return pruned, err
}
