package pebblestate_test

import (
	"errors"
	"fmt"
	"io/fs"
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
	"github.com/zeebo/xxh3"

	"statemig/internal/pebblestate"
	"statemig/internal/savepoint"
	"statemig/internal/savepoint/contracttest"
	"statemig/internal/storage"
)

const storeDir = "/data/store"

var (
	sample = contracttest.Sample("../../testdata/savepoints/sql/2.2.0/join-pk/before")

	// Each gives one state a file of its own, and leaves the rest in packs.
	grow   = contracttest.Change{Request: "grow", Pad: map[string]int{"left-records": 132_000}}
	regrow = contracttest.Change{Request: "regrow", Pad: map[string]int{"left-records": 1}, OperatorState: true}
)

func must(tb testing.TB, err error) {
	tb.Helper()
	if err != nil {
		tb.Fatal(err)
	}
}

func storeOn(fsys vfs.FS) contracttest.Place {
	return contracttest.Place{Container: savepoint.Pebble, FS: fsys, Dir: storeDir}
}

// scenario is one write path, and the generations that are there before it.
type scenario struct {
	name    string
	history []contracttest.Change
	run     func(contracttest.Place) error
}

var scenarios = []scenario{
	{"convert", nil, func(p contracttest.Place) error { return sample.Export(p, grow) }},
	{"migrate", []contracttest.Change{grow}, func(p contracttest.Place) error { return p.Apply(regrow) }},
	// With a third generation, a rerun that went back too far would show.
	{"rollback", []contracttest.Change{{}, grow, regrow}, contracttest.Place.Rollback},
	{"prune", []contracttest.Change{grow, regrow}, func(p contracttest.Place) error {
		_, err := p.Prune()
		return err
	}},
}

// trial knows what a scenario starts from, and what an undisturbed run makes of it.
type trial struct {
	scenario
	start         *vfs.MemFS
	before, after contracttest.Contents
	files         int // of tables, afterwards
}

func newTrial(t *testing.T, s scenario) *trial {
	tr := &trial{scenario: s, start: vfs.NewCrashableMem()}
	var err error
	if p := storeOn(tr.start); len(s.history) > 0 {
		must(t, sample.Export(p, s.history[0]))
		for _, change := range s.history[1:] {
			must(t, p.Apply(change))
		}
		tr.before, err = p.Contents()
		must(t, err)
	}
	// As if all had long been on the disk.
	tr.start = tr.start.CrashClone(vfs.CrashCloneCfg{UnsyncedDataPercent: 100, RNG: rand.New(rand.NewPCG(0, 0))})
	clean := tr.fresh()
	must(t, s.run(storeOn(clean)))
	tr.after, err = storeOn(clean).Contents()
	must(t, err)
	tr.files, err = countTableFiles(clean)
	must(t, err)
	return tr
}

func (tr *trial) fresh() *vfs.MemFS { return tr.start.CrashClone(vfs.CrashCloneCfg{}) }

func countTableFiles(fsys vfs.FS) (int, error) {
	names, err := fsys.List(storeDir)
	return len(slices.DeleteFunc(names, func(name string) bool {
		return !strings.HasSuffix(name, ".sst") && !strings.HasPrefix(name, "staged-")
	})), err
}

// check demands the old or the new savepoint (the new, if success was reported), and that a rerun finishes.
func (tr *trial) check(fsys vfs.FS, succeeded bool) error {
	p := storeOn(fsys)
	got, err := p.Contents()
	absent := tr.before == nil && (errors.Is(err, pebblestate.ErrUnfinished) || errors.Is(err, fs.ErrNotExist) && !pebblestate.Detect(fsys, storeDir))
	isNew := err == nil && got.Differs(tr.after) == ""
	switch {
	case isNew:
	case err != nil && !absent:
		return fmt.Errorf("it does not open: %w", err)
	case succeeded:
		return errors.New("the run reported success, but its change is not there")
	case !absent && got.Differs(tr.before) != "":
		return fmt.Errorf("it is neither old nor new: %s", got.Differs(tr.before))
	}
	// A store that was finished is not overwritten, and after a finished rollback another goes further back.
	if finished := isNew && (tr.name == "convert" || tr.name == "rollback" && !sameLabel(fsys, tr.start)); !finished {
		if err := tr.run(p); err != nil {
			return fmt.Errorf("the rerun failed: %w", err)
		}
	} else if tr.name == "rollback" {
		if err := p.Apply(grow); err != nil {
			return fmt.Errorf("the next writer failed: %w", err)
		}
	}
	if got, err = p.Contents(); err != nil || got.Differs(tr.after) != "" {
		return fmt.Errorf("after the rerun: %s, %w", got.Differs(tr.after), err)
	}
	files, err := countTableFiles(fsys)
	if err == nil && files != tr.files {
		err = fmt.Errorf("the rerun left %d files of tables and not %d", files, tr.files)
	}
	return err
}

func sameLabel(a, b vfs.FS) bool {
	path := storeDir + "/" + pebblestate.LabelName
	return slices.Equal(readFile(a, path), readFile(b, path))
}

func changes(op errorfs.Op) bool {
	return op.Kind.ReadOrWrite() == errorfs.OpIsWrite && op.Kind != errorfs.OpFileClose
}

func fingerprint(fsys vfs.FS) (hash uint64) {
	names, _ := fsys.List(storeDir)
	for _, name := range slices.Sorted(slices.Values(names)) {
		hash = xxh3.HashSeed(readFile(fsys, storeDir+"/"+name), xxh3.HashStringSeed(name, hash))
	}
	return hash
}

