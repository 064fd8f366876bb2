package service

import (
	"context"
	"fmt"
	"io"

	"stride/replication"
)

// Backup returns a function that writes every record. Unless stale is allowed, that includes all
// that were acknowledged before the call.
func (s *Service) Backup(ctx context.Context, allowStale bool) (func(io.Writer) error, error) {
	if err := s.Follower.BarrierAll(ctx); err != nil && !allowStale {
		return nil, unavailable(fmt.Errorf("%w. To save what this control holds all the same, use --stale", err))
	}
	source, err := s.Index.Source()
	if err != nil {
		return nil, unavailable(err)
	}
	return func(w io.Writer) error {
		err := replication.WriteBackup(ctx, source, w)
		if err != nil && ctx.Err() == nil {
			s.Logger.Error("a backup failed", "cause", err)
		}
		return err
	}, nil
}
