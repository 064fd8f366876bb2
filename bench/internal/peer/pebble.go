package peer

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/cockroachdb/pebble/v2"
	"github.com/cockroachdb/pebble/v2/bloom"

	"stride/bench/internal/proc"
)

const pebbleBatch = 5000

// PebbleResult is the format of the line that the Pebble peer prints: links
// stored, nanoseconds until they were durable, nanoseconds of CPU, and peak MiB.
const PebbleResult = "%d %d %d %f\n"

// loadPebble stores each "code target" line of a file in a new store, with
// nothing to decode and no versions to compare.
func loadPebble(dir, linksFile string) error {
	start := time.Now()
	file, err := os.Open(linksFile)
	if err != nil {
		return err
	}
	defer file.Close()
	options := &pebble.Options{CacheSize: 128 << 20, MemTableSize: 32 << 20, FormatMajorVersion: pebble.FormatNewest}
	options.Levels[0].FilterPolicy = bloom.FilterPolicy(10)
	db, err := pebble.Open(dir, options)
	if err != nil {
		return err
	}
	defer db.Close()
	count, err := storeLines(db, bufio.NewScanner(bufio.NewReaderSize(file, 1<<20)))
	if err != nil {
		return err
	}
	elapsed := time.Since(start)
	cpu, err1 := proc.CPUTime(os.Getpid())
	memory, err2 := proc.ReadMemory(os.Getpid())
	fmt.Printf(PebbleResult, count, elapsed, cpu, memory.Peak)
	return errors.Join(err1, err2)
}

func storeLines(db *pebble.DB, lines *bufio.Scanner) (count int, err error) {
	batch := db.NewBatch()
	defer batch.Close()
	for lines.Scan() {
		if batch.Count() == pebbleBatch {
			if err := batch.Commit(pebble.NoSync); err != nil {
				return 0, err
			}
			batch.Reset()
		}
		code, target, _ := bytes.Cut(lines.Bytes(), []byte(" "))
		if err := batch.Set(code, target, nil); err != nil {
			return 0, err
		}
		count++
	}
	return count, errors.Join(lines.Err(), batch.Commit(pebble.Sync))
}
