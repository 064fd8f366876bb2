package kafkalog

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"strings"
	"syscall"

	"github.com/segmentio/kafka-go"

	"stride/replication/internal/logs"
)

// explain words a failure for an operator. One cause gives one text, whichever connection met it,
// so that the node can log it once.
func (l *Log) explain(err error) error {
	var code kafka.Error
	var dns *net.DNSError
	var network *net.OpError
	switch {
	case errors.Is(err, context.Canceled), errors.Is(err, logs.ErrDamaged):
		return err
	case errors.As(err, &code):
		return l.explainCode(code)
	case errors.As(err, &dns):
		return l.unreachable("no such host " + dns.Name)
	case errors.Is(err, syscall.ECONNREFUSED):
		return l.unreachable("connection refused")
	case errors.Is(err, context.DeadlineExceeded), errors.Is(err, os.ErrDeadlineExceeded):
		return l.unreachable("no answer in time")
	case errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF), errors.Is(err, syscall.ECONNRESET), errors.Is(err, syscall.EPIPE):
		return l.unreachable("connection closed")
	case errors.As(err, &network):
		return l.unreachable(network.Err.Error())
	}
	return l.unreachable(err.Error())
}

func (l *Log) unreachable(cause string) error {
	return fmt.Errorf("cannot reach Kafka at %s (%s); check that the brokers are up and that --kafka-brokers is right",
		strings.Join(l.config.Brokers, ","), cause)
}

func (l *Log) explainCode(code kafka.Error) error {
	if code == kafka.UnknownTopicOrPartition {
		return fmt.Errorf("%s %w", l, logs.ErrMissing)
	}
	return fmt.Errorf("Kafka answered %q for %s", code.Title(), l) //nolint:staticcheck // a proper noun
}
