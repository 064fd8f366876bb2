package store

import (
	"fmt"
	"strings"
	"sync"
	"testing"
	"time"

	"stride/edge/internal/edgetest"
	"stride/edge/internal/hot"
	"stride/link"
	"stride/replication"
)

func open(t *testing.T) (*edgetest.Rig, *Store, *hot.Clock) {
	rig, clock := edgetest.New(t), new(hot.Clock)
	s, err := New(rig.DB, hot.New(1<<20, time.Hour, clock))
	if err != nil {
		t.Fatal(err)
	}
	return rig, s, clock
}

// visit looks a link up as the handler does, and reports whether it was hot.
func visit(t *testing.T, s *Store, name string) (target string, wasHot bool) {
	var scratch Scratch
	value, wasHot := s.Hot(&scratch, []byte(name))
	if !wasHot {
		var err error
		if value, _, err = s.Load(&scratch, 0, []byte(name)); err != nil {
			t.Error(err)
		}
	}
	_, _, payload := value.Split()
	return string(payload), wasHot
}

func TestTheHotTierRenewsLapsesAndRefills(t *testing.T) {
	rig, s, clock := open(t)
	rig.Follow(s.Apply)
	rig.Append("a", 1, &link.Link{URL: "https://example.com/"})
	rig.Settle()
	for _, step := range []struct {
		minute uint32
		hot    bool
		why    string
	}{
		{0, false, "following the log does not fill it"},
		{59, true, "a visit fills it"},
		{118, true, "a hit renews it"},
		{177, true, "again"},
		{237, false, "an idle hour ends it"},
		{238, true, "the next visit refills it"},
	} {
		clock.Set(step.minute * 60)
		if target, wasHot := visit(t, s, "a"); wasHot != step.hot || target != "https://example.com/" {
			t.Fatalf("minute %d: %q, hot %v; but %s", step.minute, target, wasHot, step.why)
		}
	}
}

func TestAFillThatRacesAnEditDoesNotSurviveIt(t *testing.T) {
	rig, s, _ := open(t)
	editing, edited := make(chan struct{}), make(chan struct{})
	rig.Follow(func(b *replication.Batch) error {
		if len(b.Records) == 1 && b.Records[0].Version == 2 {
			close(editing)
			defer close(edited)
		}
		return s.Apply(b)
	})
	rig.Append("a", 1, &link.Link{URL: "https://example.com/old"})
	rig.Settle()

	// The fill holds the old value. Give the edit every chance to overtake it.
	s.afterRead = func() {
		s.afterRead = nil
		rig.Append("a", 2, &link.Link{URL: "https://example.com/new"})
		<-editing
		select {
		case <-edited:
		case <-time.After(300 * time.Millisecond):
		}
	}
	if target, _ := visit(t, s, "a"); target != "https://example.com/old" {
		t.Fatalf("the racing visit got %q", target)
	}
	<-edited
	if target, _ := visit(t, s, "a"); target != "https://example.com/new" {
		t.Fatalf("after the edit: %q", target)
	}
}

func closed(c chan struct{}) bool {
	select {
	case <-c:
		return true
	default:
		return false
	}
}

func TestEditsShowAtOnceUnderConstantVisits(t *testing.T) {
	rig, s, _ := open(t)
	rig.Follow(s.Apply)
	stop := make(chan struct{})
	var visitors sync.WaitGroup
	defer visitors.Wait()
	defer close(stop)
	visitors.Go(func() {
		for !closed(stop) {
			visit(t, s, "a")
		}
	})
	for version := uint64(1); version <= 50; version++ {
		want := fmt.Sprint("https://example.com/", version)
		rig.Append("a", version, &link.Link{URL: want})
		rig.Settle()
		if got, _ := visit(t, s, "a"); got != want {
			t.Fatalf("got %q, want %q", got, want)
		}
	}
}

func TestOnlyAHigherVersionTakesEffect(t *testing.T) {
	rig, s, _ := open(t)
	rig.Follow(s.Apply)
	long := "https://example.com/" + strings.Repeat("x", 9000) // too large for this hot tier
	for _, step := range []struct {
		version uint64
		body    link.Link
		want    string
		links   int64
	}{
		{1, link.Link{URL: "https://example.com/first"}, "https://example.com/first", 1},
		{1, link.Link{URL: "https://example.com/rival"}, "https://example.com/first", 1},
		{3, link.Link{URL: long}, long, 1},
		{2, link.Link{URL: "https://example.com/late"}, long, 1},
		{4, link.Link{URL: long, Deleted: true}, "", 0},
		{1, link.Link{URL: "https://example.com/first"}, "", 0},
	} {
		rig.Append("a", step.version, &step.body)
		rig.Settle()
		if got, _ := visit(t, s, "a"); got != step.want || rig.Follower.Status().Links != step.links {
			t.Fatalf("after version %d: %.40q, %d links", step.version, got, rig.Follower.Status().Links)
		}
	}
}
