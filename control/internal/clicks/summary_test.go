package clicks

import (
	"bytes"
	"testing"

	"stride/link"
)

func FuzzSummary(f *testing.F) {
	var s Summary
	s.count(&link.Group{Referrer: "t.co", Country: "DE"}, "eu", 300, maxLinkReferrers)
	s.count(&link.Group{Bot: true}, "eu", 2, maxLinkReferrers)
	f.Add(s.appendTo(nil))
	f.Add([]byte{1, 1, 0, 0xff, 0xff, 0xff, 0xff, 0x0f})
	f.Fuzz(func(t *testing.T, value []byte) {
		first := reader{rest: value}
		read := first.summary()
		again := reader{rest: read.appendTo(nil)}
		if reread := again.summary(); again.err != nil || !bytes.Equal(reread.appendTo(nil), read.appendTo(nil)) {
			t.Errorf("%+v reads back as %+v: %v", read, reread, again.err)
		}
	})
}
