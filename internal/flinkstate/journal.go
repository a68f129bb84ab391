package flinkstate

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"statemig/internal/javaio"
	"statemig/internal/metadata"
	"statemig/internal/savepoint"
	"statemig/internal/storage"
)

const (
	// filePrefix starts the name of every data file that statemig writes.
	filePrefix    = "statemig-"
	journalPrefix = "_statemig-"
	journalFormat = 1
	maxJSONSize   = 256 << 20
)

// journal is the one immutable file of a generation. Its name holds the SHA-256 of that generation's
// _metadata, so replacing _metadata switches journals in the same step.
type journal struct {
	Format     int                  `json:"format"`
	Generation savepoint.Generation `json:"generation"`
	// Parent is nil where the folder's history starts.
	Parent *parent `json:"parent,omitempty"`
	// Files are the data files that this generation added.
	Files []string `json:"files"`
	// Older are the files that only older generations use. They are listed here so that a prune which
	// was cut short can go on after it has removed the old _metadata.
	Older []string `json:"older,omitempty"`
}

// parent names the copy of the previous _metadata.
type parent struct {
	File   string `json:"file"`
	SHA256 string `json:"sha256"`
}

func journalName(digest string) string { return journalPrefix + digest + ".json" }

func isOurs(name string) bool {
	return strings.HasPrefix(name, filePrefix) || strings.HasPrefix(name, journalPrefix)
}

func parseJournal(data []byte) (*journal, error) {
	var version struct{ Format int }
	if err := json.Unmarshal(data, &version); err == nil && version.Format > journalFormat {
		return nil, fmt.Errorf("journal format %d is %w: this statemig reads format %d, so use a newer one", version.Format, javaio.ErrUnsupported, journalFormat)
	}
	j := &journal{}
	if err := json.Unmarshal(data, j); err != nil {
		return nil, fmt.Errorf("the journal is %w (%v); restore it from a copy, or remove it and give the stored field names in previous", javaio.ErrCorrupt, err)
	}
	if j.Format < 1 {
		return nil, fmt.Errorf("the journal is %w: it has no format version", javaio.ErrCorrupt)
	}
	names := slices.Concat(j.Files, j.Older)
	if j.Parent != nil {
		if names = append(names, j.Parent.File); !isOurs(j.Parent.File) {
			return nil, fmt.Errorf("the journal is %w: its parent %q is not a file of statemig's", javaio.ErrCorrupt, j.Parent.File)
		}
	}
	for _, name := range names {
		if storage.CheckName(name) != nil || name == metadata.FileName {
			return nil, fmt.Errorf("the journal is %w: it names the file %q", javaio.ErrCorrupt, name)
		}
	}
	return j, nil
}

func readJournal(ctx context.Context, folder storage.Folder, digest string) (*journal, error) {
	data, err := readSmallFile(ctx, folder, journalName(digest))
	if err != nil {
		return nil, err
	}
	j, err := parseJournal(data)
	if err != nil {
		return nil, fmt.Errorf("%s/%s: %w", folder.Location(), journalName(digest), err)
	}
	return j, nil
}

// loadJournal hashes _metadata only where that is needed, since it can be large.
func (s *Savepoint) loadJournal(ctx context.Context) (err error) {
	hasJournals := slices.ContainsFunc(slices.Collect(maps.Keys(s.listing)), func(name string) bool { return strings.HasPrefix(name, journalPrefix) })
	if !hasJournals && s.options.Access == savepoint.ReadOnly {
		return nil
	}
	if s.digest, err = digestOf(func(w io.Writer) error { return copyFile(w, s.metadata) }); err != nil {
		return err
	}
	if _, ok := s.listing[journalName(s.digest)]; ok {
		s.journal, err = readJournal(ctx, s.folder, s.digest)
	}
	return err
}

func digestOf(write func(io.Writer) error) (string, error) {
	hash := sha256.New()
	err := write(hash)
	return hex.EncodeToString(hash.Sum(nil)), err
}

func copyFile(out io.Writer, file storage.File) error {
	if w, ok := out.(storage.Writer); ok {
		return storage.Copy(w, file, 0, file.Size())
	}
	data, err := file.Range(0, file.Size())
	if err != nil {
		return err
	}
	_, err = io.CopyBuffer(out, data, make([]byte, min(bufferSize, file.Size()+1)))
	return errors.Join(err, data.Close())
}

func readSmallFile(ctx context.Context, folder storage.Folder, name string) ([]byte, error) {
	file, err := folder.Open(ctx, name)
	if err != nil {
		return nil, err
	}
	var data strings.Builder
	if file.Size() > maxJSONSize {
		err = fmt.Errorf("%s/%s is %w: it has %d bytes", folder.Location(), name, javaio.ErrCorrupt, file.Size())
	} else {
		err = copyFile(&data, file)
	}
	return []byte(data.String()), errors.Join(err, file.Close())
}

// writeFile makes a whole file durable, but for its entry in the folder.
func writeFile(ctx context.Context, folder storage.Folder, name string, write func(io.Writer) error) error {
	w, err := folder.Create(ctx, name)
	if err != nil {
		return err
	}
	defer w.Abort()
	if err := write(w); err != nil {
		return err
	}
	return w.Commit()
}

func asJSON(value any) func(io.Writer) error {
	return func(w io.Writer) error {
		encoder := json.NewEncoder(w)
		encoder.SetIndent("", "  ")
		return encoder.Encode(value)
	}
}
