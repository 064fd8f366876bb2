// Package service holds what a control can be asked to do. Every way in calls it.
package service

import (
	"context"
	"crypto/cipher"
	"log/slog"
	"math/rand/v2"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/time/rate"

	"stride/control/internal/index"
	"stride/control/internal/issuer"
	"stride/link"
	"stride/replication"
)

const (
	// writeTimeout outlasts the election of a new leader with Kafka's default settings.
	writeTimeout = 15 * time.Second
	// reuseTimeout is how long a create waits to learn of links made on other controls.
	reuseTimeout = 500 * time.Millisecond
)

// Config describes a Service.
type Config struct {
	Index    *index.Index
	Follower *replication.Follower
	Writer   *replication.Writer
	Reports  Reports
	Counter  link.Counter
	// BaseURL is the start of short URLs on the default domain, with no final slash.
	BaseURL string
	// Schemes are those allowed in targets beside http and https.
	Schemes []string
	RootKey string
	// AfterChange, if set, is called between the taking effect of a change and its acknowledgement.
	AfterChange func(context.Context)
	Logger      *slog.Logger
}

// Service is safe for concurrent use.
type Service struct {
	Config
	creating locks[index.Set]
	changing locks[string]

	rootHash  string
	cursors   cipher.AEAD
	strangers atomic.Int64
	hashing   sync.Mutex // one password at a time, as an edge may share the process

	limiting sync.Mutex
	limiters map[string]*rate.Limiter

	issuing    sync.Mutex
	issuer     *issuer.Issuer // made at the first create, when the index has caught up
	lastWarned time.Time

	// Counts since the start, for metrics.
	Written, Conflicts, Unknown atomic.Int64
}

// New returns a Service.
func New(config Config) *Service {
	return &Service{Config: config, rootHash: hashKey(config.RootKey), cursors: NewSealer(config.RootKey, "cursor"), limiters: map[string]*rate.Limiter{}}
}

// ShortURL returns the address at which a link is visited.
func (s *Service) ShortURL(e *index.Entry) string {
	if e.Domain == "" {
		return s.BaseURL + "/" + e.Code
	}
	scheme, _, _ := strings.Cut(s.BaseURL, ":")
	return scheme + "://" + e.Domain + "/" + e.Code
}

func now() time.Time { return time.Now().UTC().Truncate(time.Millisecond) }

// writeContext ignores the caller's going away: a write is seen through, so that its locks cover it.
func writeContext(ctx context.Context) (context.Context, context.CancelFunc) {
	return context.WithTimeout(context.WithoutCancel(ctx), writeTimeout)
}

// withIssuer runs use with the issuer to itself.
func (s *Service) withIssuer(ctx context.Context, use func(*issuer.Issuer)) {
	s.issuing.Lock()
	defer s.issuing.Unlock()
	if s.issuer == nil {
		s.Follower.Freshen(ctx, writeTimeout/3) // a crash may have cost the index its newest links
		s.issuer = issuer.New(s.Counter, s.Index.Highest(), rand.New(rand.NewPCG(rand.Uint64(), rand.Uint64())))
	}
	use(s.issuer)
}

// lostNumber reacts to a counted code that another issuer claimed first.
func (s *Service) lostNumber(ctx context.Context, rival link.Counter) {
	s.withIssuer(ctx, func(i *issuer.Issuer) {
		i.Lost()
		if time.Since(s.lastWarned) > 10*time.Second {
			s.lastWarned = time.Now()
			s.Logger.Warn("another control issued one of this control's numbers; no link is harmed, but unless "+
				"--issuers is being changed, give each control its own --issuer", "rival_issuer", rival.Issuer, "rival_issuers", rival.Stride)
		}
	})
}
