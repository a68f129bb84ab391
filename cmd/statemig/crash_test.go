package main

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/cockroachdb/pebble/v2/vfs"
	"github.com/cockroachdb/pebble/v2/vfs/errorfs"

	"statemig/internal/sampletest"
	"statemig/internal/savepoint/contracttest"
)

// The Pebble container's own write paths are cut short in the same ways in package pebblestate.

const target = "/data/sp"

// writePath is a command that writes the target, and the commands that come before it.
type writePath struct {
	name    string
	history [][]string
	command []string
}

func writePaths() []writePath {
	words := func(line string) []string {
		args := strings.Fields(line)
		for i := range args {
			if rest, ok := strings.CutPrefix(args[i], "data:"); ok {
				args[i] = sampletest.Path("../" + rest)
			}
		}
		return args
	}
	const grow = " --schema data:savepoints/datastream/nested/schema.yaml --deep --workers 1"
	const notify = " --function testdata/clear_baskets.yaml --rows testdata/clear_baskets.jsonl"
	asFlink, asPebble := words("convert @/data/source @/data/sp --to canonical"), words("convert @/data/source @/data/sp --to pebble")
	migrate, notifyInPlace := words("migrate @/data/sp"+grow), words("notify @/data/sp"+notify)
	shares := "migrate @/data/source --out @/data/sp --shards 2" + grow
	return []writePath{
		{"migrate", nil, migrate},
		{"migrate --out", nil, words("migrate @/data/source --out @/data/sp" + grow)},
		{"migrate --commit", [][]string{words(shares + " --shard 0"), words(shares + " --shard 1")}, words(shares + " --commit")},
		{"convert", nil, asFlink},
		{"convert from Pebble", [][]string{words("convert @/data/source @/data/pebble --to pebble")}, words("convert @/data/pebble @/data/sp --to canonical --workers 1")},
		{"notify", [][]string{asFlink, migrate}, notifyInPlace},
		{"notify --out", nil, words("notify @/data/source --out @/data/sp" + notify)},
		{"notify on Pebble", [][]string{asPebble}, notifyInPlace},
		// With a third generation, a rerun that went back too far would show.
		{"rollback", [][]string{asFlink, migrate, notifyInPlace}, words("rollback @/data/sp")},
		{"prune", [][]string{asFlink, migrate, notifyInPlace}, words("prune @/data/sp")},
	}
}

// trial knows what a write path starts from, and what an undisturbed run makes of it.
type trial struct {
	writePath
	start *vfs.MemFS
	// before is empty where the command makes a new savepoint.
	before, after, files string
}

func newTrial(t *testing.T, path writePath) *trial {
	tr := &trial{writePath: path, start: vfs.NewCrashableMem()}
	sample := sampletest.Path("datastream/nested/1.20.1-rocksdb-canonical/before")
	if loadOnto(t, tr.start, sample, "/data/source"); path.name == "migrate" {
		loadOnto(t, tr.start, sample, target)
	}
	for _, command := range path.history {
		if code, output := onDisk(tr.start, command); code != 0 {
			t.Fatal(output)
		}
	}
	tr.start = settled(tr.start)
	tr.before, _ = holdings(tr.start, target)
	clean := settled(tr.start)
	code, output := onDisk(clean, path.command)
	after, err := holdings(clean, target)
	if tr.after, tr.files = after, filesOf(clean, target); code != 0 || err != nil || tr.files == filesOf(tr.start, target) {
		t.Fatalf("the undisturbed run changes nothing, or fails: %v\n%s", err, output)
	}
	return tr
}

// check demands the old savepoint or the new one (the new, after a success), and that a rerun finishes.
func (tr *trial) check(disk vfs.FS, succeeded bool) error {
	got, err := holdings(disk, target)
	_, absent := disk.Stat(target + "/_metadata")
	switch isOld := err == nil && got == tr.before || tr.before == "" && absent != nil; {
	case err == nil && got == tr.after:
	case succeeded:
		return fmt.Errorf("the run reported success, but its result is not there (%v)", err)
	case !isOld:
		return fmt.Errorf("the savepoint is neither the old nor the new one (%v)", err)
	}
	// A new savepoint that was finished is never overwritten, and a finished rollback is not repeated.
	finished := got == tr.after && (tr.before == "" || tr.name == "rollback" && filesOf(disk, target) == tr.files)
	if !finished || tr.name == "migrate --commit" {
		if code, output := onDisk(disk, tr.command); code != 0 {
			return fmt.Errorf("the rerun failed: %s", output)
		}
	}
	if got, err = holdings(disk, target); err != nil || got != tr.after {
		return fmt.Errorf("the rerun did not give the new savepoint (%v)", err)
	}
	if files := filesOf(disk, target); files != tr.files && !strings.Contains(tr.name, "Pebble") {
		return fmt.Errorf("the rerun left\n%s\nand not\n%s", files, tr.files)
	}
	return nil
}

func changesDisk(op errorfs.Op) bool {
	return op.Kind.ReadOrWrite() == errorfs.OpIsWrite && op.Kind != errorfs.OpFileClose
}

