package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"statemig/internal/metadata"
	"statemig/internal/sampletest"
)

const nestedSample = "datastream/nested/1.20.1-rocksdb-canonical/"

// recordedAs moves a sample's data files to a folder beside it, and records them as handle says.
func recordedAs(t *testing.T, handle func(elsewhere string, file *metadata.Stream) *metadata.Stream) (dir, elsewhere string) {
	dir = filepath.Join(t.TempDir(), "sp")
	elsewhere = filepath.Join(filepath.Dir(dir), "elsewhere")
	file := sampletest.Open(t, sampletest.Path(nestedSample+"before")).Catalog().Metadata
	for _, err := range []error{
		os.CopyFS(elsewhere, os.DirFS(sampletest.Path(nestedSample+"before"))), os.Mkdir(dir, 0o755),
		sampletest.WriteMetadata(dir, file.Relocated(func(s *metadata.Stream) *metadata.Stream { return handle(elsewhere, s) })),
	} {
		if err != nil {
			t.Fatal(err)
		}
	}
	return dir, elsewhere
}

func TestRecordedPathsNeverLeadAWriteOutside(t *testing.T) {
	schema := sampletest.Path("datastream/nested/schema.yaml")
	for name, handle := range map[string]func(string, *metadata.Stream) *metadata.Stream{
		"relative": func(_ string, s *metadata.Stream) *metadata.Stream {
			return metadata.Relative("../elsewhere/"+s.Name, s.Size)
		},
		"absolute": func(elsewhere string, s *metadata.Stream) *metadata.Stream {
			return &metadata.Stream{Code: metadata.AbsoluteStream, Name: "file:" + filepath.ToSlash(elsewhere) + "/" + s.Name, Size: s.Size}
		},
	} {
		t.Run(name, func(t *testing.T) {
			dir, elsewhere := recordedAs(t, handle)
			before, _ := sampletest.Digest(filepath.Dir(dir))
			runInProcess(t, exitSavepoint, "migrate", dir, "--schema", schema, "--deep")
			runInProcess(t, exitOK, "prune", dir)
			if after, _ := sampletest.Digest(filepath.Dir(dir)); after != before || !strings.Contains(before, filepath.Base(elsewhere)) {
				t.Errorf("the files changed from\n%s\nto\n%s", before, after)
			}
		})
	}
}

func TestPathPrefixFindsFilesThatMoved(t *testing.T) {
	dir, elsewhere := recordedAs(t, func(_ string, s *metadata.Stream) *metadata.Stream {
		return &metadata.Stream{Code: metadata.AbsoluteStream, Name: "hdfs://cluster/job/shared/" + s.Name, Size: s.Size}
	})
	if output := runInProcess(t, exitSavepoint, "inspect", dir); !strings.Contains(output, "cannot be moved") || !strings.Contains(output, "hdfs://cluster/job/shared/") {
		t.Errorf("inspect does not list the missing files:\n%s", output)
	}
	out := filepath.Join(t.TempDir(), "out")
	args := []string{"migrate", dir, "--schema", sampletest.Path("datastream/nested/schema.yaml"), "--deep", "--out", out, "--path-prefix"}
	runInProcess(t, exitSavepoint, append(args, "hdfs://cluster/job/share="+elsewhere)...)
	runInProcess(t, exitOK, append(args, "hdfs://cluster/job/shared/="+elsewhere)...)
	if err := os.RemoveAll(elsewhere); err != nil {
		t.Fatal(err)
	}
	requireSameContent(t, out, sampletest.Path(nestedSample+"after"))
}
