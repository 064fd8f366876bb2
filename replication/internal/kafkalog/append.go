package kafkalog

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strconv"

	"github.com/cespare/xxhash/v2"
	"github.com/segmentio/kafka-go"
	"github.com/segmentio/kafka-go/protocol"
	"github.com/segmentio/kafka-go/protocol/produce"

	"stride/replication/internal/logs"
)

// Append implements logs.Log, with one produce request and acks=all.
func (l *Log) Append(ctx context.Context, partition int, records [][]byte) (int64, error) {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	l.config.OnRequest("append")
	var answer produce.ResponsePartition
	sent, err := l.send(ctx, protocol.Produce, partition, func(conn io.ReadWriter, version int16) error {
		request := l.produceRequest(partition, records)
		request.Prepare(version)
		message, err := protocol.RoundTrip(conn, version, 0, clientID, request)
		if err != nil {
			return err
		}
		response, ok := message.(*produce.Response)
		if !ok || len(response.Topics) != 1 || len(response.Topics[0].Partitions) != 1 {
			return errors.New("malformed answer to a write")
		}
		answer = response.Topics[0].Partitions[0]
		return nil
	})
	if err == nil && answer.ErrorCode != 0 {
		code := kafka.Error(answer.ErrorCode)
		sent, err = !refusedBeforeWriting(code), l.explainCode(code, opWrite)
	}
	switch {
	case err == nil:
		return answer.BaseOffset + int64(len(records)), nil
	case !sent:
		return 0, fmt.Errorf("%w (%w)", err, logs.ErrNotWritten)
	}
	return 0, err
}

func (l *Log) produceRequest(partition int, records [][]byte) *produce.Request {
	batch := make([]protocol.Record, len(records))
	for i, record := range records {
		// Readers ignore the key. As it differs for every record, a topic that is set to
		// compact by mistake still drops none.
		key := strconv.AppendUint(nil, xxhash.Sum64(record), 36)
		batch[i] = protocol.Record{Key: protocol.NewBytes(key), Value: protocol.NewBytes(record)}
	}
	return &produce.Request{
		Acks:    int16(kafka.RequireAll),
		Timeout: int32(requestTimeout.Milliseconds() * 4 / 5),
		Topics: []produce.RequestTopic{{
			Topic: l.config.Topic,
			Partitions: []produce.RequestPartition{{
				Partition: int32(partition),
				RecordSet: protocol.RecordSet{Records: protocol.NewRecordReader(batch...)},
			}},
		}},
	}
}

// refusedBeforeWriting leaves out "not the leader", which a broker also says when it loses the
// lead after it has written.
func refusedBeforeWriting(code kafka.Error) bool {
	switch code {
	case kafka.NotEnoughReplicas, kafka.MessageSizeTooLarge, kafka.RecordListTooLarge,
		kafka.TopicAuthorizationFailed, kafka.InvalidTimestamp, kafka.InvalidRecord:
		return true
	}
	return false
}
