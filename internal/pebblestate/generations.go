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

// prepareChange opens Pebble for writing and removes what writers that died have left.
func (s *store) prepareChange(ctx context.Context) error {
	if s.access != savepoint.ReadWrite {
		return errReadOnly
	}
	if err := ctx.Err(); err != nil {
		return err
	}
	if err := s.syncManifests(); err != nil {
		return err
	}
	if err := s.start(forWriting); err != nil {
		return err
	}
	return s.dropUncommitted()
}

func (s *store) dropUncommitted() error {
	if err := s.remove(isStaged); err != nil {
		return err
	}
	return s.dropFiles(func(f tableFile) bool { return f.first.commit() > s.head.current().ID.commit() })
}

// flip makes a change. It is durable before the label is written, and a label that
// lags behind does no harm, so a failure there is not the change's.
func (s *store) flip(catalogs []table) error {
	next := head{Commit: s.head.Commit + 1, Catalogs: catalogs}
	if err := s.engine.flip(next); err != nil && s.engine.halted.Err() != nil {
		return fmt.Errorf("%w; %w, and the savepoint is whole either way", err, storage.ErrUncertain)
	} else if err != nil {
		return err
	}
	s.head = next
	_ = s.writeLabel(next.Commit)
	return nil
}

func (s *store) Begin(ctx context.Context, generation savepoint.Generation) (savepoint.Writer, error) {
	if err := s.prepareChange(ctx); err != nil {
		return nil, inStore(s.dir, err)
	}
	return newWriter(s, s, s, generation), nil
}

func (s *store) publish(catalog table) error {
	return s.flip(append(slices.Clip(s.head.Catalogs), catalog))
}

// abandon asks the database what the head is, rather than trust that a failed flip changed
// nothing. What it cannot remove, the next writer will.
func (s *store) abandon() {
	if s.engine.halted.Err() != nil {
		_ = s.remove(isStaged)
	} else if h, err := s.engine.readHead(); err == nil {
		s.head = h
		_ = s.dropUncommitted()
	}
}

func (s *store) Rollback(ctx context.Context) (savepoint.Generation, error) {
	generation, err := s.rollback(ctx)
	return generation, inStore(s.dir, err)
}

func (s *store) rollback(ctx context.Context) (none savepoint.Generation, err error) {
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
	if err := s.prepareChange(ctx); err != nil {
		return none, err
	}
	return parent.Generation, s.flip(older)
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
	before, err := s.dataSize()
	if err != nil {
		return pruned, err
	}
	if err := s.prepareChange(ctx); err != nil {
		return pruned, err
	}
	if pruned.Generations = len(s.head.Catalogs) - 1; pruned.Generations > 0 {
		if err := s.flip([]table{s.head.current()}); err != nil {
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
	after, err := s.dataSize()
	pruned.Bytes = max(before-after, 0)
	return pruned, err
}
