package replication

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"time"

	"stride/link"
)

// A backup is JSON Lines in gzip, whose checksum covers all of it:
//
//	{"stride_backup":1,"log_id":"…","taken_at":"…"}
//	one record a line
//	{"records":N}
const (
	backupFormat = 1
	maxLineBytes = 2 << 20
)

// BackupInfo describes a backup.
type BackupInfo struct {
	Format  int       `json:"stride_backup,omitempty"`
	LogID   string    `json:"log_id,omitempty"`
	TakenAt time.Time `json:"taken_at,omitzero"`
	Records *int64    `json:"records,omitempty"`
}

// WriteBackup writes all of a source.
func WriteBackup(ctx context.Context, from *Source, w io.Writer) error {
	compressed, _ := gzip.NewWriterLevel(w, gzip.BestSpeed)
	lines := bufio.NewWriterSize(compressed, 64<<10)
	if err := json.NewEncoder(lines).Encode(BackupInfo{Format: backupFormat, LogID: from.logID, TakenAt: time.Now().UTC()}); err != nil {
		return err
	}
	var count int64
	err := from.each(ctx, func(r link.Record) error {
		count++
		// In JSON a raw line break can only be spacing.
		_, _ = lines.Write(bytes.ReplaceAll(r.Bytes(), []byte("\n"), []byte(" ")))
		return lines.WriteByte('\n')
	})
	if err != nil {
		return err // without its last line, nobody will take it for whole
	}
	return errors.Join(json.NewEncoder(lines).Encode(BackupInfo{Records: &count}), lines.Flush(), compressed.Close())
}

// CheckBackup reads a backup to its end, and fails unless it is whole.
func CheckBackup(r io.Reader) (BackupInfo, error) {
	return scanBackup(r, func(link.Record) error { return nil })
}

func scanBackup(r io.Reader, visit func(link.Record) error) (info BackupInfo, err error) {
	buffered := bufio.NewReader(r)
	r = buffered
	if first, _ := buffered.Peek(1); string(first) != "{" { // a browser or a user may have unpacked it
		if r, err = gzip.NewReader(buffered); err != nil {
			return info, errors.New("this is not a Stride backup")
		}
	}
	lines := bufio.NewScanner(r)
	lines.Buffer(nil, maxLineBytes)
	if !lines.Scan() || json.Unmarshal(lines.Bytes(), &info) != nil || info.Format < 1 || info.LogID == "" {
		return info, errors.New("this is not a Stride backup")
	}
	if info.Format > backupFormat {
		return info, fmt.Errorf("the backup has format %d, and this release reads %d; upgrade Stride", info.Format, backupFormat)
	}
	var count int64
	for ; lines.Scan(); count++ {
		record, err := link.ParseRecord(bytes.Clone(lines.Bytes()))
		if err != nil || record.Kind == link.KindHeader { // a header would seal the new log too soon
			var last BackupInfo
			if json.Unmarshal(lines.Bytes(), &last) == nil && last.Records != nil && *last.Records == count && !lines.Scan() && lines.Err() == nil {
				info.Records = &count
				return info, nil
			}
			break
		}
		if err := visit(record); err != nil {
			return info, err
		}
	}
	return info, fmt.Errorf("the backup is cut short or damaged after %d records", count)
}

// ReadBackup reads and checks a whole backup.
func ReadBackup(ctx context.Context, r io.Reader, work Work) (*Source, BackupInfo, error) {
	into, err := newScratch(work)
	if err != nil {
		return nil, BackupInfo{}, err
	}
	var records []link.Record
	size := 0
	info, err := scanBackup(r, func(record link.Record) error {
		if records, size = append(records, record), size+len(record.Bytes()); size < fetchBytes {
			return nil
		}
		err := into.put(records)
		records, size = records[:0], 0
		work.Progress("read", into.records)
		return errors.Join(err, context.Cause(ctx))
	})
	if err == nil {
		err = into.put(records)
	}
	if err != nil {
		return nil, info, errors.Join(err, into.remove())
	}
	return &Source{logID: info.LogID, db: into.DB, close: into.remove}, info, nil
}