// powerCuts checks what the disk might hold before each change to it, and at the end.
func (tr *trial) powerCuts(wrap func(vfs.FS) vfs.FS, stopAtFirst bool) (points, images int, faults []error) {
	disk, random := tr.fresh(), rand.New(rand.NewPCG(1, 2))
	var mutex sync.Mutex
	checked := map[uint64]bool{}
	cut := func(when string, succeeded bool) {
		mutex.Lock()
		defer mutex.Unlock()
		points++
		for _, percent := range []int{0, 50, 100} {
			if stopAtFirst && len(faults) > 0 {
				return
			}
			image := disk.CrashClone(vfs.CrashCloneCfg{UnsyncedDataPercent: percent, RNG: random})
			if id := fingerprint(image); succeeded || !checked[id] {
				checked[id] = true
			} else {
				continue
			}
			images++
			if err := tr.check(image, succeeded); err != nil {
				faults = append(faults, fmt.Errorf("point %d, %s, with %d%% of unsynced data: %w", points, when, percent, err))
			}
		}
	}
	err := tr.run(storeOn(wrap(errorfs.Wrap(contracttest.LinkingUnder(disk, &mutex), errorfs.InjectorFunc(func(op errorfs.Op) error {
		if changes(op) {
			cut("before a change to "+op.Path, false)
		}
		return nil
	})))))
	if err != nil {
		return points, images, append(faults, err)
	}
	cut("at the end", true)
	return points, images, faults
}

func TestPowerCutAtEveryStep(t *testing.T) {
	for _, s := range scenarios {
		t.Run(s.name, func(t *testing.T) {
			t.Parallel()
			points, images, faults := newTrial(t, s).powerCuts(func(fsys vfs.FS) vfs.FS { return fsys }, false)
			t.Logf("%d crash points, %d distinct disk images", points, images)
			must(t, errors.Join(faults...))
		})
	}
}

// failures fails operation 0, then 1, and so on, until a run has fewer operations than that.
func (tr *trial) failures(t *testing.T, fails func(op errorfs.Op, seen *atomic.Int64, n int64) error, explained func(error) bool) {
	for n := int64(0); ; n++ {
		disk := tr.fresh()
		var seen atomic.Int64
		err := tr.run(storeOn(errorfs.Wrap(disk, errorfs.InjectorFunc(func(op errorfs.Op) error { return fails(op, &seen, n) }))))
		if seen.Load() <= n {
			must(t, err)
			t.Logf("%d failure points", n)
			return
		}
		if err != nil && !explained(err) {
			t.Errorf("operation %d: the error hides its cause: %v", n, err)
		}
		if fault := tr.check(disk, err == nil); fault != nil {
			t.Fatalf("operation %d failed with %v; then %v", n, err, fault)
		}
	}
}

func TestFailureOfEveryOperation(t *testing.T) {
	for _, s := range scenarios {
		t.Run(s.name, func(t *testing.T) {
			t.Parallel()
			newTrial(t, s).failures(t, func(_ errorfs.Op, seen *atomic.Int64, n int64) error {
				if seen.Add(1) == n+1 {
					return syscall.EIO
				}
				return nil
			}, func(err error) bool { return strings.Contains(err.Error(), syscall.EIO.Error()) })
		})
	}
}

// From some point on nothing can be changed, so the clean-up fails too.
func TestDiskThatStaysFull(t *testing.T) {
	for _, s := range scenarios {
		t.Run(s.name, func(t *testing.T) {
			t.Parallel()
			newTrial(t, s).failures(t, func(op errorfs.Op, seen *atomic.Int64, n int64) error {
				if changes(op) && seen.Add(1) > n {
					return syscall.ENOSPC
				}
				return nil
			}, func(err error) bool { return errors.Is(err, storage.ErrNoSpace) })
		})
	}
}

// forgetful skips the syncs of some files.
type forgetful struct {
	vfs.FS
	files *regexp.Regexp
}

func (f forgetful) Unwrap() vfs.FS { return f.FS }

func (f forgetful) Create(name string, category vfs.DiskWriteCategory) (vfs.File, error) {
	file, err := f.FS.Create(name, category)
	return f.wrap(name, file), err
}

func (f forgetful) OpenDir(name string) (vfs.File, error) {
	file, err := f.FS.OpenDir(name)
	return f.wrap(name, file), err
}

func (f forgetful) wrap(name string, file vfs.File) vfs.File {
	if file != nil && f.files.MatchString(f.PathBase(name)) {
		return unsynced{file}
	}
	return file
}

type unsynced struct{ vfs.File }

func (unsynced) Sync() error     { return nil }
func (unsynced) SyncData() error { return nil }

func TestPowerCutsCatchAMissingSync(t *testing.T) {
	tr := newTrial(t, scenarios[1])
	for _, files := range []string{`staged-\d`, "staged-pack", "staged-replacement", "staged-label", "MANIFEST", "store"} {
		t.Run(files, func(t *testing.T) {
			t.Parallel()
			_, _, faults := tr.powerCuts(func(fsys vfs.FS) vfs.FS { return forgetful{fsys, regexp.MustCompile(files)} }, true)
			if len(faults) == 0 {
				t.Fatal("the missing sync went unnoticed")
			}
			t.Log(faults[0])
		})
	}
}
