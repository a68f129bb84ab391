package notify_test

import (
	"cmp"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"statemig/internal/javaio"
	"statemig/internal/sampletest"
	"statemig/internal/savepoint"
)

var (
	benchmarkKeys = flag.Int("keys", 1_000_000, "the number of keys in BenchmarkNotify's savepoint")
	benchmarkDir  = flag.String("keep", "", "a new folder in which BenchmarkNotify leaves its savepoint")
)

// generate writes the scores sample with other keyed state: for each key k from 0, a score of k and a timer at k.
func generate(t testing.TB, dir string, keys int) {
	source := open(t, sampletest.Path(scores), savepoint.ReadOnly)
	defer source.Close()
	op := must(source.Catalog().FindOne("scores"))(t)
	groups := make([]uint8, keys)
	for k := range groups {
		groups[k] = uint8(savepoint.KeyGroupOf(int32(k), op.MaxParallelism))
	}
	writer := create(t, source, dir, savepoint.Flink)
	defer writer.Abort()
	for _, part := range op.Parts {
		if !part.Keyed() {
			continue
		}
		states := []*savepoint.State{op.State("score"), op.State("_timer_state/event_user-timers")}
		out := must(writer.WriteKeyed(t.Context(), part, must(part.Header.WithStates(states))(t), []int{savepoint.Changed, savepoint.Changed}))(t)
		for group := part.Groups.First; group < part.Groups.End(); group++ {
			for state := range states {
				for k := range groups {
					if int(groups[k]) != group {
						continue
					}
					key := javaio.AppendI64(nil, int64(k))
					entry := savepoint.Entry{Group: group, State: state, Key: slices.Concat([]byte{byte(group)}, key, []byte{0}), Value: key}
					if state == 1 {
						entry.Key, entry.Value = slices.Concat([]byte{byte(group), 0x80}, key[1:], key, []byte{0}), nil
					}
					check(t, out.Write(&entry))
				}
			}
		}
		check(t, out.Finish())
	}
	check(t, writer.Commit(t.Context(), nil))
}

func raiseScores(t testing.TB) string {
	return string(must(os.ReadFile(sampletest.Path("../functions/bulk.yaml")))(t))
}

// There are enough changes for the working store to flush some in the middle of a pass.
func TestManySets(t *testing.T) {
	const keys = 120_000
	t.Parallel()
	c := &copyOf{t, filepath.Join(t.TempDir(), "savepoint")}
	generate(t, c.dir, keys)
	c.notify(raiseScores(t), `{"id": 0}`, `{"id": 1}`).counts(t, keys+keys*9/10, keys+keys*9/10, keys/5, 0)
	c.notify(function("scores", everyState+`on-notify:
  - {when: "key % 10 < 2 || state.score != key + 2 || size(timers) != 1", emit: {}}`), `{}`).counts(t, keys*8/10, 0, 0, 0)
}

func BenchmarkNotify(b *testing.B) {
	dir := cmp.Or(*benchmarkDir, filepath.Join(b.TempDir(), "savepoint"))
	generate(b, dir, *benchmarkKeys)
	source := open(b, dir, savepoint.ReadOnly)
	defer source.Close()
	var users strings.Builder
	for i := range 1000 {
		fmt.Fprintf(&users, "{\"id\": %d}\n", i*997)
	}
	for name, test := range map[string][2]string{
		"change every set":  {raiseScores(b), `{"id": 0}`},
		"erase 1000 by key": {function("scores", everyState+`on-notify: [{when: key == row.id, clear: "*"}]`), users.String()},
	} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				must(run(b, source, test[0], test[1], nil))(b)
			}
		})
	}
}
