package loadtest

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"net/http"
	"net/url"
	"strconv"
	"time"

	"github.com/valyala/fasthttp"
)

type kind uint8

const (
	hit kind = iota
	miss
	create
	kinds
)

// A request is one entry of the schedule.
type request struct {
	due     time.Duration // since the start of the run
	serial  uint64
	subject uint64 // a hit's index in Links, or the bits of a miss's code
	kind    kind
}

// A chooser draws the kind and subject of each request.
type chooser struct {
	mix   Mix
	links uint64
	rand  *rand.Rand
	zipf  *rand.Zipf
}

func newChooser(c Config) *chooser {
	ch := &chooser{mix: c.Mix, links: uint64(len(c.Links)), rand: rand.New(rand.NewPCG(c.Seed, 0))}
	if c.Zipf != 0 && ch.links > 0 {
		ch.zipf = rand.NewZipf(ch.rand, c.Zipf, 1, ch.links-1)
	}
	return ch
}

func (c *chooser) next() (kind, uint64) {
	switch x := c.rand.Float64() * c.mix.total(); {
	case x < c.mix.Hits && c.zipf != nil:
		return hit, c.zipf.Uint64()
	case x < c.mix.Hits:
		return hit, c.rand.Uint64N(c.links)
	case x < c.mix.Hits+c.mix.Misses:
		// The top bit makes every code 13 characters long, beyond any counter.
		return miss, c.rand.Uint64() | 1<<63
	default:
		return create, 0
	}
}

// A script writes requests and judges their answers.
type script struct {
	links    []Link
	browsers []string
	apiKey   string
	// newTargets starts each created link's target. It is random whatever the
	// seed, so that a repeated run creates links again.
	newTargets string
}

func newScript(c Config) *script {
	return &script{
		links: c.Links, browsers: BrowserHeaders(), apiKey: c.APIKey,
		newTargets: fmt.Sprintf("https://example.com/strideload/%016x/", rand.Uint64()),
	}
}

func (s *script) newTarget(r request) string {
	return s.newTargets + strconv.FormatUint(r.serial, 10)
}

func (s *script) appendRequest(b []byte, to *endpoint, r request) []byte {
	if r.kind == create {
		body := `{"url":"` + s.newTarget(r) + `"}`
		return fmt.Appendf(b, "POST %s/api/v1/links HTTP/1.1\r\nHost: %s\r\nAuthorization: Bearer %s\r\n"+
			"Content-Type: application/json\r\nContent-Length: %d\r\n\r\n%s", to.prefix, to.host, s.apiKey, len(body), body)
	}
	b = append(append(append(b, "GET "...), to.prefix...), '/')
	if r.kind == hit {
		b = append(b, url.PathEscape(s.links[r.subject].Code)...)
	} else {
		b = strconv.AppendUint(b, r.subject, 36)
	}
	b = append(append(append(b, " HTTP/1.1\r\nHost: "...), to.host...), "\r\n"...)
	return append(append(b, s.browsers[r.serial%uint64(len(s.browsers))]...), "\r\n"...)
}

// A failure is a request that went wrong. The zero value is success.
type failure struct{ cause, example string }

func (s *script) judge(r request, answer *fasthttp.Response, resent bool) failure {
	status := answer.StatusCode()
	switch r.kind {
	case hit:
		link := s.links[r.subject]
		if !isRedirect(status) {
			return failure{fmt.Sprintf("hit answered %d", status), fmt.Sprintf("code %q", link.Code)}
		}
		if got := answer.Header.Peek("Location"); string(got) != link.URL {
			return failure{"wrong Location", fmt.Sprintf("code %q led to %.200q, not %.200q", link.Code, got, link.URL)}
		}
	case miss:
		if status != http.StatusNotFound {
			return failure{fmt.Sprintf("miss answered %d", status), fmt.Sprintf("code %q", strconv.FormatUint(r.subject, 36))}
		}
	default:
		if status != http.StatusCreated && (status != http.StatusOK || !resent) {
			return failure{fmt.Sprintf("create answered %d", status), fmt.Sprintf("%.200q", answer.Body())}
		}
		var made Link
		if json.Unmarshal(answer.Body(), &made) != nil || made.Code == "" || made.URL != s.newTarget(r) {
			return failure{"create returned another link", fmt.Sprintf("%.200q", answer.Body())}
		}
	}
	return failure{}
}

func isRedirect(status int) bool {
	return status == 301 || status == 302 || status == 303 || status == 307 || status == 308
}
