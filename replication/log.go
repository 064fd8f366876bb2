// Package replication moves records between the log, which is the only truth, and the nodes.
// A Writer appends; a Follower applies the log to a node's store, and offers the barrier that
// makes a read as fresh as the log.
package replication

import (
	"context"
	"errors"
	"log/slog"
	"os"
	"path/filepath"

	"github.com/cockroachdb/pebble/v2/vfs"

	"stride/replication/internal/kafkalog"
	"stride/replication/internal/locallog"
	"stride/replication/internal/logs"
)

// Log is a Kafka topic or a local file.
type Log = logs.Log

// KafkaConfig says where a topic is, and how to create it.
type KafkaConfig = kafkalog.Config

type (
	// KafkaRole is a kind of node, and so a set of rights.
	KafkaRole = kafkalog.Role
	// KafkaOperation is a right on a topic.
	KafkaOperation = kafkalog.Operation
	// KafkaTopicPlan is a topic as a control would create it.
	KafkaTopicPlan = kafkalog.TopicPlan
	// KafkaFinding is the result of one of AuditKafka's checks.
	KafkaFinding = kafkalog.Finding
)

// The roles, and the verdict of a check that failed.
const (
	KafkaControl = kafkalog.Control
	KafkaEdge    = kafkalog.Edge
	KafkaFailed  = kafkalog.Failed
)

var (
	// ErrNotWritten marks a failed write that is certain never to take effect.
	ErrNotWritten = logs.ErrNotWritten
	// ErrOutcomeUnknown marks a failed write that may have taken effect, or may yet.
	ErrOutcomeUnknown = errors.New("the write may or may not have taken effect")
)

// OpenKafka returns the log in a Kafka topic. It does not wait for a broker.
func OpenKafka(config KafkaConfig) (Log, error) {
	log, err := kafkalog.Open(config)
	if err != nil {
		return nil, err
	}
	return log, nil
}

// AuditKafka checks that a role could work with some topics. It creates and writes nothing.
func AuditKafka(ctx context.Context, role KafkaRole, topics []KafkaConfig) ([]KafkaFinding, error) {
	return kafkalog.Audit(ctx, role, topics)
}

// OpenLocal opens or creates the local log of a data directory.
func OpenLocal(dataDir string, logger *slog.Logger) (Log, error) {
	return openFile(localPath(dataDir), logger)
}

// OpenLocalClicks opens or creates the click log of a data directory.
func OpenLocalClicks(dataDir string, logger *slog.Logger) (Log, error) {
	return openFile(filepath.Join(dataDir, "log", "clicks.log"), logger)
}

func openFile(path string, logger *slog.Logger) (Log, error) {
	log, err := locallog.Open(vfs.Default, path, logger)
	if err != nil {
		return nil, err
	}
	return log, nil
}

// HasLocal reports whether a data directory holds a local log.
func HasLocal(dataDir string) bool {
	_, err := os.Stat(localPath(dataDir))
	return err == nil
}

func localPath(dataDir string) string { return filepath.Join(dataDir, "log", "links.log") }
