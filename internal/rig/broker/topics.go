package broker

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
)

// Every change here returns only when all running nodes show it.

// CreateTopic creates a topic with the given settings, which may be nil.
func (c *Cluster) CreateTopic(name string, partitions, replicas int, configs map[string]string) error {
	values := map[string]*string{}
	for key, value := range configs {
		values[key] = &value
	}
	return c.call("create topic "+name, func(ctx context.Context, client *kgo.Client) error {
		response, err := kadm.NewClient(client).CreateTopic(ctx, int32(partitions), int16(replicas), values, name)
		if err != nil {
			return refusal(err, response.ErrMessage)
		}
		return c.awaitPartitions(ctx, name, partitions)
	})
}

// DeleteTopic deletes a topic.
func (c *Cluster) DeleteTopic(name string) error {
	return c.call("delete topic "+name, func(ctx context.Context, client *kgo.Client) error {
		response, err := kadm.NewClient(client).DeleteTopic(ctx, name)
		if err != nil {
			return refusal(err, response.ErrMessage)
		}
		return c.settle(ctx, func(s *server) error {
			view, err := s.metadata(ctx, name)
			if err != nil {
				return err
			}
			// A client may have made a new topic of that name already.
			if topic := view.Topics[0]; topic.ErrorCode == 0 && topic.TopicID == response.ID {
				return errors.New("the topic is still listed")
			}
			return nil
		})
	})
}

// AddPartitions gives a topic more partitions, on top of those it has.
func (c *Cluster) AddPartitions(topic string, more int) error {
	return c.call("add partitions to "+topic, func(ctx context.Context, client *kgo.Client) error {
		before, err := c.anyAwake().partitions(ctx, topic)
		if err != nil {
			return err
		}
		total := len(before) + more
		responses, err := kadm.NewClient(client).UpdatePartitions(ctx, total, topic)
		if err != nil {
			return err
		}
		if response := responses[topic]; response.Err != nil {
			return refusal(response.Err, response.ErrMessage)
		}
		return c.awaitPartitions(ctx, topic, total)
	})
}

// SetConfig changes one setting of a topic. Write the value as Kafka prints it.
func (c *Cluster) SetConfig(topic, key, value string) error {
	return c.call("set "+key+" of "+topic, func(ctx context.Context, client *kgo.Client) error {
		change := []kadm.AlterConfig{{Op: kadm.SetConfig, Name: key, Value: &value}}
		responses, err := kadm.NewClient(client).AlterTopicConfigs(ctx, change, topic)
		if err != nil {
			return err
		}
		if response := responses[0]; response.Err != nil {
			return refusal(response.Err, response.ErrMessage)
		}
		return c.settle(ctx, func(s *server) error {
			config, err := s.config(ctx, topic)
			if err == nil && config[key] != value {
				return fmt.Errorf("the value is %q", config[key])
			}
			return err
		})
	})
}

// TopicConfig returns all of a topic's settings, defaults included.
func (c *Cluster) TopicConfig(topic string) (config map[string]string, err error) {
	err = c.call("read the settings of "+topic, func(ctx context.Context, _ *kgo.Client) (err error) {
		config, err = c.anyAwake().config(ctx, topic)
		return err
	})
	return config, err
}

// Partition says where a partition lives, by node number.
type Partition struct {
	Leader           int // -1 if there is none
	Replicas, InSync []int
}

// Partitions returns a topic's partitions in order, as one running node sees them.
func (c *Cluster) Partitions(topic string) (partitions []Partition, err error) {
	err = c.call("describe "+topic, func(ctx context.Context, _ *kgo.Client) error {
		listed, err := c.anyAwake().partitions(ctx, topic)
		partitions = make([]Partition, len(listed))
		for _, p := range listed {
			partitions[p.Partition] = Partition{Leader: int(p.Leader), Replicas: ints(p.Replicas), InSync: ints(p.ISR)}
		}
		return err
	})
	return partitions, err
}

// Leader returns the node that leads a partition. After a failure it waits until
// every running node names a leader that is running.
func (c *Cluster) Leader(topic string, partition int) (leader int, err error) {
	partitions, err := c.Partitions(topic)
	if err != nil {
		return 0, err
	}
	if partition < 0 || partition >= len(partitions) {
		return 0, fmt.Errorf("topic %s has no partition %d", topic, partition)
	}
	err = c.call("find a leader of "+topic, func(ctx context.Context, _ *kgo.Client) error {
		return c.settle(ctx, func(s *server) error {
			listed, err := s.partitions(ctx, topic)
			if err != nil {
				return err
			}
			for _, p := range listed {
				if leader = int(p.Leader); int(p.Partition) == partition && leader >= 0 && c.servers[leader].awake() {
					return nil
				}
			}
			return kerr.LeaderNotAvailable
		})
	})
	return leader, err
}

// awaitPartitions waits until a topic has count partitions, and each running
// leader has opened its log and so would accept a write.
func (c *Cluster) awaitPartitions(ctx context.Context, topic string, count int) error {
	return c.settle(ctx, func(s *server) error {
		listed, err := s.partitions(ctx, topic)
		if err != nil {
			return err
		}
		if len(listed) < count {
			return fmt.Errorf("%d of %d partitions are listed", len(listed), count)
		}
		var led []int32
		for _, p := range listed {
			if int(p.Leader) == s.id {
				led = append(led, p.Partition)
			}
		}
		_, err = s.offsets(ctx, topic, latest, led...)
		return err
	})
}

// refusal adds the broker's own words to its error code.
func refusal(err error, message string) error {
	if message == "" {
		return err
	}
	return fmt.Errorf("%w (%s)", err, message)
}

func ints(ids []int32) []int {
	converted := make([]int, len(ids))
	for i, id := range ids {
		converted[i] = int(id)
	}
	slices.Sort(converted)
	return converted
}
