package notify_test

import (
	"bytes"
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"statemig/internal/container"
	"statemig/internal/dump"
	"statemig/internal/metadata"
	"statemig/internal/migrate"
	"statemig/internal/notify"
	"statemig/internal/sampletest"
	"statemig/internal/savepoint"
	"statemig/internal/textfile"
)

// The samples, by their path from testdata/savepoints. The comments of ScoresJob and VisitsJob list
// what theirs hold.
const (
	scores     = "../functions/savepoints/scores"
	heapTimers = "../functions/savepoints/scores-heap-timers"
	visits     = "../functions/savepoints/visits"
	orders     = "datastream/orders/2.2.0-rocksdb-canonical/before"
	nested     = "datastream/nested/2.2.0-rocksdb-canonical/before"
	objects    = "datastream/objects/2.2.0-rocksdb-canonical/before"

	now = 1_800_000_000_000
)

// function completes a function file. Its body starts on line 4.
func function(operator, body string) string {
	return "version: 1\noperator: " + operator + "\n" +
		"table: {traits: [BROADCAST_SEMANTIC_TABLE, NOTIFY_STATEFUL_SETS], type: 'ROW<id BIGINT, name STRING>'}" + body
}

func must[T any](value T, err error) func(testing.TB) T {
	return func(t testing.TB) T {
		t.Helper()
		check(t, err)
		return value
	}
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// copyOf is a savepoint that a test may change.
type copyOf struct {
	t   testing.TB
	dir string
}

func open(t testing.TB, dir string, access savepoint.Access) *container.Source {
	t.Helper()
	return must(container.Open(t.Context(), dir, container.Options{Access: access}))(t)
}

func create(t testing.TB, source *container.Source, dir string, kind savepoint.Container) savepoint.Writer {
	t.Helper()
	return must(source.Create(t.Context(), must(source.Destination(t.Context(), dir))(t), kind, savepoint.Generation{}, false))(t)
}

func newCopy(t testing.TB, sample string, kind savepoint.Container) *copyOf {
	t.Helper()
	c := &copyOf{t, filepath.Join(t.TempDir(), "savepoint")}
	source := open(t, sampletest.Path(sample), savepoint.ReadOnly)
	defer source.Close()
	writer, work := create(t, source, c.dir, kind), migrate.Copy(source, migrate.Options{})
	defer writer.Abort()
	must(work.Run(t.Context(), writer, work.Parts(writer.Imports)))(t)
	check(t, writer.Commit(t.Context(), nil))
	return c
}

func onBothContainers(t *testing.T, sample string, test func(t *testing.T, c *copyOf)) {
	t.Parallel()
	for _, kind := range []savepoint.Container{savepoint.Flink, savepoint.Pebble} {
		t.Run(string(kind), func(t *testing.T) { test(t, newCopy(t, sample, kind)) })
	}
}

type result struct {
	notify.Summary
	emitted []string
}

func lines(text string) []string {
	return strings.FieldsFunc(text, func(r rune) bool { return r == '\n' })
}

// run applies a function without writing, and hands the outcome to use. It requires that nothing is
// left in the working folder's place.
func run(t testing.TB, source savepoint.Reader, functionText, rowsText string, use func(*notify.Outcome)) (r result, err error) {
	t.Helper()
	workDir := t.TempDir()
	defer func() {
		if left := must(os.ReadDir(workDir))(t); len(left) > 0 {
			t.Errorf("%s was left behind", left[0].Name())
		}
	}()
	f, err := notify.ParseFunction("f.yaml", []byte(functionText))
	if err != nil {
		return r, err
	}
	rows, err := f.ReadRows("rows.jsonl", strings.NewReader(rowsText))
	if err != nil {
		return r, err
	}
	program, err := notify.Compile(f, source, notify.Options{Now: time.UnixMilli(now), WorkDir: workDir, CostLimit: 10_000})
	if err != nil {
		return r, err
	}
	outcome, err := program.Run(t.Context(), rows)
	if err != nil {
		return r, err
	}
	defer func() { check(t, outcome.Close()) }()
	var emitted bytes.Buffer
	check(t, outcome.CopyEmitted(&emitted))
	if use != nil {
		use(outcome)
	}
	return result{outcome.Summary, lines(emitted.String())}, nil
}

// try applies a function in place.
func (c *copyOf) try(functionText string, rows ...string) (result, error) {
	c.t.Helper()
	source := open(c.t, c.dir, savepoint.ReadWrite)
	defer source.Close()
	return run(c.t, source, functionText, strings.Join(rows, "\n"), func(outcome *notify.Outcome) {
		if outcome.Changed() {
			writer := must(source.Begin(c.t.Context(), source.Catalog().Generation.Next("test")))(c.t)
			defer writer.Abort()
			check(c.t, outcome.Write(c.t.Context(), writer))
			check(c.t, writer.Commit(c.t.Context(), nil))
		}
	})
}

func (c *copyOf) notify(functionText string, rows ...string) result {
	c.t.Helper()
	return must(c.try(functionText, rows...))(c.t)
}

// dump first scans the savepoint, which checks that every value decodes and every key is in its group.
func (c *copyOf) dump(request dump.Request) []string {
	c.t.Helper()
	source := open(c.t, c.dir, savepoint.ReadOnly)
	defer source.Close()
	must(migrate.Scan(c.t.Context(), source, migrate.Options{}))(c.t)
	var out bytes.Buffer
	check(c.t, dump.Write(c.t.Context(), source, request, &out))
	return lines(out.String())
}

// held gives one key's entries of a state, each from its timestamp or what follows its key.
func (c *copyOf) held(state, key string) (entries []string) {
	c.t.Helper()
	for _, line := range c.dump(dump.Request{State: state, Key: &key}) {
		_, rest, _ := strings.Cut(line, `"key_group":`)
		_, rest, _ = strings.Cut(rest, ",")
		for _, own := range []string{`"key":` + key, `"key":"` + key + `"`} {
			rest = strings.Replace(rest, own, "", 1)
		}
		entries = append(entries, strings.Trim(strings.ReplaceAll(strings.TrimSuffix(rest, "}"), ",,", ","), ","))
	}
	return entries
}

func same(t testing.TB, got []string, want ...string) {
	t.Helper()
	if g, w := strings.Join(got, "\n"), strings.Join(want, "\n"); g != w {
		t.Errorf("got:\n%s\nwant:\n%s", g, w)
	}
}

func (r result) counts(t testing.TB, notified, changed, cleared, emitted int64) {
	t.Helper()
	if got, want := [4]int64{r.Notified, r.Changed, r.Cleared, r.Emitted}, [4]int64{notified, changed, cleared, emitted}; got != want || len(r.emitted) != int(emitted) {
		t.Errorf("notified, changed, cleared, emitted = %v with %d rows printed, want %v", got, len(r.emitted), want)
	}
}

// wantFault requires an error of a user's file, which exits 2, at that line.
func wantFault(t testing.TB, err error, line int, message string) {
	t.Helper()
	fault, ok := errors.AsType[*textfile.Error](err)
	if !ok || fault.Line != line || !strings.Contains(fault.Message, message) {
		t.Errorf("got the error %v, want one on line %d with %q", err, line, message)
	}
}

// truncating is a savepoint whose values each lack their last byte.
type truncating struct{ savepoint.Reader }

func (r truncating) ReadKeyed(ctx context.Context, part *savepoint.Part, groups metadata.KeyGroups, wanted []bool, visit func(*savepoint.Entry) error) error {
	return r.Reader.ReadKeyed(ctx, part, groups, wanted, func(entry *savepoint.Entry) error {
		entry.Value = entry.Value[:max(0, len(entry.Value)-1)]
		return visit(entry)
	})
}
