package migrate

import (
	"cmp"
	"context"
	"slices"

	"golang.org/x/sync/errgroup"

	"statemig/internal/metadata"
	"statemig/internal/savepoint"
)

// Options say how the work is done.
type Options struct {
	// Workers is the number of goroutines; below 1 means one.
	Workers int
	// Progress may be nil.
	Progress Progress
}

// Progress hears how far the work has come, in stored bytes. Advance is called from several goroutines.
type Progress interface {
	Start(total int64)
	Advance(bytes int64)
}

// minUnitSize keeps small parts whole, since each unit opens its part anew.
const minUnitSize = 4 << 20

// unit is a run of key groups in one keyed part, or a whole operator part. Units are independent.
type unit struct {
	part   *savepoint.Part
	groups metadata.KeyGroups
	size   int64
}

func wholeParts(parts []*savepoint.Part) []unit {
	units := make([]unit, len(parts))
	for i, part := range parts {
		units[i] = unit{part, part.Groups, part.Size}
	}
	return units
}

// splitParts cuts the work into several units a worker, so that they finish close together.
func splitParts(parts []*savepoint.Part, workers int) []unit {
	if workers <= 1 {
		return wholeParts(parts)
	}
	target := max(minUnitSize, TotalSize(parts)/int64(16*workers))
	var units []unit
	for _, part := range parts {
		pieces := int(max(1, min(int64(part.Groups.Count), part.Size/target)))
		for i := range pieces {
			first, end := i*part.Groups.Count/pieces, (i+1)*part.Groups.Count/pieces
			units = append(units, unit{part, metadata.KeyGroups{First: part.Groups.First + first, Count: end - first}, part.Size / int64(pieces)})
		}
	}
	return units
}

// TotalSize is the stored bytes of the parts.
func TotalSize(parts []*savepoint.Part) (size int64) {
	for _, part := range parts {
		size += part.Size
	}
	return size
}

// each works through the units, the largest first, and stops at the first failure.
func (o Options) each(ctx context.Context, units []unit, work func(context.Context, unit, *meter) error) error {
	slices.SortStableFunc(units, func(a, b unit) int { return cmp.Compare(b.size, a.size) })
	if o.Progress != nil {
		var total int64
		for _, u := range units {
			total += u.size
		}
		o.Progress.Start(total)
	}
	group, groupCtx := errgroup.WithContext(ctx)
	group.SetLimit(max(1, o.Workers))
	for _, u := range units {
		if groupCtx.Err() != nil {
			break
		}
		group.Go(func() error {
			m := &meter{progress: o.Progress, unit: u, group: u.groups.First}
			err := work(groupCtx, u, m)
			m.advanceTo(u.size)
			return err
		})
	}
	return cmp.Or(group.Wait(), ctx.Err())
}

// meter reports a unit's progress, taking its key groups to be of one size.
type meter struct {
	progress Progress
	unit     unit
	group    int
	reported int64
}

func (m *meter) reach(group int) {
	if group != m.group {
		m.group = group
		m.advanceTo(m.unit.size * int64(group-m.unit.groups.First) / int64(m.unit.groups.Count))
	}
}

func (m *meter) advanceTo(done int64) {
	if m.progress != nil {
		m.progress.Advance(done - m.reported)
	}
	m.reported = done
}
