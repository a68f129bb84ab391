package reconfigure

import (
	"slices"
	"strings"

	"statemig/internal/finding"
	"statemig/internal/snapshot"
)

// Values refer to enum constants, Kryo registrations and POJO subclasses by position. So Flink keeps
// the stored order, and appends what is new.

// mergeOrder does that. prefix says that the new order already starts with the old one.
func mergeOrder(old, new []string) (merged []string, prefix bool) {
	merged = slices.Clone(old)
	known := setOf(old)
	for _, name := range new {
		if !known[name] {
			merged, known[name] = append(merged, name), true
		}
	}
	return merged, len(old) <= len(new) && slices.Equal(old, new[:len(old)])
}

func setOf(names []string) map[string]bool {
	set := make(map[string]bool, len(names))
	for _, name := range names {
		set[name] = true
	}
	return set
}

func missingFrom(new, old []string) []string {
	kept := setOf(new)
	return slices.DeleteFunc(slices.Clone(old), func(name string) bool { return kept[name] })
}

// index lists the names of the items, and finds each by its name.
func index[T any](items []T, name func(T) string) ([]string, map[string]T) {
	names, byName := make([]string, len(items)), make(map[string]T, len(items))
	for i, item := range items {
		names[i], byName[name(item)] = name(item), item
	}
	return names, byName
}

func (r *resolver) reordered(path string, own, merged []string) {
	r.change(Reconfigure, Change{"reconfigured", path, strings.Join(own, ", "), strings.Join(merged, ", ")})
}

func constantName(c snapshot.Constant) string { return c.Name }

func (r *resolver) enum(old, new *snapshot.Node, path string) *snapshot.Node {
	oldNames, _ := index(old.Constants(), constantName)
	newNames, _ := index(new.Constants(), constantName)
	removed := missingFrom(newNames, oldNames)
	for _, name := range removed {
		r.constantRemoved(old, name, path)
	}
	if len(removed) > 0 {
		return new
	}
	merged, _ := mergeOrder(oldNames, newNames)
	r.reordered(path, newNames, merged)
	return snapshot.NewEnum(new.ClassName, merged)
}

func (r *resolver) constantRemoved(enum *snapshot.Node, name, path string) {
	r.change(Rejected, Change{"removed", path, name, ""})
	r.report(finding.EnumConstantRemoved.At(path, "%s no longer has the constant %s", enum.ClassName, name))
}

// scalaEnum never reconfigures. Flink takes each stored ID as a position in the new list, so it refuses
// an enumeration whose IDs are not 0, 1, 2…; and it does not compare the new IDs, which values are read by.
func (r *resolver) scalaEnum(old, new *snapshot.Node, path string) {
	constants := new.Constants()
	_, byName := index(constants, constantName)
	for _, stored := range old.Constants() {
		if _, kept := byName[stored.Name]; !kept {
			r.constantRemoved(old, stored.Name, path)
		} else if stored.ID < 0 || stored.ID >= len(constants) || constants[stored.ID] != stored {
			r.report(finding.SerializerChanged.At(path, "the constant %s of %s is no longer number %d", stored.Name, old.ClassName, stored.ID).
				WithHint("keep the stored constants in their order, and add new ones at the end"))
		}
	}
}

func entryClass(e snapshot.KryoEntry) string { return e.Class }

func (r *resolver) kryo(old, new *snapshot.Node, path string) *snapshot.Node {
	var entries []snapshot.KryoEntry
	for _, role := range snapshot.KryoRoles {
		oldClasses, oldEntries := index(old.KryoEntries(role), entryClass)
		newClasses, newEntries := index(new.KryoEntries(role), entryClass)
		merged, prefix := mergeOrder(oldClasses, newClasses)
		if !prefix {
			r.reordered(path, newClasses, merged)
		}
		for _, class := range merged {
			stored, wasThere := oldEntries[class]
			entry, isThere := newEntries[class]
			switch {
			case !isThere:
				if entry = stored; class != new.ClassName && class != snapshot.AvroArrayClass {
					r.report(finding.ClassStillNeeded.At(path, "Kryo keeps the stored registration of %s", class))
				}
			case wasThere && stored.Serializer != entry.Serializer:
				from, to := kryoSerializerName(stored), kryoSerializerName(entry)
				r.change(Rejected, Change{"changed", path, from, to})
				r.report(finding.KryoSerializerChanged.At(path, "%s was written by %s and would be read by %s", class, from, to))
			}
			entries = append(entries, entry)
		}
	}
	return snapshot.NewKryo(new.ClassName, entries)
}

func kryoSerializerName(entry snapshot.KryoEntry) string {
	if entry.Serializer == "" {
		return "Kryo's default serializer"
	}
	return entry.Serializer
}
