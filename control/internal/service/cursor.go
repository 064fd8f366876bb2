package service

import (
	"encoding/base64"

	"stride/control/internal/index"
	"stride/internal/api"
)

// A cursor is the place of the last link that a call examined, which may be one that the caller
// must not learn of. For such a caller it is encrypted, with a key that all controls share.

func (c *Caller) seesEveryLink() bool { return c.Has(api.ScopeRead) && c.Domain == "" }

func (s *Service) cursorAt(caller Caller, place []byte) string {
	if place != nil && !caller.seesEveryLink() {
		place = s.cursors.Seal(nil, nil, place, nil)
	}
	return base64.RawURLEncoding.EncodeToString(place)
}

func (s *Service) placeOf(caller Caller, cursor string) ([]byte, error) {
	place, err := base64.RawURLEncoding.DecodeString(cursor)
	if err == nil && !caller.seesEveryLink() {
		place, err = s.cursors.Open(nil, nil, place, nil)
	}
	if err != nil || !index.IsPlace(place) {
		return nil, badCursor()
	}
	return place, nil
}

func badCursor() error {
	return refuse(api.Invalid, "the cursor is not valid; pass next_cursor from the previous page")
}