// powerCuts checks what the disk might hold before each change to it, and at the end.
func (tr *trial) powerCuts(wrap func(vfs.FS) vfs.FS) (points int, fault error) {
	disk, random, checked := settled(tr.start), rand.New(rand.NewPCG(1, 2)), map[string]bool{}
	var mutex sync.Mutex
	var checks []func() error
	cut := func(when string, succeeded bool) {
		mutex.Lock()
		defer mutex.Unlock()
		points++
		for _, percent := range []int{0, 30, 70, 100} {
			image := disk.CrashClone(vfs.CrashCloneCfg{UnsyncedDataPercent: percent, RNG: random})
			if id := filesOf(image, target); succeeded || !checked[id] {
				checked[id] = true
				checks = append(checks, func() error {
					if err := tr.check(image, succeeded); err != nil {
						return fmt.Errorf("%s, with %d%% of the unsynced data: %w", when, percent, err)
					}
					return nil
				})
			}
		}
	}
	code, output := onDisk(wrap(errorfs.Wrap(contracttest.LinkingUnder(disk, &mutex), errorfs.InjectorFunc(func(op errorfs.Op) error {
		if changesDisk(op) {
			cut("before a change to "+op.Path, false)
		}
		return nil
	}))), tr.command)
	if cut("at the end", true); code != 0 {
		return points, errors.New(output)
	}
	for i := 0; i < len(checks) && fault == nil; i++ {
		fault = checks[i]()
	}
	return points, fault
}

func eachWritePath(t *testing.T, test func(*testing.T, *trial)) {
	for _, path := range writePaths() {
		t.Run(path.name, func(t *testing.T) {
			t.Parallel()
			test(t, newTrial(t, path))
		})
	}
}

func TestPowerCutAtEveryStep(t *testing.T) {
	eachWritePath(t, func(t *testing.T, tr *trial) {
		points, fault := tr.powerCuts(func(disk vfs.FS) vfs.FS { return disk })
		if t.Logf("%d crash points", points); fault != nil {
			t.Fatal(fault)
		}
	})
}

// failFrom fails operation 0, then 1, and so on, until a run has fewer than that.
func (tr *trial) failFrom(t *testing.T, counts func(errorfs.Op) bool, fails func(index, n int64) bool, cause syscall.Errno) {
	for n := int64(0); ; n++ {
		disk := settled(tr.start)
		var seen atomic.Int64
		code, output := onDisk(errorfs.Wrap(disk, errorfs.InjectorFunc(func(op errorfs.Op) error {
			if counts(op) && fails(seen.Add(1)-1, n) {
				return cause
			}
			return nil
		})), tr.command)
		if seen.Load() <= n {
			t.Logf("%d failure points", n)
			return
		}
		if code != exitOK && code != exitSavepoint {
			t.Errorf("operation %d fails with exit code %d: %s", n, code, output)
		}
		if err := tr.check(disk, code == exitOK); err != nil {
			t.Fatalf("operation %d fails with %q; then %v", n, output, err)
		}
	}
}

func TestFailureOfEveryOperation(t *testing.T) {
	eachWritePath(t, func(t *testing.T, tr *trial) {
		tr.failFrom(t, func(errorfs.Op) bool { return true }, func(index, n int64) bool { return index == n }, syscall.EIO)
	})
}

// From some point on nothing can be changed, so the clean-up fails too.
func TestDiskThatStaysFull(t *testing.T) {
	eachWritePath(t, func(t *testing.T, tr *trial) {
		tr.failFrom(t, changesDisk, func(index, n int64) bool { return index >= n }, syscall.ENOSPC)
	})
}

// forgetfulDisk plants a fault: it skips the syncs of some files or folders.
type forgetfulDisk struct {
	vfs.FS
	names *regexp.Regexp
}

func (d forgetfulDisk) Create(name string, category vfs.DiskWriteCategory) (vfs.File, error) {
	return d.forget(name)(d.FS.Create(name, category))
}

func (d forgetfulDisk) OpenDir(name string) (vfs.File, error) {
	return d.forget(name)(d.FS.OpenDir(name))
}

func (d forgetfulDisk) forget(name string) func(vfs.File, error) (vfs.File, error) {
	return func(file vfs.File, err error) (vfs.File, error) {
		if err == nil && d.names.MatchString(d.PathBase(name)) {
			file = neverSynced{file}
		}
		return file, err
	}
}

type neverSynced struct{ vfs.File }

func (neverSynced) Sync() error     { return nil }
func (neverSynced) SyncData() error { return nil }

func TestPowerCutsCatchAMissingSync(t *testing.T) {
	tr := newTrial(t, writePaths()[0])
	for what, names := range map[string]string{
		"the data": `^statemig-\w+-\d$`, "the journal": `^_statemig-`, "the old _metadata": `previous-metadata$`, "the new _metadata": `^statemig-tmp-`, "the folder": `^sp$`,
	} {
		if _, fault := tr.powerCuts(func(disk vfs.FS) vfs.FS { return forgetfulDisk{disk, regexp.MustCompile(names)} }); fault == nil {
			t.Errorf("nothing shows that %s is not synced", what)
		}
	}
}

type smallDisk struct{ vfs.FS }

func (smallDisk) GetDiskUsage(string) (vfs.DiskUsage, error) {
	return vfs.DiskUsage{AvailBytes: 1000, TotalBytes: 1 << 30}, nil
}

func TestTooLittleSpaceIsSaidBeforeAnyWork(t *testing.T) {
	for _, path := range slices.Concat(writePaths()[:2], writePaths()[3:4]) {
		tr := newTrial(t, path)
		disk := settled(tr.start)
		code, output := onDisk(smallDisk{disk}, tr.command)
		if code != exitSavepoint || !strings.Contains(output, "and 1.0 kB are free; nothing was written") || filesOf(disk, target) != filesOf(tr.start, target) {
			t.Errorf("%s: exit code %d: %s", path.name, code, output)
		}
	}
}
