package arming

import (
	"slices"

	"statemig/internal/finding"
	"statemig/internal/rowdata"
	"statemig/internal/schema"
)

func lastName(path string) string {
	names := schema.SplitPath(path)
	return names[len(names)-1]
}

// renameSource returns the old field that a rule names for a new one. A rule whose old field is not
// there has been carried out before, or is meant for another state.
func (f *fieldWalk) renameSource(oldIndex map[string]int, at fieldPlace, name string) (source int, ruled bool) {
	if f.walk.ignoreRules {
		return 0, false
	}
	path := schema.JoinPath(at.newPath, name)
	if oldPath, ok := f.walk.entry.Rename[path]; ok {
		if oldPath == "" {
			return rowdata.Added, true
		}
		source, ruled = oldIndex[lastName(oldPath)]
		return source, ruled
	}
	if f.walk.entry.Derived {
		return 0, false
	}
	for oldPath, newPath := range f.walk.options.RenameFields {
		candidate, stored := oldIndex[lastName(oldPath)]
		inThisRow := schema.CleanPath(oldPath) == schema.JoinPath(at.oldPath, lastName(oldPath))
		isTarget := schema.CleanPath(newPath) == path || schema.CleanPath(newPath) == schema.JoinPath("", name)
		if stored && inThisRow && isTarget && (!ruled || candidate < source) {
			source, ruled = candidate, true
		}
	}
	return source, ruled
}

// match returns, for each field of the new row, the index of its old field or rowdata.Added.
func (f *fieldWalk) match(from, to *rowdata.Type, at fieldPlace) []int {
	oldIndex := make(map[string]int, len(from.Fields))
	for i, field := range from.Fields {
		oldIndex[field.Name] = i
	}
	origins, byRule, taken := make([]int, len(to.Fields)), map[int]bool{}, map[int]bool{}
	for i, field := range to.Fields {
		source, ruled := f.renameSource(oldIndex, at, field.Name)
		if !ruled {
			continue
		}
		origins[i], byRule[i], taken[source] = source, true, true
		if source != rowdata.Added && from.Fields[source].Name == field.Name {
			continue
		}
		path := schema.JoinPath(at.newPath, field.Name)
		if _, exists := oldIndex[field.Name]; exists {
			f.walk.crossed = path
		}
		if f.ruled = true; source != rowdata.Added {
			f.markRenamed(path, schema.JoinPath(at.oldPath, from.Fields[source].Name))
		}
	}
	for i, field := range to.Fields {
		if source, exists := oldIndex[field.Name]; !byRule[i] {
			if origins[i] = rowdata.Added; exists && !taken[source] {
				origins[i] = source
			}
		}
	}
	trusted := f.walk.naming.source == supplied || f.walk.entry.Derived
	if !trusted && hasGeneratedNames(from) && (!from.SameFieldTypes(to) || !slices.Equal(from.Names(), to.Names())) {
		f.note(finding.GeneratedNames.At(at.newPath, "%s changed, and its stored field names (%s, …) were generated from positions", describeRow(at.newPath), from.Fields[0].Name))
	}
	return origins
}

func (f *fieldWalk) markRenamed(path, oldPath string) {
	if f.renamed == nil {
		f.renamed = map[string]bool{}
	}
	f.renamed[path] = true
	f.changes = append(f.changes, Change{Change: "renamed", Path: path, From: oldPath})
}

func (f *fieldWalk) mayDrop(at fieldPlace, name string) bool {
	if f.walk.ignoreRules {
		return false
	}
	drops := f.walk.entry.Drop
	if !f.walk.entry.Derived {
		drops = slices.Concat(drops, f.walk.options.DropFields)
	}
	return slices.ContainsFunc(drops, func(path string) bool {
		path = schema.CleanPath(path)
		return path == schema.JoinPath(at.oldPath, name) || path == schema.JoinPath(at.newPath, name)
	})
}

// account reports the old fields that nothing takes, and a change of order. It returns whether one is lost.
func (f *fieldWalk) account(from *rowdata.Type, origins []int, at fieldPlace) (lost bool) {
	kept := make([]bool, len(from.Fields))
	for i, origin := range origins {
		if f.moved = f.moved || origin != i; origin != rowdata.Added {
			kept[origin] = true
		}
	}
	for i, field := range from.Fields {
		if kept[i] {
			continue
		}
		lost, f.moved = true, true
		path := schema.JoinPath(at.oldPath, field.Name)
		if f.mayDrop(at, field.Name) {
			f.ruled, f.changes = true, append(f.changes, Change{Change: "dropped", Path: path})
			continue
		}
		f.changes = append(f.changes, Change{Change: "removed", Path: path})
		f.note(finding.FieldRemoved.At(path, "field %s is not in the new type", path))
	}
	if !slices.IsSorted(slices.DeleteFunc(slices.Clone(origins), func(origin int) bool { return origin == rowdata.Added })) {
		f.changes = append(f.changes, Change{Change: "reordered", Path: at.newPath})
	}
	return lost
}
