package arming

import (
	"fmt"
	"slices"

	"statemig/internal/finding"
	"statemig/internal/reconfigure"
	"statemig/internal/rowdata"
	"statemig/internal/snapshot"
)

// binary judges a ROW, ArrayData or MapData serializer.
func (w *walk) binary(old, next *snapshot.Node, at place) outcome {
	unchanged := outcome{node: old, final: next}
	blocked, from, to := at.here, old.Type, next.Type
	if old.Kind == snapshot.Row {
		from = w.naming.of(old)
	} else if !w.reach.deep && (blocked == armed || blocked == finding.EvolutionDisabled) {
		blocked = finding.NotArmed
	}
	w.armed = w.armed || blocked == armed && to.Contains(isRow)
	// This is all that Flink itself compares.
	sameTypes := old.Equal(next)

	if !from.Named() || !to.Named() {
		var usable bool
		if from, to, usable = w.namelessRows(from, to, sameTypes, blocked); !usable {
			return unchanged
		}
	}
	fields := &fieldWalk{walk: w, deep: w.reach.deep}
	result := fields.sqlType(from, to, fieldPlace{inKey: at.inKey, outermost: true})
	sameNames := slices.Equal(from.Names(), to.Names())
	if blocked != armed {
		w.unarmed(fields, from, to, sameTypes, blocked)
		if !sameTypes {
			unchanged.flink = reconfigure.Rejected
		}
		return unchanged
	}
	w.changes, w.moved = append(w.changes, fields.changes...), w.moved || fields.moved
	w.note(fields.findings...)
	// A new name alone needs a write only where the old one is recorded.
	namesRecorded := old.Kind == snapshot.Row && old.Type.Named() && !w.entry.Derived && !slices.Equal(old.Type.Names(), to.Names())
	relaid := w.entry.Derived && result.convert != nil
	if sameTypes && !fields.moved && !relaid && (sameNames || !namesRecorded) {
		return unchanged
	}
	if relaid && !fields.moved && sameTypes {
		w.changes = append(w.changes, Change{Change: "null-layout"})
	}
	w.rewrite.Inferred = append(w.rewrite.Inferred, fields.inferred...)
	if !next.Type.Named() {
		result.merged = result.merged.WithNames(nil)
	}
	return outcome{node: old.WithType(result.merged), rewrite: snapshot.RewriteBinary(result.convert), final: next, lossy: result.lossy}
}

func isRow(t *rowdata.Type) bool { return t.Kind == rowdata.Row }

// namelessRows handles a pair of rows of which one lacks names. They are usable only by position.
func (w *walk) namelessRows(from, to *rowdata.Type, sameTypes bool, blocked finding.Code) (_, _ *rowdata.Type, usable bool) {
	switch {
	case sameTypes:
		if !w.entry.Derived {
			w.note(finding.NamesMissing.At("", "the field types are unchanged, but without field names a swap of two fields could not be seen").AsWarning())
		}
		return nil, nil, false
	case w.entry.Positional && !to.Named() && len(from.Fields) <= len(to.Fields):
		positions := make([]string, len(to.Fields))
		for i := range positions {
			positions[i] = fmt.Sprintf("#%d", i+1)
		}
		return from.WithNames(positions), to.WithNames(positions), true
	case blocked != armed:
		w.note(blocked.At("", "the stored row has %s, and the new one %s", typeList(from), typeList(to)))
	}
	switch {
	case w.entry.Positional:
		w.note(finding.PreviousMismatch.At("", "previous is positional, but the stored row has %d fields and the new one only %d", len(from.Fields), len(to.Fields)))
	case !from.Named():
		w.note(finding.NamesMissing.At("", "the row changed, and the snapshot does not store its field names"))
	default:
		w.note(finding.NamesMissing.At("", "the row changed, and the new type has no field names").WithHint("name the fields in type:"))
	}
	return nil, nil, false
}

func typeList(row *rowdata.Type) string {
	if len(row.Fields) > 6 {
		return fmt.Sprintf("%d fields", len(row.Fields))
	}
	return row.WithNames(nil).String()
}

// unarmed judges a row that nothing will rewrite, given what an armed one would have needed.
func (w *walk) unarmed(fields *fieldWalk, from, to *rowdata.Type, sameTypes bool, blocked finding.Code) {
	if !sameTypes {
		w.changes = append(w.changes, fields.changes...)
		path, what := "", "the type changed"
		if len(fields.changes) > 0 {
			path, what = fields.changes[0].Path, describe(fields.changes)
		}
		w.note(blocked.At(path, "%s, and %s", what, whyNotArmed[blocked]))
		for _, f := range fields.findings {
			if f.Severity == finding.Error && f.Code != finding.NullLayoutUnknown {
				w.note(f)
			}
		}
		return
	}
	oldNames, newNames := from.Names(), to.Names()
	silent := finding.SilentReorder
	hint := "pass --deep to move the values with their names"
	if blocked == finding.EvolutionDisabled {
		hint = "pass --evolve to move the values with their names"
	}
	var renamed []finding.Finding
	for i, name := range newNames {
		switch at := slices.Index(oldNames, name); {
		case at == i:
		case at >= 0:
			w.changes = append(w.changes, fields.changes...)
			w.note(silent.At(name, "field %s would get the values of %s: the list of types is unchanged, so Flink would not notice", name, oldNames[i]).WithHint("%s", hint))
			return
		case !fields.renamed[name]:
			renamed = append(renamed, finding.FieldRenamed.At(name, "field %s gets the stored values of %s", name, oldNames[i]))
		}
	}
	// Rules that move or clear values cannot be carried out here, and Flink would restore regardless.
	if fields.ruled && fields.moved {
		w.changes = append(w.changes, fields.changes...)
		w.note(silent.At("", "the field rules move or discard values, and %s", whyNotArmed[blocked]).WithHint("%s", hint))
		return
	}
	for i, name := range newNames {
		if name != oldNames[i] {
			w.changes = append(w.changes, Change{Change: "renamed", Path: name, From: oldNames[i]})
		}
	}
	w.note(renamed...)
}

var whyNotArmed = map[finding.Code]string{
	finding.EvolutionDisabled: "schema evolution is off",
	finding.NotArmed:          "the row is not armed",
	finding.MapKeyChanged:     "the row is the map's key",
	finding.OperatorState:     "rows in operator state are not armed",
}

func describe(changes []Change) string {
	first := changes[0]
	text := fmt.Sprintf("field %s was %s", first.Path, first.Change)
	switch first.Change {
	case "reordered":
		text = fmt.Sprintf("the fields of %s were reordered", describeRow(first.Path))
	case "comment":
		text = fmt.Sprintf("the comment of field %s changed", first.Path)
	}
	if len(changes) > 1 {
		text += fmt.Sprintf(" (with %d more changes)", len(changes)-1)
	}
	return text
}
