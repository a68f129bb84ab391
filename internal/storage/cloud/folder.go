//go:build !nocloud

package cloud

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/cockroachdb/pebble/v2/vfs"
	"gocloud.dev/blob"

	"statemig/internal/storage"
)

// cleanupTimeout bounds the requests that must still go out after an interrupt.
const cleanupTimeout = 10 * time.Second

type folder struct {
	*store
	root   string // "scheme://bucket/"
	prefix string
	query  string
}

func (f *folder) Location() string { return strings.TrimSuffix(f.root+f.prefix, "/") }
func (f *folder) Identity() string { return f.name + "/" + f.prefix }

// Share relies on only S3 URLs having a query.
func (f *folder) Share(location string) string {
	if f.query == "" || !strings.HasPrefix(storage.Scheme(location), "s3") {
		return location
	}
	return location + "?" + f.query
}

func (f *folder) Local() (vfs.FS, string, bool)           { return nil, "", false }
func (f *folder) FreeSpace() (uint64, bool)               { return 0, false }
func (f *folder) Sync(context.Context) error              { return nil }
func (f *folder) Lock(context.Context) (io.Closer, error) { return io.NopCloser(nil), nil }

func (f *folder) fail(ctx context.Context, op, key string, err error) error {
	return f.pathError(op, key, f.explain(ctx, err))
}

func (f *folder) pathError(op, key string, err error) error {
	return &fs.PathError{Op: op, Path: strings.TrimSuffix(f.root+key, "/"), Err: err}
}

func (f *folder) Open(ctx context.Context, name string) (storage.File, error) {
	key := path.Join(f.prefix, name)
	attributes, err := f.bucket.Attributes(ctx, key)
	if err != nil {
		return nil, f.fail(ctx, "open", key, err)
	}
	version := f.driver.version(attributes)
	if version == "" {
		return nil, f.pathError("open", key, errors.New("the store gives no ETag, so changes to the object could not be noticed"))
	}
	return &file{ctx: ctx, folder: f, key: key, size: attributes.Size, version: version}, nil
}

func (f *folder) List(ctx context.Context) ([]storage.Info, error) {
	var infos []storage.Info
	exists := f.prefix == ""
	for objects := f.bucket.List(&blob.ListOptions{Prefix: f.prefix, Delimiter: "/"}); ; {
		object, err := objects.Next(ctx)
		if err == io.EOF { //nolint:errorlint // a dropped connection wraps io.EOF, and is not the end
			break
		} else if err != nil {
			return nil, f.fail(ctx, "list", f.prefix, err)
		}
		exists = true
		// An object with the folder's own name is the marker that Hadoop leaves.
		if name := strings.TrimSuffix(strings.TrimPrefix(object.Key, f.prefix), "/"); name != "" {
			infos = append(infos, storage.Info{Name: name, Size: object.Size, Dir: object.IsDir, ModTime: object.ModTime})
		}
	}
	if !exists {
		return nil, f.pathError("list", f.prefix, fs.ErrNotExist)
	}
	slices.SortFunc(infos, func(a, b storage.Info) int { return strings.Compare(a.Name, b.Name) })
	return infos, nil
}

// Remove outlives its context for a moment, so that an interrupted run can clean up.
func (f *folder) Remove(ctx context.Context, name string) error {
	if err := storage.CheckName(name); err != nil {
		return err
	}
	if ctx.Err() != nil {
		var cancel context.CancelFunc
		ctx, cancel = cleanupContext(ctx)
		defer cancel()
	}
	if err := f.bucket.Delete(ctx, f.prefix+name); err != nil {
		if err = f.fail(ctx, "remove", f.prefix+name, err); !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return nil
}

func cleanupContext(ctx context.Context) (context.Context, context.CancelFunc) {
	return context.WithTimeout(context.WithoutCancel(ctx), cleanupTimeout)
}
