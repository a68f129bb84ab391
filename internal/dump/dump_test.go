package dump_test

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"statemig/internal/container"
	"statemig/internal/dump"
	"statemig/internal/javaio"
	"statemig/internal/metadata"
	"statemig/internal/sampletest"
	"statemig/internal/savepoint"
	"statemig/internal/schema"
)

const (
	orders = "datastream/orders/2.2.0-rocksdb-canonical/before"
	scores = "../functions/savepoints/scores"
)

func open(t *testing.T, sample string) savepoint.Reader {
	return sampletest.Open(t, sampletest.Path(sample))
}

// lines requires that each is one JSON object.
func lines(t *testing.T, source savepoint.Reader, request dump.Request) ([]string, error) {
	t.Helper()
	var out bytes.Buffer
	err := dump.Write(t.Context(), source, request, &out)
	var printed []string
	for line := range strings.Lines(out.String()) {
		if printed = append(printed, strings.TrimSuffix(line, "\n")); !json.Valid([]byte(line)) || line[0] != '{' {
			t.Fatalf("not a JSON object: %s", line)
		}
	}
	return printed, err
}

func mustLines(t *testing.T, source savepoint.Reader, request dump.Request) []string {
	t.Helper()
	printed, err := lines(t, source, request)
	if err != nil || len(printed) == 0 {
		t.Fatalf("%d lines, %v", len(printed), err)
	}
	return printed
}

func members(line string) (m map[string]json.RawMessage) {
	_ = json.Unmarshal([]byte(line), &m)
	return m
}

func TestEveryFormOfOrdersPrintsTheSameEntries(t *testing.T) {
	want := slices.Sorted(slices.Values(mustLines(t, open(t, orders), dump.Request{Operator: "orders"})))
	counts := map[string]int{}
	for _, line := range want {
		counts[strings.Trim(string(members(line)["state"]), `"`)]++
	}
	if wanted := map[string]int{
		"last-order": 90, "ttl-order": 90, "largest-line": 90, "totals": 90, "order-count": 90, "active-rule": 90,
		"order-lines": 200, "ttl-lines": 200, "orders-by-ref": 150, "ttl-lines-by-id": 150, "optional-lines": 150,
		"_timer_state/event_user-timers": 99, "pending-rules": 7, "offsets": 7, "rules": 10,
	}; !maps.Equal(counts, wanted) {
		t.Errorf("the counts are %v", counts)
	}
	for _, form := range []string{"2.2.0-hashmap-native", "2.2.0-rocksdb-native", "2.2.0-rocksdb-checkpoint", "1.20.1-rocksdb-canonical-snappy", "1.18.1-rocksdb-canonical"} {
		got := mustLines(t, open(t, "datastream/orders/"+form+"/before"), dump.Request{Operator: "orders"})
		if slices.Sort(got); !slices.Equal(got, want) {
			t.Errorf("%s prints other lines", form)
		}
	}
}

func TestTheMembersOfALine(t *testing.T) {
	printed := mustLines(t, open(t, scores), dump.Request{})
	for _, want := range []string{
		`{"operator":"scores","state":"history","kind":"list","subtask":1,"key_group":86,"key":1,"index":1,"value":2}`,
		`{"operator":"scores","state":"badges","kind":"map","subtask":0,"key_group":7,"key":4,"map_key":"gold","value":4}`,
		`{"operator":"scores","state":"profile","kind":"value","subtask":1,"key_group":86,"key":1,"value":{"level":1,"name":"player 1"}}`,
		`{"operator":"scores","state":"flags","kind":"value","subtask":0,"key_group":1,"key":13,"value_base64":"TAEBACAAAAAAAAA="}`,
		`{"operator":"scores","state":"blocklist","kind":"broadcast","subtask":1,"map_key":99,"value":true}`,
		`{"operator":"windows","state":"_timer_state/event_window-timers","kind":"timer","subtask":1,"key_group":86,"timestamp":9999,"key":1,"namespace":{"start":0,"end":10000}}`,
	} {
		if !slices.Contains(printed, want) {
			t.Errorf("missing: %s", want)
		}
	}
}

func TestHeapTimersOfACheckpointPrintAsASavepointsDo(t *testing.T) {
	key := "1"
	for _, request := range []dump.Request{{State: "_timer_state/event_user-timers"}, {State: "_timer_state/event_window-timers", Key: &key}} {
		got, want := mustLines(t, open(t, scores+"-heap-timers"), request), mustLines(t, open(t, scores), request)
		if slices.Sort(got); !slices.Equal(got, slices.Sorted(slices.Values(want))) {
			t.Errorf("got %v, want %v", got, want)
		}
	}
}

