package snapshot

import (
	"errors"
	"os"
	"path/filepath"
	"testing"

	"statemig/internal/javaio"
)

// Flink's serializer upgrade tests leave pairs of a snapshot and one value.
func TestFlinksOwnPairsAreReadToTheLastByte(t *testing.T) {
	corpus := os.Getenv("STATEMIG_CORPUS")
	if corpus == "" {
		t.Skip("STATEMIG_CORPUS is not set")
	}
	folders, _ := filepath.Glob(filepath.Join(corpus, "ser", "*"))
	if len(folders) == 0 {
		t.Fatalf("%s has no pairs", corpus)
	}
	opaque := 0
	for _, folder := range folders {
		t.Run(filepath.Base(folder), func(t *testing.T) {
			d := javaio.NewDecoder(readFile(t, folder, "serializer-snapshot"), 0)
			n := ReadEnvelope(d)
			if d.End("the snapshot"); d.Err() != nil {
				t.Fatal(d.Err())
			}
			requireTextRoundTrip(t, n)
			value, err := readWhole(t, n, readFile(t, folder, "test-data"))
			if errors.Is(err, ErrOpaque) && !n.Walkable() {
				opaque++
			} else if err != nil {
				t.Fatal(err)
			}
			t.Logf("%.100s = %v", n, value)
		})
	}
	t.Logf("%d snapshots read; %d values read, and %d that need Kryo or a user's class", len(folders), len(folders)-opaque, opaque)
}

func readFile(t *testing.T, folder, name string) []byte {
	t.Helper()
	data, err := os.ReadFile(filepath.Join(folder, name))
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func requireTextRoundTrip(t testing.TB, n *Node) {
	t.Helper()
	parsed, err := Parse(n.String())
	if err != nil {
		t.Fatalf("%s does not parse: %v", n, err)
	}
	if !parsed.Equal(n) || parsed.String() != n.String() {
		t.Fatalf("%s came back as %s", n, parsed)
	}
}

// readWhole decodes data, and requires that the walker agrees on where the value ends.
func readWhole(t testing.TB, n *Node, data []byte) (any, error) {
	t.Helper()
	d := javaio.NewDecoder(data, 0)
	value := n.Decode(d)
	d.End("the value")
	var c Cursor
	c.Start(data, nil)
	n.Skipper()(&c)
	if c.End("the value"); d.Err() == nil && c.Err() != nil {
		t.Fatalf("%s decodes %x, and its walker fails: %v", n, data, c.Err())
	}
	if size := n.Size(); d.Err() == nil && size != Variable && size != len(data) && !n.Contains(isPadded) {
		t.Fatalf("%s has the size %d, and a value of %d bytes", n, size, len(data))
	}
	return value, d.Err()
}

func isPadded(n *Node) bool { return n.Kind == "Nullable" && n.Number > 0 }
