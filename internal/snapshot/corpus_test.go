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