// watched counts the key groups that are read, and lets a test change each entry.
type watched struct {
	savepoint.Reader
	groups int
	change func(*savepoint.Entry)
}

func (w *watched) ReadKeyed(ctx context.Context, part *savepoint.Part, groups metadata.KeyGroups, wanted []bool, visit func(*savepoint.Entry) error) error {
	w.groups += groups.Count
	return w.Reader.ReadKeyed(ctx, part, groups, wanted, func(entry *savepoint.Entry) error {
		if w.change != nil {
			w.change(entry)
		}
		return visit(entry)
	})
}

func TestAKeyIsFoundInItsGroupAlone(t *testing.T) {
	for _, sample := range []string{orders, "datastream/nested/2.2.0-rocksdb-canonical/before", "sql/2.2.0/join-pk/before", "../functions/savepoints/visits"} {
		source, byKey := &watched{Reader: open(t, sample)}, map[string][]string{}
		for _, line := range mustLines(t, source, dump.Request{}) {
			if key := members(line)["key"]; key != nil {
				text := string(key)
				_ = json.Unmarshal(key, &text)
				byKey[text] = append(byKey[text], line)
			}
		}
		for key, want := range byKey {
			source.groups = 0
			if got := mustLines(t, source, dump.Request{Key: &key}); !slices.Equal(got, want) || source.groups != 1 {
				t.Errorf("%s: key %s has %d of %d lines, from %d groups", sample, key, len(got), len(want), source.groups)
			}
		}
	}
}

func TestASchemaNamesRowsBeforeAndAfterAMigration(t *testing.T) {
	text, err := os.ReadFile(sampletest.Path("datastream/orders/schema.yaml"))
	if err != nil {
		t.Fatal(err)
	}
	expected, err := schema.Parse("schema.yaml", text)
	if err != nil {
		t.Fatal(err)
	}
	key := "13"
	for sample, more := range map[string]string{orders: "", strings.Replace(orders, "before", "after", 1): `,"refunds":null`} {
		got := mustLines(t, open(t, sample), dump.Request{State: "totals", Key: &key, Schema: expected})
		if want := `"row_kind":"-U","value":{"orders":416830404582,"revenue":-88931353912793.0716,"latest":"2009-05-11T08:35:26.917"` + more + "}}"; !strings.HasSuffix(got[0], want) {
			t.Errorf("got %s", got)
		}
	}
}

func TestDamagedEntriesArePrintedAndThenReported(t *testing.T) {
	whole := mustLines(t, open(t, orders), dump.Request{})
	for name, change := range map[string]func(*savepoint.Entry){
		"value": func(e *savepoint.Entry) { e.Value = e.Value[:max(0, len(e.Value)-1)] },
		"key":   func(e *savepoint.Entry) { e.Key = e.Key[:3] },
	} {
		printed, err := lines(t, &watched{Reader: open(t, orders), change: change}, dump.Request{})
		if _, placed := errors.AsType[*savepoint.EntryError](err); !placed || len(printed) != len(whole) || members(printed[0])[name+"_base64"] == nil || members(printed[0])[name+"_error"] == nil {
			t.Errorf("a damaged %s gives %d lines and %v; the first is %s", name, len(printed), err, printed[0])
		}
	}
}

func TestFlinksOwnSavepointsPrintOrAreRefusedByName(t *testing.T) {
	corpus := os.Getenv("STATEMIG_CORPUS")
	if corpus == "" {
		t.Skip("STATEMIG_CORPUS is not set")
	}
	printed := 0
	err := filepath.WalkDir(corpus, func(path string, entry os.DirEntry, err error) error {
		if err != nil || entry.Name() != metadata.FileName {
			return err
		}
		source, err := container.Open(t.Context(), path, container.Options{})
		if err == nil {
			var all []string
			all, err = lines(t, source, dump.Request{})
			printed, err = printed+len(all), errors.Join(err, source.Close())
		}
		if err != nil && !errors.Is(err, javaio.ErrUnsupported) {
			return fmt.Errorf("%s: %w", path, err)
		}
		return nil
	})
	if err != nil || printed == 0 {
		t.Errorf("%d lines, %v", printed, err)
	}
}
