package migrate_test

import (
	"context"
	"testing"

	"statemig/internal/arming"
	"statemig/internal/container"
	"statemig/internal/javaio"
	"statemig/internal/migrate"
	"statemig/internal/rowdata"
	"statemig/internal/sampletest"
	"statemig/internal/savepoint"
	"statemig/internal/schema"
	"statemig/internal/snapshot"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func serializer(text string) *snapshot.Node { return must(snapshot.Parse(text)) }

// row encodes a SQL literal, such as ROW(1, 'a'), as its serializer would.
func row(rowType, literal string, style rowdata.NullStyle) []byte {
	t := must(rowdata.Parse(rowType))
	return javaio.AppendBlob(nil, must(rowdata.Encode(nil, t, must(rowdata.ParseLiteral(literal, t)), style)))
}

func build(t testing.TB, shape sampletest.Shape) string {
	t.Helper()
	dir := t.TempDir()
	if err := shape.Write(dir); err != nil {
		t.Fatal(err)
	}
	return dir
}

func resolve(source savepoint.Reader, file string) (*arming.Plan, error) {
	expected, err := schema.Parse("schema.yaml", []byte(file))
	if err != nil {
		return nil, err
	}
	return arming.Resolve(source.Catalog(), expected, arming.Options{Deep: true, Now: 1234})
}

// write carries out a plan in place, as the migrate command does.
func write(ctx context.Context, source *container.Source, plan *arming.Plan, workers int) error {
	if plan.Rejected() || !plan.Writes() {
		return source.Tidy(ctx)
	}
	writer, err := source.Begin(ctx, plan.Generation("request", 0))
	if err != nil {
		return err
	}
	return finish(ctx, migrate.New(source, plan, migrate.Options{Workers: workers}), writer, plan)
}

func finish(ctx context.Context, work *migrate.Migration, writer savepoint.Writer, plan *arming.Plan) error {
	defer writer.Abort()
	if _, err := work.Run(ctx, writer, work.Parts(writer.Imports)); err != nil || plan.Rejected() {
		return err
	}
	return writer.Commit(ctx, plan.OperatorEdits())
}

func migrateInPlace(t testing.TB, dir, file string, workers int) *arming.Plan {
	t.Helper()
	source := must(container.Open(t.Context(), dir, container.Options{Access: savepoint.ReadWrite}))
	defer source.Close()
	plan := must(resolve(source, file))
	if err := write(t.Context(), source, plan, workers); err != nil {
		t.Fatal(err)
	}
	return plan
}

func dryRun(t testing.TB, dir, file string, workers int) (*arming.Plan, migrate.Counts) {
	t.Helper()
	source := sampletest.Open(t, dir)
	plan := must(resolve(source, file))
	work := migrate.New(source, plan, migrate.Options{Workers: workers})
	return plan, must(work.Run(t.Context(), nil, work.Parts(nil)))
}

func requireSame(t testing.TB, got, want string) {
	t.Helper()
	if difference := must(sampletest.Load(t.Context(), got, false)).Difference(must(sampletest.Load(t.Context(), want, false))); difference != "" {
		t.Fatal(difference)
	}
}
