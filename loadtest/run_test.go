package loadtest

import (
	"context"
	"encoding/json"
	"fmt"
	"math"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"
)

func testLinks() []Link {
	return []Link{{"a", "https://example.com/a%2Fb//c"}, {"é😀", "https://example.com/2"}}
}

// shortener answers as Stride would for testLinks.
func shortener(w http.ResponseWriter, r *http.Request) {
	if r.Method == http.MethodPost {
		made := Link{Code: "new"}
		if r.Header.Get("Authorization") != "Bearer key" || json.NewDecoder(r.Body).Decode(&made) != nil {
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		w.WriteHeader(http.StatusCreated)
		_ = json.NewEncoder(w).Encode(made)
		return
	}
	for _, l := range testLinks() {
		if r.URL.Path == "/"+l.Code {
			w.Header().Set("Location", l.URL)
			w.WriteHeader(http.StatusFound)
			return
		}
	}
	http.NotFound(w, r)
}

// against returns a run of 100 requests against the handler.
func against(t *testing.T, handler http.HandlerFunc) Config {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return Config{
		Target: server.URL, Admin: server.URL, APIKey: "key", Links: testLinks(),
		Rate: 800, Duration: 125 * time.Millisecond, Connections: 4, Timeout: time.Minute,
	}
}

func mustRun(t *testing.T, c Config) Result {
	t.Helper()
	result, err := Run(t.Context(), c)
	if err != nil {
		t.Fatal(err)
	}
	return result
}

func TestSendsTheWholeMix(t *testing.T) {
	for _, spin := range []bool{false, true} {
		var seen atomic.Int64
		c := against(t, func(w http.ResponseWriter, r *http.Request) { seen.Add(1); shortener(w, r) })
		c.Mix, c.Spin = Mix{Hits: 2, Misses: 1, Creates: 1}, spin
		r := mustRun(t, c)
		if r.All.Requests != 100 || seen.Load() != 100 || r.All.Errors != 0 || r.Seconds < 0.125 ||
			min(r.Hits.Requests, r.Misses.Requests, r.Creates.Requests) == 0 {
			t.Errorf("spin %v: the server saw %d requests; result %+v", spin, seen.Load(), r)
		}
	}
}

func TestWrongAnswersAreNamed(t *testing.T) {
	for _, test := range []struct {
		cause  string
		mix    Mix
		status int
	}{
		{"wrong Location", Mix{Hits: 1}, 302},
		{"hit answered 404", Mix{Hits: 1}, 404},
		{"miss answered 503", Mix{Misses: 1}, 503},
		{"create answered 200", Mix{Creates: 1}, 200},
		{"create returned another link", Mix{Creates: 1}, 201},
		{"connection failed", Mix{Hits: 1}, 0},
	} {
		t.Run(test.cause, func(t *testing.T) {
			c := against(t, func(w http.ResponseWriter, _ *http.Request) {
				if test.status == 0 {
					panic(http.ErrAbortHandler)
				}
				w.Header().Set("Location", "https://example.com/other")
				w.WriteHeader(test.status)
				fmt.Fprint(w, `{"code":"x","url":"https://example.com/other"}`)
			})
			c.Mix = test.mix
			r := mustRun(t, c)
			if len(r.Failures) != 1 || r.Failures[0].Cause != test.cause || r.Failures[0].Count != 100 || r.AchievedRate != 0 {
				t.Errorf("got %+v", r)
			}
		})
	}
}

// The only connection stalls on its first request until the first progress
// report. A closed loop would record one slow request; all must be slow here.
func TestAStallCountsAgainstEveryRequestItDelays(t *testing.T) {
	resume := make(chan struct{})
	c := against(t, func(w http.ResponseWriter, r *http.Request) { <-resume; shortener(w, r) })
	release := sync.OnceFunc(func() { close(resume) })
	c.Connections, c.Progress = 1, func(Result) { release() }
	r := mustRun(t, c)
	if r.All.Errors != 0 || r.All.Latency.P50 < 800_000 || r.KeptRate || r.Warning == "" {
		t.Errorf("got %+v", r)
	}
}

func TestASilentServerEndsTheRun(t *testing.T) {
	c := against(t, func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() })
	c.Timeout = 500 * time.Millisecond
	if r := mustRun(t, c); r.All.Errors != 100 || r.All.Latency.P50 < 499_000 {
		t.Errorf("got %+v", r)
	}
}

