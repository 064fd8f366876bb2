package kafkalog

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/segmentio/kafka-go"
	"github.com/segmentio/kafka-go/protocol"
	"github.com/segmentio/kafka-go/protocol/fetch"

	"stride/replication/internal/logs"
)

const (
	// fetchVersion is the last that only a leader answers. From 11 on, a demoted broker that lags would too.
	fetchVersion = 10
	// maxResponseBytes also bounds what one compressed batch may expand to.
	maxResponseBytes = 128 << 20
)

// Fetch implements logs.Log.
func (l *Log) Fetch(ctx context.Context, partition int, from int64, maxBytes int, wait time.Duration) (logs.Page, error) {
	ctx, cancel := context.WithTimeout(ctx, wait+requestTimeout)
	defer cancel()
	l.config.OnRequest("fetch")
	request := &fetch.Request{
		ReplicaID: -1, SessionEpoch: -1,
		MaxWaitTime: int32(wait.Milliseconds()), MinBytes: 1, MaxBytes: int32(maxBytes),
		Topics: []fetch.RequestTopic{{Topic: l.config.Topic, Partitions: []fetch.RequestPartition{{
			Partition: int32(partition), CurrentLeaderEpoch: -1, FetchOffset: from, LogStartOffset: -1, PartitionMaxBytes: int32(maxBytes),
		}}}},
	}
	var response []byte
	_, err := l.send(ctx, protocol.Fetch, partition, func(conn io.ReadWriter, _ int16) (err error) {
		if err = protocol.WriteRequest(conn, fetchVersion, 0, clientID, request); err == nil {
			response, err = readResponse(conn)
		}
		return err
	})
	if err != nil {
		return logs.Page{}, err
	}
	answer, err := parseFetch(response)
	switch {
	case err != nil:
		return logs.Page{}, err
	case answer.code == kafka.OffsetOutOfRange:
		return l.outOfRange(ctx, partition)
	case answer.code != 0:
		return logs.Page{}, l.explainCode(answer.code, opRead)
	case answer.start > 0:
		return logs.Page{}, l.startGone(partition, answer.start)
	}
	entries, err := parseBatches(answer.batches, from)
	return logs.Page{Entries: entries, End: answer.end}, err
}

func readResponse(conn io.Reader) ([]byte, error) {
	var head [4]byte
	if _, err := io.ReadFull(conn, head[:]); err != nil {
		return nil, err
	}
	size := binary.BigEndian.Uint32(head[:])
	if size > maxResponseBytes {
		return nil, errors.New("the answer is too large to be Kafka's")
	}
	response := make([]byte, size)
	_, err := io.ReadFull(conn, response)
	return response, err
}

// outOfRange finds out on which side of the partition an offset fell.
func (l *Log) outOfRange(ctx context.Context, partition int) (page logs.Page, err error) {
	l.listOffsets(ctx, []int{partition}, kafka.FirstOffset, func(_ int, start int64, failure error) {
		if err = failure; start > 0 {
			err = l.startGone(partition, start)
		}
	})
	if err == nil {
		page.End, err = logs.End(ctx, l, partition)
	}
	return page, err
}

func (l *Log) startGone(partition int, start int64) error {
	return fmt.Errorf("%w: partition %d of %s begins at offset %d, so records were deleted or have expired",
		logs.ErrStartGone, partition, l, start)
}
