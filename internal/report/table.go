package report

import (
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"statemig/internal/finding"
)

// changesInTable is how many changes a state's row lists.
const changesInTable = 4

var colours = map[string]string{"rejected": "31", "error": "31", "migrate": "32", "warning": "33", "unchecked": "2"}

func paint(text string) string {
	word, _, _ := strings.Cut(text, " ")
	if colour, ok := colours[word]; ok {
		return "\x1b[" + colour + "m" + text + "\x1b[0m"
	}
	return text
}

func writeTable(out io.Writer, r *Report, style Style) error {
	var text strings.Builder
	draw := r.drawVerdicts
	if r.Totals == nil {
		draw = r.drawInventory
	}
	if err := draw(&text, style); err != nil {
		return err
	}
	r.drawFindings(&text, style)
	if r.Totals != nil {
		text.WriteString("\n" + Paragraph(r.TotalsText(), "", "", style))
	}
	if r.Summary != "" {
		// A path stays in one piece, so that it can be copied.
		text.WriteString(Printable(r.Summary) + "\n")
	}
	_, err := io.WriteString(out, text.String())
	return err
}

func (r *Report) drawVerdicts(out *strings.Builder, style Style) error {
	var rows [][]string
	for _, s := range r.States {
		armed := "no"
		if s.Armed {
			armed = "yes"
		}
		rows = append(rows, []string{s.OperatorText(), s.NameText(), s.KindText(), armed, s.VerdictText(), s.Entries.String(), s.ChangesText(changesInTable)})
	}
	for _, op := range r.Operators {
		if len(op.Changes) > 0 && !slices.ContainsFunc(r.States, func(s State) bool { return s.OperatorID == op.ID }) {
			label := State{Operator: op.Operator, OperatorID: op.ID, OperatorName: op.Name}.OperatorText()
			rows = append(rows, []string{label, "-", "-", "no", "migrate", "-", op.Changes[0].String()})
		}
	}
	return WriteGrid(out, []Column{
		{Title: "OPERATOR", Least: 10}, {Title: "STATE", Least: 24}, {Title: "KIND"}, {Title: "ARMED"},
		{Title: "VERDICT", Paint: paint}, {Title: "ENTRIES", Right: true}, {Title: "CHANGES", Least: 18, Prose: true},
	}, rows, style)
}

func (r *Report) drawInventory(out *strings.Builder, style Style) error {
	out.WriteString(Printable(r.Savepoint.Location) + "\n" + Paragraph(r.Savepoint.String(), "", "", style) + "\n")
	var operators, states [][]string
	for _, op := range r.Operators {
		operators = append(operators, []string{op.Operator, op.Name, fmt.Sprintf("%d of %d", op.Parallelism, op.MaxParallelism), Bytes(op.Size), op.Key})
	}
	err := WriteGrid(out, []Column{
		{Title: "OPERATOR", Least: 32}, {Title: "NAME", Least: 14}, {Title: "PARALLELISM", Right: true}, {Title: "SIZE", Right: true}, {Title: "KEY", Least: 20},
	}, operators, style)
	if err != nil || len(r.States) == 0 {
		return err
	}
	columns := []Column{{Title: "OPERATOR", Least: 12}, {Title: "STATE", Least: 24}, {Title: "KIND"}, {Title: "TYPE", Least: 32}}
	scanned := r.States[0].Entries != nil
	if scanned {
		columns = slices.Insert(columns, 3, Column{Title: "ENTRIES", Right: true})
	}
	for _, s := range r.States {
		row := []string{s.OperatorText(), s.NameText(), s.KindText(), s.Type}
		if scanned {
			row = slices.Insert(row, 3, s.Entries.String())
		}
		states = append(states, row)
	}
	out.WriteString("\n")
	return WriteGrid(out, columns, states, style)
}

// Placed is a finding and the places where it holds.
type Placed struct {
	finding.Finding
	Places []string
}

// PlacedFindings lists each distinct finding once, errors first.
func (r *Report) PlacedFindings() []Placed {
	var placed []Placed
	index, ofOperator := map[finding.Finding]int{}, map[[2]string]bool{}
	add := func(f finding.Finding, place string) {
		i, seen := index[f]
		if !seen {
			i, index[f], placed = len(placed), len(placed), append(placed, Placed{Finding: f})
		}
		if place != "" {
			placed[i].Places = append(placed[i].Places, place)
		}
	}
	for _, f := range r.Findings {
		add(f, "")
	}
	for _, op := range r.Operators {
		for _, f := range op.Findings {
			ofOperator[[2]string{op.ID, f.Message}] = true
			add(f, op.Operator)
		}
	}
	for _, s := range r.States {
		for i := 0; s.Judgement != nil && i < len(s.Findings); i++ {
			if f := s.Findings[i]; !ofOperator[[2]string{s.OperatorID, f.Message}] {
				add(f, s.OperatorText()+"/"+s.Name)
			}
		}
	}
	slices.SortStableFunc(placed, func(a, b Placed) int { return strings.Compare(string(a.Severity), string(b.Severity)) })
	return placed
}

func (r *Report) drawFindings(out *strings.Builder, style Style) {
	const placesInTable = 12
	for _, f := range r.PlacedFindings() {
		heading := string(f.Code)
		if places := f.Places; len(places) > placesInTable {
			heading += " in " + strings.Join(places[:placesInTable], ", ") + " and " + strconv.Itoa(len(places)-placesInTable) + " more"
		} else if len(places) > 0 {
			heading += " in " + strings.Join(places, ", ")
		}
		lines := Paragraph(heading, string(f.Severity)+" ", "    ", style)
		if style.Colour {
			lines = paint(string(f.Severity)) + lines[len(f.Severity):]
		}
		out.WriteString("\n" + lines + Paragraph(f.Message, "  ", "  ", style))
		if f.Hint != "" {
			out.WriteString(Paragraph(f.Hint, "  way out: ", "    ", style))
		}
	}
}
