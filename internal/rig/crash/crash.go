// Package crash is a file system in memory that shows what a power cut would leave at each write.
package crash

import (
	"fmt"
	"math/rand/v2"
	"sync"

	"github.com/cockroachdb/pebble/v2/vfs"
	"github.com/cockroachdb/pebble/v2/vfs/errorfs"
)

// Image is a disk after a power cut.
type Image struct {
	FS *vfs.MemFS
	// When describes the cut, for messages.
	When string
}

// Disk is a file system that can be cut off at any moment.
type Disk struct {
	vfs.FS
	mem *vfs.MemFS

	mu     sync.Mutex
	random *rand.Rand
	cuts   int
}

// NewDisk returns a Disk over a crashable file system. It calls beforeWrite, from any goroutine,
// ahead of every operation that changes or syncs anything.
func NewDisk(mem *vfs.MemFS, seed uint64, beforeWrite func(*Disk, errorfs.Op)) *Disk {
	d := &Disk{mem: mem, random: rand.New(rand.NewPCG(seed, 0))}
	d.FS = errorfs.Wrap(guarded{mem, &d.mu}, errorfs.InjectorFunc(func(op errorfs.Op) error {
		if op.Kind.ReadOrWrite() == errorfs.OpIsWrite {
			beforeWrite(d, op)
		}
		return nil
	}))
	return d
}

// Cut returns the disk with none, about half and all of what is not synced.
func (d *Disk) Cut() (images []Image) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.cuts++
	for _, percent := range []int{0, 50, 100} {
		images = append(images, Image{
			FS:   d.mem.CrashClone(vfs.CrashCloneCfg{UnsyncedDataPercent: percent, RNG: d.random}),
			When: fmt.Sprintf("cut %d, keeping %d%% of unsynced data", d.cuts, percent),
		})
	}
	return images
}

// guarded keeps a cut out of ReuseForWrite, which takes the clone's read lock twice and would deadlock.
type guarded struct {
	*vfs.MemFS
	mu *sync.Mutex
}

func (g guarded) ReuseForWrite(from, to string, category vfs.DiskWriteCategory) (vfs.File, error) {
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.MemFS.ReuseForWrite(from, to, category)
}
