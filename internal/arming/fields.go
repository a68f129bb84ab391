package arming

import (
	"slices"

	"statemig/internal/finding"
	"statemig/internal/rowdata"
	"statemig/internal/schema"
)

// fieldWalk compares two SQL types as if they were armed, and compiles the conversion between them.
type fieldWalk struct {
	walk *walk
	deep bool

	findings []finding.Finding
	changes  []Change
	inferred []InferredLayout
	// moved says that some value changes its place or is replaced. ruled says that a rule had a part in it.
	moved, ruled bool
	// renamed has the new paths that a rule fills.
	renamed map[string]bool
}

type fieldPlace struct {
	oldPath, newPath             string
	outermost, inKey, collection bool
}

type conversion struct {
	// merged is the new type, built from stored parts where they are unchanged.
	merged  *rowdata.Type
	convert *rowdata.Conversion
	lossy   bool
}

func (f *fieldWalk) note(found finding.Finding) { f.findings = append(f.findings, found) }

func (f *fieldWalk) widens() bool {
	if widen := f.walk.entry.Widen; widen != nil {
		return *widen
	}
	return f.walk.options.Widen
}

func (f *fieldWalk) sqlType(from, to *rowdata.Type, at fieldPlace) conversion {
	nested := from.Kind == to.Kind && (from.Kind == rowdata.Row || from.Element != nil && from.Kind != rowdata.Distinct)
	if from.Equal(to) && (!from.Contains(isRow) || at.collection && !f.deep) {
		return conversion{merged: from}
	}
	if !nested {
		return f.leaf(from, to, at)
	}
	if from.NotNull != to.NotNull {
		f.retype(from, to, at, from.NotNull)
	}
	if from.Kind != rowdata.Row {
		return f.collection(from, to, at)
	}
	if at.collection && !f.deep && !from.WithNotNull(to.NotNull).Equal(to) {
		f.changes = append(f.changes, Change{Change: "retyped", Path: at.newPath, From: from.String(), To: to.String()})
		f.note(finding.TypeChanged.At(at.newPath, "the row inside %s changed, and rows inside an ARRAY, MAP or MULTISET are not armed", at.newPath).WithHint("pass --deep"))
		return conversion{merged: to}
	}
	return f.row(from, to, at)
}

func (f *fieldWalk) leaf(from, to *rowdata.Type, at fieldPlace) conversion {
	convert, lossless := rowdata.Widen(from, to)
	f.retype(from, to, at, lossless && (from.NotNull || !to.NotNull))
	if from.NeedsStored() && lossless {
		return conversion{merged: from.WithNotNull(to.NotNull)}
	}
	return conversion{merged: to, convert: convert}
}

func (f *fieldWalk) retype(from, to *rowdata.Type, at fieldPlace, lossless bool) {
	change := Change{Change: "widened", Path: at.newPath, From: from.String(), To: to.String()}
	if !lossless || !f.widens() {
		change.Change = "retyped"
		rejection := finding.TypeChanged.At(at.newPath, "field %s changed from %s to %s", at.newPath, from, to)
		if lossless {
			rejection = rejection.WithHint("this loses nothing: pass --widen, or set widen: true")
		}
		f.note(rejection)
	}
	f.changes = append(f.changes, change)
}

func (f *fieldWalk) collection(from, to *rowdata.Type, at fieldPlace) conversion {
	merged := *to
	at.outermost, at.collection = false, true
	if from.Kind == rowdata.Array {
		element := f.sqlType(from.Element, to.Element, at)
		merged.Element = element.merged
		return conversion{&merged, rowdata.ConvertArray(from.Element, to.Element, element.convert), element.lossy}
	}
	fromKey, fromValue := from.Entry()
	toKey, toValue := to.Entry()
	keyPlace := at
	keyPlace.inKey = true
	key, value := f.sqlType(fromKey, toKey, keyPlace), f.sqlType(fromValue, toValue, at)
	if merged.Element = key.merged; from.Kind == rowdata.Map {
		merged.Key, merged.Element = key.merged, value.merged
	}
	if key.lossy {
		f.note(finding.MapKeyCollision.At(at.newPath, "two stored keys of %s may become equal", at.newPath).WithHint("`statemig migrate --dry-run` settles it").AsWarning())
	}
	return conversion{&merged, rowdata.ConvertMap(from, to, key.convert, value.convert, key.lossy), key.lossy || value.lossy}
}

