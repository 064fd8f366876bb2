package replicationtest

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/cespare/xxhash/v2"
	"github.com/cockroachdb/pebble/v2/vfs"
	"github.com/cockroachdb/pebble/v2/vfs/errorfs"

	"stride/internal/rig/crash"
	"stride/link"
)

// cut is a crashed disk, and the changes that requests had been shown by then.
type cut struct {
	crash.Image
	shown map[string]uint64
}

// witness cuts the power at every write, and notes what requests see.
type witness struct {
	t       *testing.T
	serving atomic.Pointer[node] // nil while no request is to come in mid-write
	lookers sync.WaitGroup

	mu    sync.Mutex
	shown map[string]uint64
	cuts  map[uint64]cut // of those that leave the same files, the last, when most had been shown
}

// look notes the edits and deletes that a node shows.
func (w *witness) look(n *node) {
	for number := range uint64(codes) {
		name := link.Encode(number)
		version, err := n.read(name)
		if err != nil {
			w.t.Error(err)
		}
		w.mu.Lock()
		if version.Number > 1 {
			w.shown[name] = max(w.shown[name], version.Number)
		}
		w.mu.Unlock()
	}
}

func (w *witness) beforeWrite(disk *crash.Disk, _ errorfs.Op) {
	looked := make(chan struct{})
	w.mu.Lock()
	if n := w.serving.Load(); n != nil {
		w.lookers.Go(func() { defer close(looked); w.look(n) })
	} else {
		close(looked)
	}
	w.mu.Unlock()
	select {
	case <-looked:
	case <-time.After(2 * time.Millisecond): // a store may rightly hold requests back until this write is done
	}
	w.cut(disk)
}

func (w *witness) cut(disk *crash.Disk) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, image := range disk.Cut() {
		w.cuts[fingerprint(image.FS)] = cut{image, maps.Clone(w.shown)}
	}
}

func fingerprint(fs *vfs.MemFS) uint64 {
	sum := xxhash.New()
	_, _ = sum.WriteString(fs.String()) // every name and size
	names, _ := fs.List(storeDir)       // it may not exist yet
	for _, name := range slices.Sorted(slices.Values(names)) {
		content, _ := fs.UnsafeGetFileDataBuffer(fs.PathJoin(storeDir, name))
		_, _ = sum.Write(content)
	}
	return sum.Sum64()
}

func (w *witness) stopLooking() {
	w.mu.Lock()
	w.serving.Store(nil)
	w.mu.Unlock()
	w.lookers.Wait()
}

// SurvivesCrashes cuts the power at every write of a store that is created, catches up, follows,
// flushes, compacts and restarts. After each cut its data and position must agree, no edit or
// delete that was shown may be turned back, and following on must give the uncrashed contents.
func (s Store) SurvivesCrashes(t *testing.T, seed uint64) {
	t.Logf("seed %d", seed)
	script, w := newScript(t, seed), &witness{t: t, shown: map[string]uint64{}, cuts: map[uint64]cut{}}
	disk := crash.NewDisk(vfs.NewCrashableMem(), seed, w.beforeWrite)
	s.live(t, disk, script, w)
	want := s.live(t, disk, script, w)
	w.cut(disk)

	places := map[string]bool{}
	for _, c := range w.cuts {
		place, err := s.revive(c, script.log, want)
		if err != nil {
			t.Fatalf("%s, at %s: %v", c.When, place, err)
		}
		places[place] = true
	}
	t.Logf("%d different crashed disks, at %d different positions", len(w.cuts), len(places))
	if len(places) < 15 || len(w.shown) < 10 {
		t.Errorf("too little happened: %d positions and %d changed links", len(places), len(w.shown))
	}
}

// live runs a node from start to stop, and returns its last contents.
func (s Store) live(t *testing.T, disk vfs.FS, script *script, w *witness) map[string]string {
	script.write(16)
	n, err := s.open(disk, script.log, patience)
	must(t, err)
	defer func() { w.stopLooking(); must(t, n.close()) }()
	n.follow()
	must(t, n.settle())
	w.serving.Store(n)
	for step := range 8 {
		script.write(1 + script.random.IntN(6))
		must(t, n.settle())
		w.look(n)
		switch step {
		case 2:
			must(t, n.db.Flush())
		case 5:
			must(t, n.db.Compact(t.Context(), []byte{0}, []byte{0xff}, false))
		}
	}
	must(t, n.compare(script.log.Model()))
	contents, err := n.contents()
	must(t, err)
	return contents
}

// revive checks a crashed store, and returns the positions that it was found at.
func (s Store) revive(c cut, log *Log, want map[string]string) (place string, err error) {
	n, err := s.open(c.FS, log, patience)
	if err != nil {
		return "", err
	}
	defer func() { err = errors.Join(err, n.close()) }()
	var positions [partitions]int64
	for _, p := range n.follower.Status().Positions {
		positions[p.Partition] = p.Position
	}
	place = fmt.Sprint(positions)
	model := log.modelBelow(func(partition int, _ int64) int64 { return positions[partition] })
	if err := n.compare(model); err != nil {
		return place, fmt.Errorf("data and position disagree: %w", err)
	}
	for name, shown := range c.shown {
		if kept := model.Current(name).Number; kept < shown {
			return place, fmt.Errorf("%s was turned back from version %d to %d", name, shown, kept)
		}
	}
	if len(c.shown) > 0 && !n.follower.IsReady() {
		return place, errors.New("it had caught up, and does not restart ready")
	}
	n.follow()
	if err := n.settle(); err != nil {
		return place, err
	}
	got, err := n.contents()
	if err == nil && !maps.Equal(got, want) {
		err = fmt.Errorf("following on gives %d keys, which differ from the %d of the uncrashed store", len(got), len(want))
	}
	return place, err
}
