package report

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// The wording that every human-readable format shares. None of it is escaped.

// Bytes prints a size in decimal units.
func Bytes(n int64) string {
	value, units := float64(n), []string{"kB", "MB", "GB", "TB"}
	if n < 1000 {
		return fmt.Sprintf("%d B", n)
	}
	for value /= 1000; value >= 999.95 && len(units) > 1; value /= 1000 {
		units = units[1:]
	}
	return fmt.Sprintf("%.1f %s", value, units[0])
}

func (c *Count) String() string {
	if c == nil || !c.Known {
		return "-"
	}
	digits := strconv.FormatInt(c.N, 10)
	for i := len(digits) - 3; i > 0; i -= 3 {
		digits = digits[:i] + "," + digits[i:]
	}
	return digits
}

// Plural prints a count and its noun.
func Plural(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

// shortID is enough of an operator's id to tell it in a table that lists it in full elsewhere.
const shortID = 8

// OperatorText is the uid, or else the operator's name or the start of its id.
func (s State) OperatorText() string {
	if s.Operator != s.OperatorID {
		return s.Operator
	}
	return cmp.Or(s.OperatorName, s.OperatorID[:min(shortID, len(s.OperatorID))]+"…")
}

// NameText leaves out the prefix that every timer state has, since the kind says as much.
func (s State) NameText() string {
	if s.Kind == "timer" {
		return strings.TrimPrefix(s.Name, "_timer_state/")
	}
	return s.Name
}

// KindText is the kind, with the TTL.
func (s State) KindText() string {
	if s.TTL {
		return s.Kind + "+ttl"
	}
	return s.Kind
}

// VerdictText says so when it is Flink that migrates.
func (j *Judgement) VerdictText() string {
	if j.By != nil && *j.By == "flink" {
		return "migrate (flink)"
	}
	return j.Verdict
}

func (c Change) String() string {
	named := func(text string) string { return strings.TrimSpace(c.Path + " " + text) }
	switch c.Change {
	case "added":
		if c.To != "" && len(c.To) <= 20 {
			return "+" + c.Path + "=" + c.To
		}
		return "+" + c.Path
	case "removed", "dropped":
		return "-" + c.Path
	case "renamed":
		return cmp.Or(c.From, "?") + " → " + cmp.Or(c.To, c.Path)
	case "widened", "retyped":
		if len(c.From)+len(c.To) > 50 {
			return named(c.Change)
		}
		return named(c.From + " → " + c.To)
	case "state-renamed":
		return "renamed to " + c.To
	case "operator-renamed":
		return "operator → " + c.To
	case "reconfigured":
		return named("order: " + c.To)
	}
	return named(strings.ReplaceAll(c.Change, "-", " "))
}

// ChangesText lists the changes in a line, up to a limit. JSON has them all.
func (j *Judgement) ChangesText(limit int) string {
	var texts []string
	for _, change := range j.Changes {
		if text := change.String(); !slices.Contains(texts, text) {
			texts = append(texts, text)
		}
	}
	if len(texts) > limit+1 {
		texts = append(texts[:limit], fmt.Sprintf("and %d more", len(texts)-limit))
	}
	return strings.Join(texts, ", ")
}

// TotalsText counts the armed, migrated and rejected states, and then the others that there are.
func (r *Report) TotalsText() string {
	t, verb := r.Totals, "migrated"
	if r.Outcome == Checked || r.Outcome == Refused {
		verb = "to migrate"
	}
	text := fmt.Sprintf("%s: %d armed, %d %s, %d rejected", Plural(t.States, "state"), t.Armed, t.Migrated, verb, t.Rejected)
	for i, n := range []int{t.ByFlink, t.Reconfigure, t.AsIs, t.Unchecked} {
		if n > 0 {
			text += fmt.Sprintf(", %d %s", n, []string{"migrated by Flink", "reconfigured", "as-is", "unchecked"}[i])
		}
	}
	if t.Warnings > 0 {
		text += "; " + Plural(t.Warnings, "warning")
	}
	return text
}

func (s Savepoint) String() string {
	kind := "Flink savepoint"
	switch {
	case s.Container == "pebble":
		kind = "Pebble-backed savepoint"
	case s.Checkpoint:
		kind = "Flink checkpoint"
	}
	if len(s.Formats) > 0 && s.Container != "pebble" {
		kind += " (" + strings.Join(s.Formats, ", ") + ")"
	}
	movable := "can be moved"
	if !s.Movable {
		movable = "cannot be moved: it records files by absolute path"
	}
	return fmt.Sprintf("%s, metadata version %d, generation %d, %s; %s", kind, s.MetadataVersion, s.Generation, Bytes(s.Size), movable)
}