func (f *fieldWalk) row(from, to *rowdata.Type, at fieldPlace) conversion {
	origins := f.match(from, to, at)
	result := conversion{merged: to.WithNames(to.Names())}
	sources := make([]rowdata.FieldSource, len(to.Fields))
	gainsWideNull, gainsField := false, false
	for i, field := range to.Fields {
		sources[i].From = origins[i]
		path := schema.JoinPath(at.newPath, field.Name)
		if origins[i] == rowdata.Added {
			sources[i].Default, gainsField = f.fill(field, path), true
			gainsWideNull = gainsWideNull || sources[i].Default == nil && field.Type.HasTwoNulls()
			continue
		}
		old := from.Fields[origins[i]]
		child := f.sqlType(old.Type, field.Type, fieldPlace{oldPath: schema.JoinPath(at.oldPath, old.Name), newPath: path, inKey: at.inKey, collection: at.collection})
		sources[i].Convert, result.merged.Fields[i].Type, result.lossy = child.convert, child.merged, result.lossy || child.lossy
		gainsWideNull = gainsWideNull || field.Type.HasTwoNulls() && !old.Type.HasTwoNulls() && !old.Type.NotNull
		if !at.outermost && (old.HasComment != field.HasComment || old.Comment != field.Comment) {
			f.changes = append(f.changes, Change{Change: "comment", Path: path, From: old.Comment, To: field.Comment})
		}
	}
	lost := f.account(from, origins, at)
	if gainsField && at.inKey && !f.walk.entry.Derived {
		f.note(finding.RetractionMismatch.At(at.newPath, "%s is a map key and gains fields, so a stored entry is found only by a key with the same filled-in values", describeRow(at.newPath)))
	}
	layout, fixed := f.nullLayout(from, to, at, gainsWideNull)
	result.lossy = result.lossy || lost || fixed && slices.ContainsFunc(from.Fields, mayBeWideNull) && at.inKey
	if finding.AnyError(f.findings) {
		return result
	}
	var err error
	if result.convert, err = rowdata.ConvertRow(from, to, sources, layout); err != nil {
		f.note(finding.TypeChanged.At(at.newPath, "%v", err))
	}
	return result
}

// fill returns the value of an added field.
func (f *fieldWalk) fill(field rowdata.Field, path string) any {
	change := Change{Change: "added", Path: path}
	defer func() { f.changes = append(f.changes, change) }()
	if !f.walk.entry.Derived && field.Type.Contains(cannotBeWritten) {
		f.note(finding.UnsupportedState.At(path, "field %s is added as %s, whose serializer statemig cannot write from its text", path, field.Type).
			WithHint("use another type, or take the schema from a savepoint of the new job"))
	}
	literal, given := f.walk.entry.Defaults[path]
	if !given {
		literal, given = f.walk.options.Defaults[path]
	}
	if !given {
		if field.Type.NotNull {
			f.note(finding.FieldNotNull.At(path, "field %s is added as NOT NULL, and stored rows have no value for it", path))
		}
		return nil
	}
	change.To = literal
	value, err := rowdata.ParseLiteral(literal, field.Type)
	if err != nil {
		f.note(finding.FieldNotNull.At(path, "the default of field %s cannot be used: %v", path, err).WithHint("give a SQL literal of type %s", field.Type))
	}
	return value
}

func cannotBeWritten(t *rowdata.Type) bool {
	return t.NeedsStored() && t.Stored == nil || t.Kind == rowdata.Null || t.Kind == rowdata.TimestampTZ
}

func mayBeWideNull(field rowdata.Field) bool { return field.Type.HasTwoNulls() && !field.Type.NotNull }

// nullLayout takes a row's layout from the schema or, for a key that needs one, from the stored keys.
func (f *fieldWalk) nullLayout(from, to *rowdata.Type, at fieldPlace, gainsWideNull bool) (layout *rowdata.NullLayout, fixed bool) {
	given := f.walk.entry.ValueNullLayout
	if at.inKey {
		given = f.walk.entry.NullLayout
	}
	if style := given.Style(at.newPath); style != rowdata.UnknownStyle {
		return rowdata.FixedLayout(style), slices.ContainsFunc(to.Fields, mayBeWideNull)
	}
	if !at.inKey || !gainsWideNull {
		return nil, false
	}
	if !slices.ContainsFunc(from.Fields, mayBeWideNull) {
		f.note(finding.NullLayoutUnknown.At(at.newPath, "%s is in a map key and gains a wide decimal or timestamp, and no stored field can show how its NULL is laid out", describeRow(at.newPath)))
		return nil, false
	}
	layout = rowdata.InferredLayout()
	f.inferred = append(f.inferred, InferredLayout{Path: at.newPath, Layout: layout})
	f.note(finding.NullLayoutUnknown.At(at.newPath, "%s is in a map key and gains a wide decimal or timestamp; the layout of its NULL must come from the stored keys", describeRow(at.newPath)).
		WithHint("`statemig migrate --dry-run` settles it, or set null-layout:").AsWarning())
	return layout, false
}
