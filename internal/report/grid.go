package report

import (
	"bytes"
	"io"
	"slices"
	"strings"

	"github.com/olekukonko/tablewriter"
	"github.com/olekukonko/tablewriter/pkg/twwidth"
	"github.com/olekukonko/tablewriter/renderer"
	"github.com/olekukonko/tablewriter/tw"
)

const (
	defaultWidth = 100
	columnGap    = 2
	rule         = "─"
)

func (s Style) width() int {
	if s.Width <= 0 {
		return defaultWidth
	}
	return max(s.Width, 80)
}

// Column describes one column of a grid.
type Column struct {
	Title string
	Right bool
	// Least is the width down to which the column's cells may be wrapped. At 0 they never are.
	Least int
	// Prose wraps below Least, as far as its longest word, before any name is broken.
	Prose bool
	// Paint colours a cell's line.
	Paint func(string) string
}

// WriteGrid draws rows of users' text as a table that fits the style's width.
func WriteGrid(out io.Writer, columns []Column, rows [][]string, style Style) error {
	for _, row := range rows {
		for i := range row {
			row[i] = Printable(row[i])
		}
	}
	widths := fit(columns, rows, style.width())
	titles, alignments := make([]string, len(columns)), make([]tw.Align, len(columns))
	for i, column := range columns {
		if titles[i], alignments[i] = column.Title, tw.AlignLeft; column.Right {
			alignments[i] = tw.AlignRight
		}
	}
	cells := tw.CellConfig{
		Formatting: tw.CellFormatting{AutoWrap: tw.WrapNone, AutoFormat: tw.Off},
		Alignment:  tw.CellAlignment{PerColumn: alignments},
		Padding:    tw.CellPadding{Global: tw.Padding{Right: strings.Repeat(" ", columnGap), Overwrite: true}},
	}
	var drawn bytes.Buffer
	table := tablewriter.NewTable(&drawn,
		tablewriter.WithRenderer(renderer.NewBlueprint(tw.Rendition{
			Borders:  tw.BorderNone,
			Settings: tw.Settings{Separators: tw.Separators{BetweenColumns: tw.Off, BetweenRows: tw.Off}, Lines: tw.Lines{ShowHeaderLine: tw.On}},
		})),
		tablewriter.WithHeaderConfig(cells), tablewriter.WithRowConfig(cells))
	table.Header(titles)
	for _, row := range rows {
		for i, cell := range row {
			lines := wrap(cell, widths[i])
			for j := 0; j < len(lines) && style.Colour && columns[i].Paint != nil; j++ {
				lines[j] = columns[i].Paint(lines[j])
			}
			row[i] = strings.Join(lines, "\n")
		}
		if err := table.Append(row); err != nil {
			return err
		}
	}
	if err := table.Render(); err != nil {
		return err
	}
	var trimmed strings.Builder
	for line := range strings.Lines(drawn.String()) {
		// The last column needs no gap, in the rule under the titles either.
		if line = strings.TrimRight(line, " \n"); strings.Trim(line, rule) == "" {
			line = strings.TrimSuffix(line, strings.Repeat(rule, columnGap))
		}
		trimmed.WriteString(line + "\n")
	}
	_, err := io.WriteString(out, trimmed.String())
	return err
}

// fit narrows the column that has the most to give until the table fits.
func fit(columns []Column, rows [][]string, total int) []int {
	widths, slack := make([]int, len(columns)), make([]int, len(columns))
	for i, column := range columns {
		widths[i] = twwidth.Width(column.Title)
		longestWord := widths[i]
		for _, row := range rows {
			widths[i] = max(widths[i], twwidth.Width(row[i]))
			for word := range strings.FieldsSeq(row[i]) {
				longestWord = max(longestWord, twwidth.Width(word))
			}
		}
		if widths[i] = min(widths[i], total); column.Prose {
			slack[i] = max(0, widths[i]-min(column.Least, longestWord))
		} else if column.Least > 0 {
			slack[i] = max(0, widths[i]-column.Least)
		}
	}
	total += columnGap
	for _, width := range widths {
		total -= width + columnGap
	}
	for ; total < 0 && slices.Max(slack) > 0; total++ {
		// The last column is prose, and gives way first.
		i := len(slack) - 1
		if slack[i] == 0 {
			i = slices.Index(slack, slices.Max(slack))
		}
		widths[i], slack[i] = widths[i]-1, slack[i]-1
	}
	return widths
}

// wrap breaks text after spaces, and within a word only if it is longer than a line.
func wrap(text string, width int) []string {
	var lines []string
	line, used := "", 0
	words := strings.SplitAfter(text, " ")
	for i, word := range words {
		// A nameless field stays with its type.
		if strings.HasSuffix(word, "_ ") && i+1 < len(words) {
			words[i+1] = word + words[i+1]
			continue
		}
		if used > 0 && used+twwidth.Width(strings.TrimRight(word, " ")) > width {
			lines, line, used = append(lines, strings.TrimRight(line, " ")), "", 0
		}
		for _, r := range word {
			size := twwidth.Width(string(r))
			if used+size > width && r != ' ' && used > 0 {
				lines, line, used = append(lines, line), "", 0
			}
			line, used = line+string(r), used+size
		}
	}
	return append(lines, strings.TrimRight(line, " "))
}

// Paragraph wraps users' text. first starts its first line, and rest each of the others.
func Paragraph(text, first, rest string, style Style) string {
	lines := wrap(Printable(text), style.width()-max(len(first), len(rest)))
	return first + strings.Join(lines, "\n"+rest) + "\n"
}
