package kafkalog

import (
	"context"
	"errors"
	"io"
	"slices"
	"sync"

	"github.com/segmentio/kafka-go"
	"github.com/segmentio/kafka-go/protocol"
	"github.com/segmentio/kafka-go/protocol/listoffsets"
)

// Ends implements logs.Log, with one request to each leader.
func (l *Log) Ends(ctx context.Context, partitions []int, report func(int, int64, error)) {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	var wg sync.WaitGroup
	for _, group := range l.groupByLeader(ctx, partitions) {
		wg.Go(func() { l.listOffsets(ctx, group, kafka.LastOffset, report) })
	}
	wg.Wait()
}

func (l *Log) groupByLeader(ctx context.Context, partitions []int) map[int32][]int {
	groups := map[int32][]int{}
	topic, _ := l.describe(ctx) // the request itself will meet any error again
	for _, partition := range partitions {
		leader := int32(-1)
		if partition < len(topic.Partitions) {
			leader = topic.Partitions[partition].LeaderID
		}
		groups[leader] = append(groups[leader], partition)
	}
	return groups
}

// listOffsets asks the common leader of some partitions for their first or last offsets.
func (l *Log) listOffsets(ctx context.Context, partitions []int, which int64, report func(int, int64, error)) {
	l.config.OnRequest("end")
	topic := listoffsets.RequestTopic{Topic: l.config.Topic}
	for _, partition := range partitions {
		topic.Partitions = append(topic.Partitions,
			listoffsets.RequestPartition{Partition: int32(partition), CurrentLeaderEpoch: -1, Timestamp: which})
	}
	var answers []listoffsets.ResponsePartition
	_, err := l.send(ctx, protocol.ListOffsets, partitions[0], func(conn io.ReadWriter, version int16) error {
		request := &listoffsets.Request{ReplicaID: -1, Topics: []listoffsets.RequestTopic{topic}}
		message, err := protocol.RoundTrip(conn, version, 0, clientID, request)
		if response, ok := message.(*listoffsets.Response); ok && err == nil && len(response.Topics) == 1 {
			answers = response.Topics[0].Partitions
		}
		return err
	})
	for _, partition := range partitions {
		if err != nil {
			report(partition, 0, err)
			continue
		}
		i := slices.IndexFunc(answers, func(a listoffsets.ResponsePartition) bool { return int(a.Partition) == partition })
		switch {
		case i >= 0 && answers[i].ErrorCode != 0:
			report(partition, 0, l.explainCode(kafka.Error(answers[i].ErrorCode), opDescribe))
		case i < 0 || answers[i].Offset < 0:
			report(partition, 0, errors.New("the broker gave no end offset"))
		default:
			report(partition, answers[i].Offset, nil)
		}
	}
}
