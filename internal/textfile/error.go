// Package textfile reads the files that people write, however their editor saved them.
package textfile

import (
	"errors"
	"fmt"
	"strings"

	"go.yaml.in/yaml/v3"
)

// Error is a fault in a user's file. Line and Column count from 1, and are 0 where unknown.
type Error struct {
	File         string
	Line, Column int
	Message      string
	Err          error // the cause, if there is one to test for
}

func (e *Error) Error() string {
	place := e.File
	if e.Line > 0 {
		if place == "" {
			place = "line "
		} else {
			place += ":"
		}
		place += fmt.Sprint(e.Line)
		if e.Column > 0 {
			place += fmt.Sprintf(":%d", e.Column)
		}
	}
	if place == "" {
		return e.Message
	}
	return place + ": " + e.Message
}

func (e *Error) Unwrap() error { return e.Err }

// Errorf returns an Error at a node of a parsed file.
func Errorf(file string, at *yaml.Node, format string, args ...any) error {
	return &Error{File: file, Line: at.Line, Column: at.Column, Message: fmt.Sprintf(format, args...)}
}

// InFile gives the file's name to an Error that has none. Other errors pass through.
func InFile(file string, err error) error {
	if e, ok := errors.AsType[*Error](err); ok && e.File == "" {
		named := *e
		named.File = file
		return &named
	}
	return err
}

// PlainWord is the one spelling of a key or keyword that may be in any letter case, with _ for -.
func PlainWord(word string) string {
	return strings.ReplaceAll(strings.ToLower(strings.TrimSpace(word)), "_", "-")
}

// Nearest returns the candidate that word is most likely a slip for, or "" if none is close.
func Nearest(word string, candidates []string) string {
	const longest = 256 // keeps the quadratic distance cheap
	typed := []rune(strings.ToLower(word))
	best, bestDistance := "", max(2, len(typed)/3)+1
	if len(typed) <= 3 {
		bestDistance = 2
	}
	for _, candidate := range candidates {
		if meant := []rune(strings.ToLower(candidate)); len(typed) <= longest && len(meant) <= longest {
			if d := editDistance(typed, meant); d < bestDistance {
				best, bestDistance = candidate, d
			}
		}
	}
	return best
}

// editDistance counts insertions, deletions, changes and swaps of neighbours.
func editDistance(a, b []rune) int {
	older, above, row := make([]int, len(b)+1), make([]int, len(b)+1), make([]int, len(b)+1)
	for j := range above {
		above[j] = j
	}
	for i := range a {
		row[0] = i + 1
		for j := range b {
			change := above[j]
			if a[i] != b[j] {
				change++
			}
			row[j+1] = min(change, above[j+1]+1, row[j]+1)
			if i > 0 && j > 0 && a[i] == b[j-1] && a[i-1] == b[j] {
				row[j+1] = min(row[j+1], older[j-1]+1)
			}
		}
		older, above, row = above, row, older
	}
	return above[len(b)]
}
