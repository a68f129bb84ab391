package snapshot

import (
	"bytes"
	"errors"
	flags "flag"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"

	"statemig/internal/javaio"
	"statemig/internal/rowdata"
)

var update = flags.Bool("update", false, "rewrite testdata/decoded.txt")

func show(value any) string {
	join := func(values []any) string {
		parts := make([]string, len(values))
		for i, v := range values {
			parts[i] = show(v)
		}
		return strings.Join(parts, ", ")
	}
	switch v := value.(type) {
	case nil:
		return "null"
	case string:
		return strconv.Quote(v)
	case []byte:
		return fmt.Sprintf("0x%x", v)
	case []any:
		return "[" + join(v) + "]"
	case rowdata.RowValue:
		return v.Kind.String() + "(" + join(v.Fields) + ")"
	case rowdata.MapValue:
		return "{" + join(v.Keys) + " -> " + join(v.Values) + "}"
	case TTLValue:
		return fmt.Sprintf("%s at %d", show(v.Value), v.Millis)
	case Object:
		var parts []string
		for _, member := range v.Members {
			parts = append(parts, member.Name+": "+show(member.Value))
		}
		return v.Class + "{" + strings.Join(parts, ", ") + "}"
	}
	return fmt.Sprint(value)
}

func TestSamplesPrintAndDecodeAsRecorded(t *testing.T) {
	var lines []string
	for _, s := range flinkSamples(t) {
		requireTextRoundTrip(t, s.node)
		value, err := readWhole(t, s.node, s.value)
		if errors.Is(err, ErrOpaque) && !s.node.Walkable() {
			value = "opaque"
		} else if err != nil {
			t.Errorf("%s: %v", s.node, err)
		}
		line := strings.ReplaceAll(fmt.Sprintf("%s\n\t%s\n", s.node, show(value)), "statemig.interop.serializers.", "")
		if !slices.Contains(lines, line) {
			lines = append(lines, line)
		}
	}
	if *update {
		if err := os.WriteFile("testdata/decoded.txt", []byte(strings.Join(lines, "")), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	recorded := string(readFile(t, "testdata", "decoded.txt"))
	for _, line := range lines {
		var ok bool
		if recorded, ok = strings.CutPrefix(recorded, line); !ok {
			t.Fatalf("got\n%swhere testdata/decoded.txt has\n%.300s", line, recorded)
		}
	}
}

// The sign decides whether Flink writes lengths into an entry's key.
func TestSizeIsVariableWhenFlinksLengthIs(t *testing.T) {
	for _, s := range flinkSamples(t) {
		if size := s.node.Size(); (size == Variable) != (s.length < 0) || s.length > 0 && size != s.length {
			t.Errorf("%s has the size %d, and Flink %s says %d", s.node, size, s.line, s.length)
		}
	}
}

func TestHashCodesAreJavas(t *testing.T) {
	kinds := map[Kind]bool{}
	for _, s := range flinkSamples(t) {
		if s.hash == "" || !s.node.Hashable() {
			continue
		}
		kinds[s.node.Kind] = true
		if got := strconv.Itoa(int(s.node.HashCode(javaio.NewDecoder(s.value, 0)))); got != s.hash {
			t.Errorf("%s hashes %x to %s, and Java to %s", s.node, s.value, got, s.hash)
		}
	}
	for kind, c := range codecsByKind {
		if c.hash != nil && !kinds[kind] && kind != ArrayData && kind != MapData {
			t.Errorf("no sample checks the hash of %s", kind)
		}
	}
}

func TestEncodeUndoesDecode(t *testing.T) {
	encoded := 0
	for _, s := range flinkSamples(t) {
		value, err := readWhole(t, s.node, s.value)
		if err != nil || value == nil || s.node.Contains(func(n *Node) bool { return n.codec().encode == nil && n.Kind != Custom }) {
			continue
		}
		encoded++
		data, err := s.node.Encode(nil, value)
		if err != nil {
			t.Errorf("%s: %v", s.node, err)
		}
		// Flink has short forms for the very objects ONE and TEN, which equal numbers do not get.
		if number, ok := value.(rowdata.DecimalValue); ok && len(number.String()) <= 2 {
			if again, _ := readWhole(t, s.node, data); show(again) == show(value) {
				continue
			}
		}
		if !bytes.Equal(data, s.value) {
			t.Errorf("%s writes %s as %x, and Flink as %x", s.node, show(value), data, s.value)
		}
	}
	if encoded < 100 {
		t.Errorf("only %d samples were encoded", encoded)
	}
}

func TestSnapshotsWrittenFromTextAreFlinksBytes(t *testing.T) {
	for _, s := range flinkSamples(t) {
		// Java streams have many forms, and some serializers have two class names.
		if s.node.Contains(func(n *Node) bool {
			return n.Kind == Row || n.Kind == Custom || n.SnapshotClass != n.codec().classes[0]
		}) {
			continue
		}
		written, err := mustParse(t, s.node.String()).AppendEnvelope(nil)
		if !errors.Is(err, errors.ErrUnsupported) && !bytes.Equal(written, s.envelope) {
			t.Errorf("%s is written as\n%x, %v; Flink %s writes\n%x", s.node, written, err, s.line, s.envelope)
		}
	}
}

func TestWalkersDoNotAllocate(t *testing.T) {
	var c Cursor
	for _, s := range flinkSamples(t) {
		if !s.node.Walkable() || s.node.Kind == "Serializable" {
			continue
		}
		walk := s.node.Checker()
		if allocations := testing.AllocsPerRun(3, func() { c.Start(s.value, nil); walk(&c) }); allocations > 0 || c.Err() != nil {
			t.Errorf("%s allocates %v times, with the error %v", s.node, allocations, c.Err())
		}
	}
}

func TestEveryTruncationIsNoticed(t *testing.T) {
	for _, s := range flinkSamples(t) {
		for end := 0; end < len(s.envelope); end += 1 + len(s.envelope)/100 {
			d := javaio.NewDecoder(s.envelope[:end], 0)
			if ReadEnvelope(d); d.Err() == nil {
				t.Fatalf("%s is read from %d of its %d bytes", s.node, end, len(s.envelope))
			}
		}
		var c Cursor
		for end := range len(s.value) {
			c.Start(s.value[:end], nil)
			d := javaio.NewDecoder(s.value[:end], 0)
			s.node.Skipper()(&c)
			if s.node.Decode(d); c.Err() == nil || d.Err() == nil {
				t.Fatalf("a value of %s is read from %d of its %d bytes", s.node, end, len(s.value))
			}
		}
	}
}

// growRows rewrites every row of a tree to another, and returns the new tree with its rewriter.
func growRows(t *testing.T, n *Node) (*Node, Walker) {
	if n.Kind == Row {
		grown := n.WithType(mustParse(t, "ROW<_ BIGINT, _ STRING, _ BOOLEAN>").Type)
		return grown, func(c *Cursor) {
			c.Flush()
			row := n.Decode(&c.Decoder).(rowdata.RowValue)
			row.Fields = append(row.Fields, true)
			c.Out, _ = grown.Encode(c.Out, row)
			c.Drop()
		}
	}
	children, rewriters := slices.Clone(n.Children), make([]Walker, len(n.Children))
	for i, child := range children {
		if len(child.Rows()) > 0 {
			children[i], rewriters[i] = growRows(t, child)
		}
	}
	return n.WithChildren(children...), n.RewriteChildren(rewriters, true)
}

func TestRowsBelowOpenSerializersCanBeRewritten(t *testing.T) {
	rewritten := map[Kind]bool{}
	for _, s := range flinkSamples(t) {
		if !s.node.Open() || len(s.node.Rows()) == 0 {
			continue
		}
		rewritten[s.node.Kind] = true
		grown, rewrite := growRows(t, s.node)
		var c Cursor
		c.Start(s.value, nil)
		rewrite(&c)
		stored, err := grown.Append(nil)
		if err != nil || c.Err() != nil {
			t.Fatalf("%s: %v, %v", s.node, err, c.Err())
		}
		before, _ := readWhole(t, s.node, s.value)
		after, err := readWhole(t, Read(javaio.NewDecoder(stored, 0)), c.Flush())
		if want := strings.ReplaceAll(show(before), `(7, "text")`, `(7, "text", true)`); show(after) != want || err != nil {
			t.Errorf("%s became %s, %v; want %s", s.node, show(after), err, want)
		}
	}
	if len(rewritten) < 19 {
		t.Errorf("only these were rewritten: %v", rewritten)
	}
}
