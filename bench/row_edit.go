package main

import (
	"bytes"
	"context"
	"fmt"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"stride/bench/internal/report"
	"stride/internal/rig/node"
	"stride/loadtest"
)

const (
	editsPerRound = 50
	warmUpEdits   = 100
	editTimeout   = 30 * time.Second
)

func (l *lab) editRow(ctx context.Context, s *report.Section) error {
	hot, err := l.headline(ctx)
	if err != nil {
		return err
	}
	defer l.scope()()
	control, err := l.startControl(ctx, l.cores.Rest, hot.corpus)
	if err != nil {
		return err
	}
	bare, err := l.newBareTrip()
	if err != nil {
		return err
	}
	if err := l.rest(ctx, control.PID()); err != nil {
		return err
	}
	v := newVisitor(hot.addr)
	defer v.close()
	var sinceAck, sinceSent, trips []float64
	for i := range warmUpEdits + editsPerRound*l.slices {
		ack, sent, err := timeEdit(ctx, control.API(), v, i)
		if err != nil {
			return err
		}
		trip, err := bare.time(ctx)
		if err != nil {
			return fmt.Errorf("bare Kafka trip: %w", err)
		}
		if i >= warmUpEdits {
			sinceAck, sinceSent, trips = append(sinceAck, micros(ack)), append(sinceSent, micros(sent)), append(trips, micros(trip))
		}
	}

	s.Column("p50, µs", 0)
	s.Column("p99, µs", 0)
	s.Column("p99 × Kafka", 2)
	ratio := func(times []float64) float64 { return report.Quantile(times, 0.99) / report.Quantile(trips, 0.99) }
	line := func(name string, times []float64) {
		s.Line(name, report.Of(times...), report.Of(report.Quantile(times, 0.99)), report.Of(ratio(times)))
	}
	line("edit acknowledged until visible", sinceAck)
	line("edit sent until visible", sinceSent)
	line("bare Kafka, produce to consume", trips)
	s.Note("%s edits alternate with as many bare trips. Each edited link is in the edge's hot tier, and is visited without "+
		"pause until its target changes.", count(len(trips)))
	s.Note("The bare trip uses franz-go (Stride uses kafka-go), with no linger, `acks=all` and `flush.messages=1`.")
	s.Judge("edit acknowledged until visible, p99", "at most 3 × a bare Kafka trip",
		report.Number(ratio(sinceAck), 2), ratio(sinceAck) <= 3, 0)
	return nil
}

// timeEdit creates a link, brings it into the hot tier, and changes its target.
func timeEdit(ctx context.Context, api *node.Client, v *visitor, serial int) (sinceAck, sinceSent time.Duration, err error) {
	link, err := api.Create(ctx, node.NewLink{URL: fmt.Sprintf("https://example.com/before/%d", serial)})
	if err != nil {
		return 0, 0, err
	}
	if err := v.expect(loadtest.Link{Code: link.Code, URL: link.URL}); err != nil {
		return 0, 0, err
	}
	target := fmt.Sprintf("https://example.com/after/%d", serial)
	sent := time.Now()
	if _, err := api.Edit(ctx, link.Code, node.Change{URL: target}); err != nil {
		return 0, 0, err
	}
	for acknowledged := time.Now(); time.Since(acknowledged) < editTimeout && ctx.Err() == nil; {
		if err := v.visit(link.Code); err != nil {
			return 0, 0, err
		}
		switch v.location() {
		case target:
			return time.Since(acknowledged), time.Since(sent), nil
		case link.URL:
		default:
			return 0, 0, fmt.Errorf("during an edit /%s answered %d to %q", link.Code, v.answer.StatusCode(), v.location())
		}
	}
	return 0, 0, fmt.Errorf("an edit of /%s did not reach the edge within %v", link.Code, editTimeout)
}

// A bareTrip sends a record the size of an edit to a consumer that is waiting.
type bareTrip struct {
	topic              string
	producer, consumer *kgo.Client
}

func (l *lab) newBareTrip() (t bareTrip, err error) {
	t.topic = l.newName("trips")
	if err := l.kafka.CreateTopic(t.topic, 1, 1, map[string]string{"flush.messages": "1", "retention.ms": "-1"}); err != nil {
		return t, err
	}
	if t.producer, err = l.kafkaClient(); err != nil {
		return t, err
	}
	l.onClose(t.producer.Close)
	if t.consumer, err = l.kafkaClient(kgo.ConsumeTopics(t.topic)); err != nil {
		return t, err
	}
	l.onClose(t.consumer.Close)
	return t, nil
}

func (t bareTrip) time(ctx context.Context) (time.Duration, error) {
	ctx, cancel := context.WithTimeout(ctx, editTimeout)
	defer cancel()
	record := &kgo.Record{Topic: t.topic, Value: bytes.Repeat([]byte("x"), 250)}
	produced := make(chan error, 1)
	start := time.Now()
	t.producer.Produce(ctx, record, func(_ *kgo.Record, err error) { produced <- err })
	for {
		if fetches := t.consumer.PollFetches(ctx); fetches.Err() != nil {
			return 0, fetches.Err()
		} else if fetches.NumRecords() > 0 {
			elapsed := time.Since(start)
			return elapsed, <-produced
		}
	}
}
