package locallog

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/cockroachdb/pebble/v2/vfs"
	"github.com/cockroachdb/pebble/v2/vfs/errorfs"

	"stride/internal/rig/crash"
	"stride/replication/internal/logs"
)

const seed = 1

// workload has commits within a page, across pages, and across the point where the file grows.
func workload() (commits [][][]byte) {
	random := rand.NewChaCha8([32]byte{seed})
	for _, sizes := range [][]int{{100}, {1, 5000, 1}, {3000, 3000, 3000, 3000, 3000}, {500_000}, {490_000, 200}, {9000, 30_000, 9000}, {200}} {
		commits = append(commits, randomCommit(random, sizes...))
	}
	return commits
}

// checkRevival opens a crashed disk. It must hold what was acknowledged, then at most a start of
// what was in flight, and keep both them and a new append through another cut.
func checkRevival(fs vfs.FS, mem *vfs.MemFS, acknowledged, inFlight [][]byte) error {
	l, err := open(fs)
	if err != nil {
		return err
	}
	defer l.Close()
	got, err := readAll(l)
	if err != nil || !startsWith(got, acknowledged) || !startsWith(slices.Concat(acknowledged, inFlight), got) {
		return fmt.Errorf("it holds %d records, of %d acknowledged and %d in flight: %w", len(got), len(acknowledged), len(inFlight), err)
	}
	if kept, err := reopen(mem.CrashClone(vfs.CrashCloneCfg{})); !same(kept, got) {
		return fmt.Errorf("it showed %d records, of which %d were durable: %w", len(got), len(kept), err)
	}
	if err := add(l, []byte("later")); err != nil {
		return err
	}
	if kept, err := reopen(mem.CrashClone(vfs.CrashCloneCfg{})); !same(kept, append(got, []byte("later"))) {
		return fmt.Errorf("after one more append to %d records it holds %d: %w", len(got), len(kept), err)
	}
	return nil
}

func TestACrashAtAnyWriteLosesNoAcknowledgedAppend(t *testing.T) {
	var acknowledged, inFlight [][]byte
	images, tears := 0, 0
	check := func(when string, fs vfs.FS, mem *vfs.MemFS) {
		images++
		if err := checkRevival(fs, mem, acknowledged, inFlight); err != nil {
			t.Fatalf("seed %d, %s: %v", seed, when, err)
		}
	}
	// The power fails again at every write of the recovery from a tear.
	checkTwice := func(first crash.Image) {
		mending := false
		check(first.When, crash.NewDisk(first.FS, seed, func(disk *crash.Disk, op errorfs.Op) {
			if op.Kind == errorfs.OpCreate && strings.Contains(op.Path, ".torn-") {
				mending = true
				tears++
			}
			if mending {
				mending = op.Kind != errorfs.OpFileSync || op.Path != logPath
				for _, second := range disk.Cut() {
					check(first.When+", then "+second.When, second.FS, second.FS)
				}
			}
		}), first.FS)
	}
	cut := func(disk *crash.Disk, _ errorfs.Op) {
		for _, image := range disk.Cut() {
			checkTwice(image)
		}
	}
	disk := crash.NewDisk(vfs.NewCrashableMem(), seed, cut)
	l, err := open(disk)
	must(t, err)
	defer l.Close()
	for _, inFlight = range workload() {
		must(t, add(l, inFlight...))
		acknowledged, inFlight = append(acknowledged, inFlight...), nil
	}
	cut(disk, errorfs.Op{})
	t.Logf("seed %d: %d crashed disks, %d of them torn", seed, images, tears)
	if tears < 3 {
		t.Errorf("only %d cuts tore a commit", tears)
	}
}

