package snapshot

import (
	"bytes"
	"encoding/base64"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"statemig/internal/javaio"
)

// sample is a line that interop's serializers.WriteSamples wrote with real Flink.
type sample struct {
	line     string
	length   int
	hash     string
	envelope []byte
	value    []byte
	node     *Node
}

func flinkSamples(t testing.TB) (samples []sample) {
	t.Helper()
	for _, line := range []string{"1.20", "2.3"} {
		for row := range bytes.Lines(readFile(t, "testdata", "flink-"+line+".tsv")) {
			columns := strings.Split(strings.TrimRight(string(row), "\r\n"), "\t")
			s := sample{line: line, hash: columns[1]}
			s.length, _ = strconv.Atoi(columns[0])
			s.envelope, _ = base64.StdEncoding.DecodeString(columns[2])
			s.value, _ = base64.StdEncoding.DecodeString(columns[3])
			d := javaio.NewDecoder(s.envelope, 0)
			s.node = ReadEnvelope(d)
			if d.End("the snapshot"); d.Err() != nil {
				t.Fatalf("Flink %s, %s: %v", line, s.node.SnapshotClass, d.Err())
			}
			samples = append(samples, s)
		}
	}
	return samples
}

func mustParse(t testing.TB, text string) *Node {
	t.Helper()
	n, err := Parse(text)
	if err != nil {
		t.Fatalf("%s: %v", text, err)
	}
	return n
}

func readFile(t testing.TB, folder, name string) []byte {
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
