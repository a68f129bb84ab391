package report

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
)

func init() { formats["github"] = writeGitHub }

var (
	githubMessage  = strings.NewReplacer("%", "%25", "\n", "%0A")
	githubProperty = strings.NewReplacer("%", "%25", ":", "%3A", ",", "%2C")
)

// writeGitHub prints only workflow commands, one to a line: on any other line
// the runner would look for commands in the users' text.
func writeGitHub(out io.Writer, r *Report, _ Style) error {
	var text strings.Builder
	file := workspacePath(r.SchemaFile)
	annotate := func(level string, line int, title, message string) {
		place := ""
		if file != "" && line > 0 {
			place = fmt.Sprintf("file=%s,line=%d,", githubProperty.Replace(Printable(file)), line)
		}
		fmt.Fprintf(&text, "::%s %stitle=%s::%s\n", level, place, githubProperty.Replace(Printable("statemig "+title)), githubMessage.Replace(message))
	}
	// First, because GitHub shows only ten annotations of each level for a step.
	annotate("notice", 0, string(r.Outcome), strings.TrimSpace(r.overview()+"\n"+Printable(r.Summary)))
	for _, s := range r.subjects() {
		place := Printable(s.place) + ": "
		for _, f := range s.findings {
			level := "warning"
			if r.Fails(f) {
				level = "error"
			}
			annotate(level, s.line, string(f.Code), place+findingText(f))
		}
		if r.failsByVerdict(s) {
			annotate("error", s.line, s.verdict, place+r.verdictText(s))
		} else if !s.failed && s.changes != "" {
			annotate("notice", s.line, s.verdict, place+r.verdictText(s))
		}
	}
	_, err := io.WriteString(out, text.String())
	return err
}

// workspacePath makes a path start at the repository's root, wherever the step runs.
func workspacePath(path string) string {
	if path == "" {
		return ""
	}
	if absolute, err := filepath.Abs(path); err == nil {
		if relative, err := filepath.Rel(os.Getenv("GITHUB_WORKSPACE"), absolute); err == nil && filepath.IsLocal(relative) {
			path = relative
		}
	}
	return filepath.ToSlash(filepath.Clean(path))
}
