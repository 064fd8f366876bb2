package main

import (
	"context"
	"errors"
	"sync/atomic"

	"github.com/twmb/franz-go/pkg/kgo"
	"golang.org/x/sync/errgroup"
)

// kafkaClient returns a client that sends each record at once, to the partition
// that it names, and waits for all replicas.
func (l *lab) kafkaClient(options ...kgo.Opt) (*kgo.Client, error) {
	return kgo.NewClient(append(options,
		kgo.SeedBrokers(l.kafka.Addrs()...),
		kgo.RequiredAcks(kgo.AllISRAcks()),
		kgo.ProducerLinger(0),
		kgo.ProducerBatchCompression(kgo.NoCompression()),
		kgo.RecordPartitioner(kgo.ManualPartitioner()),
		kgo.DisableIdempotentWrite(),
		kgo.DisableClientMetrics(),
	)...)
}

// copySingly copies a topic verbatim into a new one in which every Kafka batch
// holds one record. Creates made one at a time would leave the same log, but
// would take minutes.
func (l *lab) copySingly(ctx context.Context, from string) (topic string, err error) {
	partitions, err := l.kafka.Partitions(from)
	if err != nil {
		return "", err
	}
	topic = l.newName("singles")
	if err := l.kafka.CreateTopic(topic, len(partitions), 1, map[string]string{"retention.ms": "-1"}); err != nil {
		return "", err
	}
	var watch batchWatch
	client, err := l.kafkaClient(kgo.WithHooks(&watch))
	if err != nil {
		return "", err
	}
	defer client.Close()
	group, ctx := errgroup.WithContext(ctx)
	for partition := range partitions {
		group.Go(func() error {
			records, err := l.kafka.Records(from, partition)
			for i := 0; i < len(records) && err == nil; i++ {
				record := &kgo.Record{Topic: topic, Partition: int32(partition), Key: records[i].Key, Value: records[i].Value}
				err = client.ProduceSync(ctx, record).FirstErr()
			}
			return err
		})
	}
	if err = group.Wait(); err == nil && watch.merged.Load() {
		err = errors.New("the Kafka client put several records in one batch")
	}
	return topic, err
}

// batchWatch notices a batch of more than one record.
type batchWatch struct{ merged atomic.Bool }

var _ kgo.HookProduceBatchWritten = (*batchWatch)(nil)

func (w *batchWatch) OnProduceBatchWritten(_ kgo.BrokerMetadata, _ string, _ int32, batch kgo.ProduceBatchMetrics) {
	if batch.NumRecords > 1 {
		w.merged.Store(true)
	}
}
