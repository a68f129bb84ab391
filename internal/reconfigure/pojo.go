package reconfigure

import (
	"statemig/internal/finding"
	"statemig/internal/snapshot"
)

func memberName(m snapshot.PojoMember) string { return m.Name }

func (r *resolver) pojo(old, new *snapshot.Node, path string) *snapshot.Node {
	members := r.pojoFields(old, new, path)
	members = append(members, r.registeredSubclasses(old, new, path)...)
	members = append(members, r.cachedSubclasses(old, new, path)...)
	return snapshot.NewPojo(new.ClassName, members)
}

func (r *resolver) pojoFields(old, new *snapshot.Node, path string) []snapshot.PojoMember {
	oldNames, oldFields := index(old.PojoMembers(snapshot.PojoField), memberName)
	fields := new.PojoMembers(snapshot.PojoField)
	for i, field := range fields {
		r.inherits[[2]string{new.ClassName, field.DeclaredIn}] = field.DeclaredIn != ""
		at := fieldPath(path, field.Name)
		stored, ok := oldFields[field.Name]
		if !ok || !r.stillFound(stored, field) {
			r.change(ByFlink, Change{"added", at, "", outline(field.Node)})
			continue
		}
		fields[i].Node = r.resolve(stored.Node, field.Node, at)
		delete(oldFields, field.Name)
	}
	for _, name := range oldNames {
		if stored, dropped := oldFields[name]; dropped {
			r.dropField(fieldPath(path, name), outline(stored.Node))
		}
	}
	return fields
}

// stillFound follows Flink, which looks for a field in the class that declared it and above. A move
// between two superclasses whose order nothing shows counts as one down.
func (r *resolver) stillFound(stored, field snapshot.PojoMember) bool {
	return stored.DeclaredIn == "" || stored.DeclaredIn == field.DeclaredIn || r.inherits[[2]string{stored.DeclaredIn, field.DeclaredIn}]
}

func (r *resolver) dropField(path, storedType string) {
	r.change(ByFlink, Change{"removed", path, storedType, ""})
	r.report(finding.FieldDropped.At(path, "Flink will discard the stored values of field %s", path))
}

func (r *resolver) registeredSubclasses(old, new *snapshot.Node, path string) (subclasses []snapshot.PojoMember) {
	oldClasses, oldMembers := index(old.PojoMembers(snapshot.RegisteredSubclass), memberName)
	newClasses, newMembers := index(new.PojoMembers(snapshot.RegisteredSubclass), memberName)
	merged, prefix := mergeOrder(oldClasses, newClasses)
	if !prefix {
		r.reordered(path, newClasses, merged)
	}
	for _, class := range merged {
		stored, wasThere := oldMembers[class]
		subclass, isThere := newMembers[class]
		switch {
		case !isThere:
			subclass = stored
			r.report(finding.ClassStillNeeded.At(path, "Flink keeps the stored registration of the subclass %s", class))
		case wasThere:
			subclass.Node = r.resolve(stored.Node, subclass.Node, path)
		}
		subclasses = append(subclasses, subclass)
	}
	return subclasses
}

// cachedSubclasses keeps the stored serializers, as Flink does without looking at them. Where the new
// job shows the same class, a field of another type is refused: Flink would fail on the first value.
func (r *resolver) cachedSubclasses(old, new *snapshot.Node, path string) []snapshot.PojoMember {
	cached := old.PojoMembers(snapshot.CachedSubclass)
	if len(cached) == 0 {
		return nil
	}
	oldClasses, _ := index(cached, memberName)
	newClasses, _ := index(new.PojoMembers(snapshot.CachedSubclass), memberName)
	// A job's own serializer has cached nothing. One that has them all is taken from a savepoint, and is
	// what reconfiguring would give.
	if len(missingFrom(newClasses, oldClasses)) > 0 {
		r.reordered(path, newClasses, oldClasses)
	}
	_, known := index(new.PojoMembers(snapshot.RegisteredSubclass, snapshot.CachedSubclass), memberName)
	for _, stored := range cached {
		current, shown := known[stored.Name]
		if !shown {
			r.report(finding.ClassStillNeeded.At(path, "Flink keeps the stored serializer of the subclass %s, which is not registered, and does not check it", stored.Name))
			continue
		}
		result := r.aside(stored.Node, current.Node, path)
		for _, f := range result.Findings {
			r.report(f)
		}
		if result.Verdict != AsIs {
			r.atLeast(Reconfigure)
		}
	}
	return cached
}
