// Package kafkalog is the log as a Kafka topic, and the only package that imports kafka-go.
//
// It uses that library's Transport for connections, SASL and metadata, and none of its Writer,
// Reader or Conn: they default to unacknowledged writes, skip deleted records in silence, and ask
// brokers to create missing topics.
package kafkalog

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"strings"
	"sync/atomic"
	"time"

	"github.com/segmentio/kafka-go"
	"github.com/segmentio/kafka-go/protocol"

	"stride/replication/internal/logs"
)

const (
	clientID = "stride"
	// requestTimeout bounds every request, beyond the time that a fetch asks the broker to wait.
	requestTimeout = 5 * time.Second
	// metadataTTL bounds the wait for news of a new leader, which kafka-go learns only on a timer.
	// It is also that request's timeout, so it must stay well above a round trip between regions.
	metadataTTL = 1500 * time.Millisecond
)

// Config says where the topic is, and how to create it.
type Config struct {
	Brokers []string
	Topic   string
	// Partitions and Replicas are used only by Create. With 0 replicas it takes 3, or one per broker.
	Partitions int
	Replicas   int
	Security   Security
	// SkipSettingsCheck lets Check pass when Kafka refuses to show the settings.
	SkipSettingsCheck bool
	// OnRequest, if set, is told of every request: "append", "fetch" or "end".
	OnRequest func(op string)

	clicks bool
}

// ForClicks returns the configuration of the click log that goes with a link topic. It has one
// partition. An empty topic means the default name.
func (c Config) ForClicks(topic string) Config {
	if topic == "" {
		topic = c.Topic + ".clicks"
	}
	c.Topic, c.Partitions, c.OnRequest, c.clicks = topic, 1, nil, true
	return c
}

// Log implements logs.Log.
type Log struct {
	config    Config
	transport *kafka.Transport
	client    *kafka.Client
}

var _ logs.Log = (*Log)(nil)

// Open prepares a connection pool. It does not wait for a broker.
func Open(config Config) (*Log, error) {
	if len(config.Brokers) == 0 {
		return nil, errors.New("no Kafka broker is named; set --kafka-brokers, as in 127.0.0.1:9092")
	}
	for _, broker := range config.Brokers {
		if _, port, err := net.SplitHostPort(broker); err != nil || port == "" {
			return nil, fmt.Errorf("the broker %q in --kafka-brokers is not HOST:PORT, as in 127.0.0.1:9092", broker)
		}
	}
	if err := checkTopicName(config.Topic); err != nil {
		return nil, err
	}
	mechanism, err := config.Security.mechanism()
	if err != nil {
		return nil, err
	}
	tlsConfig, err := config.Security.tlsConfig()
	if err != nil {
		return nil, err
	}
	if config.OnRequest == nil {
		config.OnRequest = func(string) {}
	}
	transport := &kafka.Transport{
		ClientID:       clientID,
		Dial:           dialer{config.Security, tlsConfig}.dial,
		SASL:           mechanism,
		DialTimeout:    3 * time.Second,
		MetadataTTL:    metadataTTL,
		MetadataTopics: []string{config.Topic},
	}
	client := &kafka.Client{Addr: kafka.TCP(config.Brokers...), Transport: transport, Timeout: 2 * requestTimeout}
	return &Log{config: config, transport: transport, client: client}, nil
}

func checkTopicName(topic string) error {
	if !validTopic(topic) {
		return fmt.Errorf("%q cannot be a Kafka topic; use 1 to 249 of A-Z, a-z, 0-9, '.', '_' and '-'", topic)
	}
	return nil
}

func validTopic(topic string) bool {
	const allowed = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._-"
	return strings.Trim(topic, ".") != "" && len(topic) <= 249 && strings.Trim(topic, allowed) == ""
}

func (l *Log) String() string { return "topic " + l.config.Topic }

// Close drops the connections.
func (l *Log) Close() error {
	l.transport.CloseIdleConnections()
	return nil
}

// exchange is a request that speaks for itself on one of the Transport's connections.
// That shows whether it was ever sent, and lets it read the answer its own way.
type exchange struct {
	api       protocol.ApiKey
	topic     string
	partition int // the request goes to its leader
	talk      func(conn io.ReadWriter, version int16) error

	version int16
	claimed atomic.Bool // by the connection to send it, or by the caller to give it up
}

var errNoMetadata = errors.New("no metadata for the topic")

func (e *exchange) ApiKey() protocol.ApiKey                 { return e.api }
func (e *exchange) Required(map[protocol.ApiKey]int16) bool { return true }
func (e *exchange) Prepare(version int16)                   { e.version = version }

func (e *exchange) Broker(cluster protocol.Cluster) (protocol.Broker, error) {
	partition, found := cluster.Topics[e.topic].Partitions[int32(e.partition)]
	if !found {
		return protocol.Broker{}, errNoMetadata
	}
	broker, found := cluster.Brokers[partition.Leader]
	if !found {
		return broker, kafka.LeaderNotAvailable
	}
	return broker, nil
}

func (e *exchange) RawExchange(conn io.ReadWriter) (protocol.Message, error) {
	if !e.claimed.CompareAndSwap(false, true) {
		return nil, context.Canceled
	}
	return e, e.talk(conn, e.version)
}

// send runs talk on a connection to a partition's leader. After an error, sent says whether talk
// began; it may then still be running.
func (l *Log) send(ctx context.Context, api protocol.ApiKey, partition int, talk func(io.ReadWriter, int16) error) (sent bool, err error) {
	e := &exchange{api: api, topic: l.config.Topic, partition: partition, talk: talk}
	if _, err = l.transport.RoundTrip(ctx, l.client.Addr, e); err == nil {
		return true, nil
	}
	sent = !e.claimed.CompareAndSwap(false, true)
	if !errors.Is(err, errNoMetadata) {
		return sent, l.explain(err)
	}
	if _, err = l.describe(ctx); err == nil {
		err = fmt.Errorf("a partition of %s %w", l, logs.ErrMissing)
	}
	return sent, err
}