func TestRedialsWhenTheServerHangsUp(t *testing.T) {
	c := against(t, func(w http.ResponseWriter, _ *http.Request) {
		if socket, _, err := http.NewResponseController(w).Hijack(); err == nil {
			fmt.Fprint(socket, "HTTP/1.1 404 Not Found\r\nContent-Length: 0\r\n\r\n")
			socket.Close()
		}
	})
	c.Mix = Mix{Misses: 1}
	if r := mustRun(t, c); r.All.Requests != 100 || r.All.Errors != 0 {
		t.Errorf("got %+v", r)
	}
}

func TestTLS(t *testing.T) {
	server := httptest.NewTLSServer(http.HandlerFunc(shortener))
	defer server.Close()
	c := Config{Target: server.URL, Links: testLinks(), Rate: 80, Duration: 125 * time.Millisecond, Connections: 1}
	if _, err := Run(t.Context(), c); err == nil || !strings.Contains(err.Error(), "certificate") {
		t.Errorf("an unknown authority gave %v", err)
	}
	c.TLS = server.Client().Transport.(*http.Transport).TLSClientConfig
	if r := mustRun(t, c); r.Hits.Requests != 10 || r.All.Errors != 0 {
		t.Errorf("got %+v", r)
	}
}

func TestCancelKeepsWhatWasMeasured(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	c := against(t, func(w http.ResponseWriter, r *http.Request) { cancel(); shortener(w, r) })
	c.Duration = time.Hour
	if r, err := Run(ctx, c); err != nil || r.All.Requests == 0 || r.All.Errors != 0 {
		t.Errorf("got %+v, %v", r, err)
	}
}

func TestBadSettingsAreRefused(t *testing.T) {
	for want, spoil := range map[string]func(*Config){
		"rate":           func(c *Config) { c.Rate = math.NaN() },
		"duration":       func(c *Config) { c.Duration = 0 },
		"connections":    func(c *Config) { c.Connections = MaxConnections + 1 },
		"weights":        func(c *Config) { c.Mix.Misses = -1 },
		"Zipf":           func(c *Config) { c.Zipf = 1 },
		"API key":        func(c *Config) { c.Mix.Creates, c.APIKey = 1, "" },
		"not an address": func(c *Config) { c.Target = strings.TrimPrefix(c.Target, "http://") },
		"need links":     func(c *Config) { c.Links = nil },
	} {
		c := against(t, shortener)
		spoil(&c)
		if _, err := Run(t.Context(), c); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an error about %q", err, want)
		}
	}
}

func TestPopularity(t *testing.T) {
	const seed, draws = 7, 100_000
	for zipf, want := range map[float64]float64{0: 0.01, 2: 0.612} {
		chooser := newChooser(Config{Mix: Mix{Hits: 1}, Links: make([]Link, 100), Zipf: zipf, Seed: seed})
		var visits [100]float64
		for range draws {
			_, link := chooser.next()
			visits[link]++
		}
		if got := visits[0] / draws; math.Abs(got-want) > want/10 || visits[99] == 0 {
			t.Errorf("seed %d, exponent %v: the first link's share is %v, want %v; the last had %v visits",
				seed, zipf, got, want, visits[99])
		}
	}
}

func TestTheWarningSaysWhoFellBehind(t *testing.T) {
	for _, test := range []struct {
		queued, sent time.Duration
		want         string
	}{
		{0, time.Millisecond, ""},
		{0, time.Second, "every connection was busy"},
		{time.Second, time.Second, "the generator itself"},
	} {
		tally := newTally(1)
		tally.scheduled(test.queued)
		tally.finished(hit, test.sent, test.sent, failure{})
		if r := tally.result(time.Second); r.KeptRate != (test.want == "") || !strings.Contains(r.Warning, test.want) {
			t.Errorf("%+v gave %q", test, r.Warning)
		}
	}
}
