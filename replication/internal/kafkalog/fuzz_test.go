package kafkalog

import (
	"bytes"
	"encoding/binary"
	"hash/crc32"
	"slices"
	"testing"
	"time"

	"github.com/segmentio/kafka-go/protocol"
	"github.com/segmentio/kafka-go/protocol/fetch"

	"stride/replication/internal/logs"
)

const (
	codecs = 5 // none, gzip, snappy, lz4 and zstd
	// The checksum of a batch, and what it covers.
	checksumAt, checkedFrom = 17, 21
)

// encodeFetch has kafka-go write the answer to a fetch, with one batch that starts at offset 0.
func encodeFetch(t testing.TB, codec uint8, values ...[]byte) []byte {
	var records []protocol.Record
	for _, value := range values {
		records = append(records, protocol.Record{Time: time.Unix(1, 0), Key: protocol.NewBytes([]byte("key")), Value: protocol.NewBytes(value)})
	}
	var buf bytes.Buffer
	err := protocol.WriteResponse(&buf, fetchVersion, 1, &fetch.Response{Topics: []fetch.ResponseTopic{{
		Topic: "links",
		Partitions: []fetch.ResponsePartition{{
			HighWatermark: int64(len(values)), AbortedTransactions: []fetch.ResponseTransaction{{ProducerID: 1}},
			RecordSet: protocol.RecordSet{Version: 2, Attributes: protocol.Attributes(codec % codecs), Records: protocol.NewRecordReader(records...)},
		}},
	}}})
	if err != nil {
		t.Fatal(err)
	}
	return buf.Bytes()[4:]
}

func sampleFetch(t testing.TB, codec uint8) []byte {
	return encodeFetch(t, codec, []byte(`{"format":1}`), nil, bytes.Repeat([]byte("link"), 50))
}

func FuzzParseFetch(f *testing.F) {
	f.Add(sampleFetch(f, 0))
	f.Add(sampleFetch(f, 0)[:40])
	f.Add([]byte("\x00\x00\x00\x01\x00\x00\x00\x00\x00\x06"))
	f.Fuzz(func(t *testing.T, response []byte) {
		answer, err := parseFetch(response)
		if err != nil || answer.code != 0 {
			return
		}
		if !bytes.Contains(response, answer.batches) {
			t.Fatalf("the batches %x are not in the answer", answer.batches)
		}
		_, _ = parseBatches(answer.batches, 0)
	})
}

// FuzzParseBatches mends the checksum, so that changed bytes reach the code behind it.
func FuzzParseBatches(f *testing.F) {
	for codec := range uint8(codecs) {
		answer, _ := parseFetch(sampleFetch(f, codec))
		f.Add(answer.batches, int64(codec%3))
	}
	f.Fuzz(func(t *testing.T, batch []byte, from int64) {
		if batch = bytes.Clone(batch); len(batch) >= checkedFrom {
			binary.BigEndian.PutUint32(batch[8:], uint32(len(batch)-12))
			binary.BigEndian.PutUint32(batch[checksumAt:], crc32.Checksum(batch[checkedFrom:], castagnoli))
		}
		entries, err := parseBatches(batch, from)
		if err != nil && len(entries) > 0 {
			t.Fatalf("%d entries come with the error %v", len(entries), err)
		}
		for _, entry := range entries {
			if entry.Offset < from || entry.Next != entry.Offset+1 {
				t.Fatalf("from %d: got %+v", from, entry)
			}
		}
	})
}

// FuzzFetchRoundTrip reads what kafka-go wrote: whole, cut short, and with a changed byte.
func FuzzFetchRoundTrip(f *testing.F) {
	for codec := range uint8(codecs) {
		f.Add([]byte("first,,third"), codec, codec%3, uint16(codec)*13)
	}
	f.Fuzz(func(t *testing.T, text []byte, codec, skip uint8, at uint16) {
		values := bytes.Split(text, []byte(","))
		answer, err := parseFetch(encodeFetch(t, codec, values...))
		if err != nil || answer.code != 0 || answer.start != 0 || answer.end != int64(len(values)) {
			t.Fatalf("got %+v, %v", answer, err)
		}
		batch, want := answer.batches, values[min(int(skip), len(values)):]
		entries, err := parseBatches(slices.Concat(batch, batch[:int(at)%len(batch)]), int64(skip))
		if err != nil || !slices.EqualFunc(entries, want, func(e logs.Entry, value []byte) bool { return bytes.Equal(e.Value, value) }) {
			t.Fatalf("got %+v, %v, want %q", entries, err, want)
		}
		batch[checksumAt+int(at)%(len(batch)-checksumAt)] ^= 1
		if entries, err := parseBatches(batch, 0); err == nil {
			t.Fatalf("a changed batch gives %+v", entries)
		}
	})
}
