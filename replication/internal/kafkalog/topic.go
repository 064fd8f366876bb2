package kafkalog

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/segmentio/kafka-go"
	"github.com/segmentio/kafka-go/protocol/metadata"

	"stride/replication/internal/logs"
)

// setting is a topic setting with the value that Stride needs.
type setting struct{ name, value string }

// keepSettings are those without which Kafka drops records by design.
func keepSettings() []setting {
	return []setting{
		{"cleanup.policy", "delete"},
		{"retention.ms", "-1"},
		{"retention.bytes", "-1"},
		{"unclean.leader.election.enable", "false"},
	}
}

// durableSetting makes an acknowledgement mean two copies or, with too few brokers, an fsync.
func durableSetting(replicas int) setting {
	if replicas >= 3 {
		return setting{"min.insync.replicas", "2"}
	}
	return setting{"flush.messages", "1"}
}

// minMessageBytes leaves room for the keys and framing of the largest append.
const minMessageBytes = logs.MaxAppendBytes * 3 / 2

// cluster returns the Transport's cached metadata, with the topic's partitions in order.
func (l *Log) cluster(ctx context.Context) (*metadata.Response, error) {
	message, err := l.transport.RoundTrip(ctx, l.client.Addr, &metadata.Request{TopicNames: []string{l.config.Topic}})
	if closed(err) && l.config.Security.SASL == "" { // a listener with SASL hangs up without a word
		return nil, fmt.Errorf("%w, and set --kafka-sasl if they want a password", l.explain(err))
	}
	if err != nil {
		return nil, l.explain(err)
	}
	return message.(*metadata.Response), nil
}

func (l *Log) describe(ctx context.Context) (metadata.ResponseTopic, error) {
	cluster, err := l.cluster(ctx)
	if err != nil {
		return metadata.ResponseTopic{}, err
	}
	topic := cluster.Topics[0]
	if topic.ErrorCode != 0 {
		return metadata.ResponseTopic{}, l.explainCode(kafka.Error(topic.ErrorCode), opDescribe)
	}
	if len(topic.Partitions) == 0 {
		return topic, l.explainCode(kafka.UnknownTopicOrPartition, opDescribe)
	}
	return topic, nil
}

// Partitions implements logs.Log.
func (l *Log) Partitions(ctx context.Context) (int, error) {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	topic, err := l.describe(ctx)
	return len(topic.Partitions), err
}

// Create implements logs.Log.
func (l *Log) Create(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, 2*requestTimeout)
	defer cancel()
	if _, err := l.describe(ctx); !errors.Is(err, logs.ErrMissing) {
		return err
	}
	replicas := l.config.Replicas
	if replicas == 0 {
		cluster, err := l.cluster(ctx)
		if err != nil {
			return err
		}
		replicas = min(len(cluster.Brokers), 3)
	}
	topic := kafka.TopicConfig{Topic: l.config.Topic, NumPartitions: l.config.Partitions, ReplicationFactor: replicas}
	for _, s := range append(keepSettings(), durableSetting(replicas)) {
		topic.ConfigEntries = append(topic.ConfigEntries, kafka.ConfigEntry{ConfigName: s.name, ConfigValue: s.value})
	}
	response, err := l.client.CreateTopics(ctx, &kafka.CreateTopicsRequest{Topics: []kafka.TopicConfig{topic}})
	if err == nil {
		err = response.Errors[l.config.Topic]
	}
	if errors.Is(err, kafka.TopicAuthorizationFailed) || errors.Is(err, kafka.ClusterAuthorizationFailed) || errors.Is(err, kafka.PolicyViolation) {
		return fmt.Errorf("%s does not exist, and Kafka does not let %s create it; have it created with the commands that `stride kafka plan` prints, or check %s",
			l, l.principal(), l.topicFlag())
	}
	if err != nil && !errors.Is(err, kafka.TopicAlreadyExists) {
		return fmt.Errorf("create the topic with %d replicas: %w", replicas, l.explain(err))
	}
	return nil
}

var errSettingsHidden = errors.New("its settings cannot be checked")

// Check implements logs.Log. Settings that Kafka will not show count as unsafe.
func (l *Log) Check(ctx context.Context) error {
	err := l.checkSettings(ctx)
	if l.config.SkipSettingsCheck && errors.Is(err, errSettingsHidden) {
		return nil
	}
	return err
}

func (l *Log) checkSettings(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	topic, err := l.describe(ctx)
	if err != nil {
		return err
	}
	actual, err := l.settings(ctx)
	if err != nil {
		return err
	}
	replicas := len(topic.Partitions[0].ReplicaNodes)
	for _, partition := range topic.Partitions {
		replicas = min(replicas, len(partition.ReplicaNodes))
	}
	var found, fixes []string
	for _, fix := range missingSettings(actual, replicas) {
		found = append(found, fix.name+"="+actual.value(fix.name))
		fixes = append(fixes, fix.name+"="+fix.value)
	}
	if len(fixes) == 0 {
		return nil
	}
	return fmt.Errorf("%s %w, as it has %s; fix it with: kafka-configs.sh --bootstrap-server %s --alter --topic %s --add-config %s",
		l, logs.ErrUnsafe, strings.Join(found, " and "), l.config.Brokers[0], l.config.Topic, strings.Join(fixes, ","))
}

type settings []kafka.DescribeConfigResponseConfigEntry

func (s settings) value(name string) string {
	for _, entry := range s {
		if entry.ConfigName == name {
			return entry.ConfigValue
		}
	}
	return ""
}

func (s settings) number(name string) int {
	n, _ := strconv.Atoi(s.value(name))
	return n
}

func (l *Log) settings(ctx context.Context) (settings, error) {
	response, err := l.client.DescribeConfigs(ctx, &kafka.DescribeConfigsRequest{
		Resources: []kafka.DescribeConfigRequestResource{{ResourceType: kafka.ResourceTypeTopic, ResourceName: l.config.Topic}},
	})
	if err == nil && len(response.Resources) != 1 {
		err = errors.New("malformed answer")
	}
	if err == nil {
		err = response.Resources[0].Error
	}
	if errors.Is(err, kafka.TopicAuthorizationFailed) {
		return nil, fmt.Errorf("%s %w unnoticed, as Kafka denies %s DescribeConfigs and so %w; grant that ACL, "+
			"or have them compared with `stride kafka plan` and add --kafka-skip-settings-check", l, logs.ErrUnsafe, l.principal(), errSettingsHidden)
	}
	if err != nil {
		return nil, l.explain(err)
	}
	return response.Resources[0].ConfigEntries, nil
}

// missingSettings returns what must be set before the topic is safe to write to.
func missingSettings(actual settings, replicas int) (fixes []setting) {
	for _, want := range keepSettings() {
		if actual.value(want.name) != want.value {
			fixes = append(fixes, want)
		}
	}
	// A broker caps min.insync.replicas at the replica count, so 2 with one replica protects nothing.
	replicated := min(actual.number("min.insync.replicas"), replicas) >= 2
	if !replicated && actual.number("flush.messages") != 1 {
		fixes = append(fixes, durableSetting(replicas))
	}
	if size := actual.number("max.message.bytes"); size > 0 && size < minMessageBytes {
		fixes = append(fixes, setting{"max.message.bytes", "1048588"})
	}
	return fixes
}
