package service

import (
	"testing"

	"stride/control/internal/index"
	"stride/internal/api"
	"stride/link"
)

func TestThePasswordOfAnotherKeysLinkIsNeverTried(t *testing.T) {
	holder := index.Entry{Code: "x", Version: 1, Link: link.Link{URL: "https://example.com/", CreatedBy: "owner", Options: link.Options{PasswordHash: "hash"}}}
	c := &claim{Result: Result{Entry: holder}, password: "guess"}
	c.Entry.CreatedBy = "other"
	defer func() {
		if recover() != nil {
			t.Error("the password was tried")
		}
	}()
	var cannotHash *Service
	if cannotHash.meet(c, holder); c.Problem == nil || c.Problem.Type != api.CodeTaken {
		t.Errorf("got %v, want that the code is taken", c.Problem)
	}
}
