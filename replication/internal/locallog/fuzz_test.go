package locallog

import (
	"bytes"
	"testing"
)

func FuzzFrames(f *testing.F) {
	file, _, _ := sampleFile(f)
	f.Add(file[len(label):], uint32(0))
	f.Add(file[len(label):], uint32(1))
	f.Add(bytes.Repeat([]byte{0xff}, 2*headerSize), uint32(1<<31))
	f.Add(make([]byte, 2*headerSize), uint32(0))
	f.Fuzz(func(t *testing.T, data []byte, at uint32) {
		offset := int64(at) << 4
		next := offset
		for _, entry := range readFrames(data, offset) {
			if entry.Offset != next || !bytes.Equal(entry.Value, data[next-offset+headerSize:entry.Next-offset]) {
				t.Fatalf("at %d: got %+v", next, entry)
			}
			next = entry.Next
		}
		if len(data) == 0 || len(data) > 1<<16 {
			return
		}
		// A record comes back whole, even if it looks like frames, and only in its own place.
		commit := appendFrame(appendFrame(nil, offset, data), offset, data)
		entries := readFrames(commit, offset)
		if len(entries) != 2 || !bytes.Equal(entries[0].Value, data) || !bytes.Equal(entries[1].Value, data) {
			t.Fatalf("two frames of %q read as %+v", data, entries)
		}
		if _, start, _ := readFrame(commit[len(commit)/2:], entries[1].Offset); start != offset {
			t.Fatalf("the commit at %d is said to start at %d", offset, start)
		}
		if len(readFrames(commit, offset+1)) > 0 || len(readFrames(commit[:len(commit)-1], offset)) != 1 {
			t.Fatalf("a frame of %q is read in another place, or cut short", data)
		}
	})
}

// FuzzRecovery opens any file. A refusal changes nothing, and a recovery is final.
func FuzzRecovery(f *testing.F) {
	file, last, _ := sampleFile(f)
	for _, seed := range [][]byte{nil, file, file[:7], file[:last+5], flipped(file, last+1, 1), flipped(file, 30, 1), flipped(file, 11, 3)} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, content []byte) {
		fs := diskWith(t, content)
		records, err := reopen(fs)
		recovered := readFile(t, fs, logPath)
		if err != nil {
			if !bytes.Equal(recovered, content) {
				t.Fatalf("the file was changed, and then refused: %v", err)
			}
			return
		}
		end := len(label)
		for _, record := range records {
			if end += headerSize + len(record); !bytes.HasSuffix(content[:end], record) {
				t.Fatalf("the record %q is not in the file", record)
			}
		}
		if len(bytes.TrimRight(recovered[end:], "\x00")) > 0 {
			t.Fatal("bytes are left behind the last record")
		}
		if again, err := reopen(fs); err != nil || !same(again, records) || !bytes.Equal(readFile(t, fs, logPath), recovered) {
			t.Fatalf("first %q, then %q, %v", records, again, err)
		}
	})
}
