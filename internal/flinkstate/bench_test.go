package flinkstate

import (
	"bytes"
	"io"
	"testing"

	"statemig/internal/metadata"
	"statemig/internal/savepoint"
)

// memoryStream is a stream that no file backs.
func memoryStream(data []byte) *section {
	return &section{handle: metadata.Inline("", data), borrowed: true}
}

func benchEntry() *savepoint.Entry {
	return &savepoint.Entry{Key: make([]byte, 10), Value: bytes.Repeat([]byte("a row of 180 bytes"), 10)}
}

func writeEntries(tb testing.TB, out io.Writer, compressed bool, n int) {
	entry := benchEntry()
	// An offset of 0 is an empty group, so a byte stands in for the header.
	_, _ = out.Write([]byte{0})
	w, err := newCanonicalWriter(out, &savepoint.Header{Compressed: compressed}, metadata.KeyGroups{Count: 1}, func([]int64) error { return nil })
	for i := 0; i < n && err == nil; i++ {
		err = w.Write(entry)
	}
	if err != nil || w.Finish() != nil {
		tb.Fatal(err)
	}
}

func eachCompression(b *testing.B, run func(b *testing.B, compressed bool)) {
	for _, name := range []string{"plain", "snappy"} {
		b.Run(name, func(b *testing.B) {
			b.SetBytes(int64(8 + len(benchEntry().Key) + len(benchEntry().Value)))
			b.ReportAllocs()
			run(b, name == "snappy")
		})
	}
}

// An operation is one entry.
func BenchmarkCanonicalWrite(b *testing.B) {
	eachCompression(b, func(b *testing.B, compressed bool) { writeEntries(b, io.Discard, compressed, b.N) })
}

func BenchmarkCanonicalRead(b *testing.B) {
	const entries = 100_000
	eachCompression(b, func(b *testing.B, compressed bool) {
		var data bytes.Buffer
		writeEntries(b, &data, compressed, entries)
		stream, groups := memoryStream(data.Bytes()), metadata.KeyGroups{Count: 1}
		part := &savepoint.Part{
			Operator: &savepoint.Operator{MaxParallelism: 128}, Format: savepoint.Canonical,
			Header:  &savepoint.Header{Compressed: compressed, States: []*savepoint.State{{}}},
			Subtask: &metadata.Subtask{ManagedKeyed: &metadata.KeyedHandle{Groups: groups, Offsets: []int64{1}, Stream: stream.handle}},
		}
		b.ResetTimer()
		for read := 0; read < b.N; {
			scan := &keyedScan{ctx: b.Context(), part: part, groups: groups, visit: func(*savepoint.Entry) error { read++; return nil }}
			if err := scan.readStream(stream); err != nil {
				b.Fatal(err)
			}
		}
	})
}