// runWithFailure fails one write of the workload, and reports whether there were that many.
func runWithFailure(t *testing.T, failing int, cause syscall.Errno, commits [][][]byte) bool {
	mem, writes := vfs.NewCrashableMem(), 0
	fs := errorfs.Wrap(mem, errorfs.InjectorFunc(func(op errorfs.Op) error {
		// A failure to sync what lies above the data directory is passed over, as it may not be ours.
		if op.Kind.ReadOrWrite() == errorfs.OpIsWrite && op.Path != "/" {
			if writes++; writes == failing {
				return cause
			}
		}
		return nil
	}))
	l, err := open(fs)
	if errors.Is(err, cause) {
		l, err = open(fs)
	}
	must(t, err)
	defer l.Close()
	var acknowledged, doubtful [][]byte
	for _, commit := range commits {
		switch err := add(l, commit...); {
		case err == nil && doubtful == nil:
			acknowledged = append(acknowledged, commit...)
		case !errors.Is(err, cause) || !strings.Contains(err.Error(), "disk"):
			t.Fatalf("%v at write %d: an append gives %v", cause, failing, err)
		case !errors.Is(err, logs.ErrNotWritten):
			doubtful = commit
		case doubtful == nil: // the file could not grow, which must not stop later appends
			must(t, add(l, commit...))
			acknowledged = append(acknowledged, commit...)
		}
	}
	if shown, err := readAll(l); !same(shown, acknowledged) {
		t.Fatalf("%v at write %d: it shows %d records, of %d acknowledged: %v", cause, failing, len(shown), len(acknowledged), err)
	}
	for _, image := range crash.NewDisk(mem, seed, nil).Cut() {
		if err := checkRevival(image.FS, image.FS, acknowledged, doubtful); err != nil {
			t.Fatalf("seed %d, %v at write %d, %s: %v", seed, cause, failing, image.When, err)
		}
	}
	return writes >= failing
}

func TestAFailureAtAnyWriteAcknowledgesOnlyWhatIsKept(t *testing.T) {
	commits := workload()
	for _, cause := range []syscall.Errno{syscall.EIO, syscall.ENOSPC} {
		failing := 1
		for runWithFailure(t, failing, cause, commits) {
			failing++
		}
		if failing < 2*len(commits) {
			t.Errorf("only %d writes were failed", failing-1)
		}
	}
}

// pageCache treats the log as Linux does: a failed sync leaves its pages readable but calls them
// clean, so that no later sync writes them.
type pageCache struct {
	vfs.FS            // what reads see
	disk     vfs.File // what is durable
	dirty    []dirtyRange
	failSync bool
}

type dirtyRange struct {
	data   []byte
	offset int64
}

type cachedFile struct {
	vfs.File
	cache *pageCache
}

func (c *pageCache) OpenReadWrite(name string, category vfs.DiskWriteCategory, options ...vfs.OpenOption) (vfs.File, error) {
	file, err := c.FS.OpenReadWrite(name, category, options...)
	return cachedFile{file, c}, err
}

func (f cachedFile) WriteAt(data []byte, offset int64) (int, error) {
	f.cache.dirty = append(f.cache.dirty, dirtyRange{slices.Clone(data), offset})
	return f.File.WriteAt(data, offset)
}

func (f cachedFile) SyncData() error { return f.Sync() }

func (f cachedFile) Sync() error {
	dirty := f.cache.dirty
	if f.cache.dirty = nil; f.cache.failSync {
		return syscall.EIO
	}
	for _, r := range dirty {
		if _, err := f.cache.disk.WriteAt(r.data, r.offset); err != nil {
			return err
		}
	}
	return nil
}

func TestARestartAfterAFailedSyncBuildsOnNothingThatTheDiskLacks(t *testing.T) {
	disk := diskWith(t, nil)
	file, err := disk.OpenReadWrite(logPath, vfs.WriteCategoryUnspecified)
	must(t, err)
	defer file.Close()
	cache := &pageCache{FS: vfs.NewMem(), disk: file}
	l, err := open(cache)
	must(t, err)
	must(t, add(l, words("first")...))
	cache.failSync = true
	if err := add(l, words("in doubt")...); err == nil {
		t.Fatal("a failed sync was acknowledged")
	}
	must(t, l.Close())

	cache.failSync = false
	l, err = open(cache)
	must(t, err)
	defer l.Close()
	must(t, add(l, words("acknowledged")...))
	shown, err := readAll(l)
	must(t, err)
	if kept, err := reopen(disk); !same(kept, shown) {
		t.Errorf("the log showed %q, and after a power cut it holds %q: %v", shown, kept, err)
	}
}
