package main

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"statemig/internal/sampletest"
)

func readPage(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return strings.ReplaceAll(string(text), "\r\n", "\n")
}

func TestTheReadmeShowsWhatItsCommandPrints(t *testing.T) {
	t.Chdir(sampletest.Path("../.."))
	example := regexp.MustCompile("(?s)```console\n\\$ JOB=(\\S+)\n\\$ bin/statemig (.*?) /tmp/migrated\n(.*?)```").FindStringSubmatch(readPage(t, "README.md"))
	if example == nil {
		t.Fatal("the README has no example")
	}
	out := filepath.Join(t.TempDir(), "migrated")
	printed := runInProcess(t, exitOK, append(strings.Fields(strings.ReplaceAll(example[2], "$JOB", example[1])), out)...)
	if printed = strings.ReplaceAll(printed, out, "/tmp/migrated"); printed != example[3] {
		t.Errorf("the command prints\n%s", printed)
	}
}

func TestLinksInTheDocsLeadSomewhere(t *testing.T) {
	t.Chdir(sampletest.Path("../.."))
	link, heading := regexp.MustCompile(`\]\(([^):#]*)(?:#([^)]*))?\)`), regexp.MustCompile(`(?m)^#+ (.*)$`)
	pages, _ := filepath.Glob("docs/*.md")
	for _, page := range append(pages, "README.md") {
		for _, found := range link.FindAllStringSubmatch(readPage(t, page), -1) {
			target := page
			if found[1] != "" {
				target = filepath.Join(filepath.Dir(page), found[1])
			}
			isAnchor := func(title []string) bool { return strings.ReplaceAll(strings.ToLower(title[1]), " ", "-") == found[2] }
			if _, err := os.Stat(target); err != nil || found[2] != "" && !slices.ContainsFunc(heading.FindAllStringSubmatch(readPage(t, target), -1), isAnchor) {
				t.Errorf("%s has the broken link %s", page, found[0])
			}
		}
	}
}
