package service

import (
	"context"

	"stride/control/internal/index"
	"stride/internal/api"
	"stride/link"
)

// Export returns what walks through every link that was acknowledged before the call, deleted ones
// too. The order depends only on the links' names.
func (s *Service) Export(ctx context.Context) (walk func(visit func(*api.Exported) error) error, err error) {
	if err := s.Follower.BarrierAll(ctx); err != nil {
		return nil, unavailable(err)
	}
	if _, _, err := s.freshClicks(ctx); err != nil {
		s.Logger.Warn("an export may lack clicks", "cause", err)
	}
	return func(visit func(*api.Exported) error) error {
		err := s.Index.EachRecord(link.KindLink, "", func(r link.Record) (bool, error) {
			e := index.EntryOf(&r)
			if e.Unreadable != nil {
				return false, unreadable(&e)
			}
			l := api.Exported{Format: api.ExportFormat, Code: e.Code, Domain: e.Domain, ShortURL: s.ShortURL(&e), Deleted: e.Deleted, Erased: e.Erased}
			if !e.Erased {
				l.URL, l.CreatedAt, l.CreatedBy, l.Unlisted, l.Options = e.URL, e.CreatedAt, e.CreatedBy, e.Unlisted, ShowOptions(&e.Options)
				l.PasswordHash, l.UsedUp, l.Clicks = e.PasswordHash, e.UsedUp, e.ImportedClicks+s.ownClicks(&e)
			}
			return true, visit(&l)
		})
		if err != nil && ctx.Err() == nil {
			s.Logger.Error("an export failed", "cause", err)
		}
		return err
	}, nil
}
