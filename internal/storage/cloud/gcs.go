//go:build !nocloud

package cloud

import (
	"context"
	"errors"
	"io"
	"net/http"
	"os"
	"strconv"

	gcs "cloud.google.com/go/storage"
	"github.com/googleapis/gax-go/v2"
	"gocloud.dev/blob"
	"gocloud.dev/blob/gcsblob"
	"gocloud.dev/gcp"
	"golang.org/x/oauth2"
	"google.golang.org/api/googleapi"
	"google.golang.org/api/option"

	"statemig/internal/storage"
)

const gcsChunkSize = 16 << 20

// gcsDriver's versions are generation numbers.
type gcsDriver struct{ bucket *blob.Bucket }

func connectGCS(ctx context.Context, a address) (*store, error) {
	if err := checkParameters(a.query); err != nil {
		return nil, err
	}
	// The client and its tokens outlive the call that opened them.
	ctx = context.WithoutCancel(ctx)
	httpClient := newTransport(nil).client()
	if os.Getenv("STORAGE_EMULATOR_HOST") == "" {
		credentials, err := gcp.DefaultCredentials(ctx)
		if err == nil {
			_, err = credentials.TokenSource.Token()
		}
		if err != nil {
			return nil, noCredentials("set GOOGLE_APPLICATION_CREDENTIALS, or run with a service account", err)
		}
		httpClient.Transport = &oauth2.Transport{Source: credentials.TokenSource, Base: httpClient.Transport}
	}
	client, err := gcs.NewClient(ctx, option.WithHTTPClient(httpClient), gcs.WithJSONReads())
	if err != nil {
		return nil, errors.New(scrub(err))
	}
	// Every write is either conditional or repeats the same bytes, so all may be retried.
	client.SetRetry(gcs.WithPolicy(gcs.RetryAlways), gcs.WithMaxAttempts(maxAttempts),
		gcs.WithBackoff(gax.Backoff{Initial: firstBackoff, Max: maxBackoff, Multiplier: 2}),
		gcs.WithErrorFunc(func(err error) bool {
			_, unanswered := errors.AsType[*requestError](err)
			return gcs.ShouldRetry(err) || unanswered && !errors.Is(err, context.Canceled)
		}))
	bucket, err := gcsblob.OpenBucket(ctx, nil, a.bucket, &gcsblob.Options{Client: client})
	return &store{bucket: bucket, driver: gcsDriver{bucket}, name: "gs://" + a.bucket}, err
}

func (gcsDriver) version(attributes *blob.Attributes) storage.Version {
	var object gcs.ObjectAttrs
	if !attributes.As(&object) || object.Generation == 0 {
		return ""
	}
	return storage.Version(strconv.FormatInt(object.Generation, 10))
}

func (gcsDriver) pin(as func(any) bool, version storage.Version) bool {
	var handle **gcs.ObjectHandle
	generation, err := strconv.ParseInt(string(version), 10, 64)
	if err != nil || !as(&handle) {
		return false
	}
	*handle = (*handle).If(gcs.Conditions{GenerationMatch: generation})
	return true
}

func (d gcsDriver) upload(ctx context.Context, key string, options uploadOptions) (io.WriteCloser, error) {
	blobOptions := options.forBlob(gcsChunkSize, d.pin)
	setCondition := blobOptions.BeforeWrite
	blobOptions.BeforeWrite = func(as func(any) bool) error {
		err := setCondition(as) // first: asking for the writer fixes the conditions
		if w := (*gcs.Writer)(nil); as(&w) {
			w.ChunkRetryDeadline = 3 * stallTimeout // the default ends before a stall is noticed
		}
		return err
	}
	return d.bucket.NewWriter(ctx, key, blobOptions)
}

func (gcsDriver) reply(err error) (status int, code string) {
	if errors.Is(err, gcs.ErrBucketNotExist) {
		return http.StatusNotFound, "NoSuchBucket"
	} else if errors.Is(err, gcs.ErrObjectNotExist) {
		return http.StatusNotFound, ""
	}
	if api, ok := errors.AsType[*googleapi.Error](err); ok {
		if len(api.Errors) > 0 {
			code = api.Errors[0].Reason
		}
		return api.Code, code
	}
	return 0, ""
}
