package issuer

import (
	"errors"
	"math"
	"math/rand/v2"
	"testing"

	"stride/link"
)

func of(issuer, stride uint64) link.Counter { return link.Counter{Issuer: issuer, Stride: stride} }

func free(uint64) (bool, error) { return true, nil }

func next(t *testing.T, i *Issuer, usable func(uint64) (bool, error)) uint64 {
	t.Helper()
	number, err := i.Next(usable)
	if err != nil {
		t.Fatal(err)
	}
	return number
}

func TestStart(t *testing.T) {
	for name, c := range map[string]struct {
		highest Highest
		want    uint64
	}{
		"empty log":                {nil, 1},
		"its own":                  {Highest{of(1, 100): 201}, 301},
		"a peer":                   {Highest{of(2, 100): 902}, 1},
		"another stride":           {Highest{of(1, 100): 101, of(0, 7): 700}, 701},
		"another stride, its turn": {Highest{of(0, 1): 701}, 801},
		"another stride, below":    {Highest{of(0, 1): 0}, 1},
	} {
		i := New(of(1, 100), c.highest, nil)
		if first, second := next(t, i, free), next(t, i, free); first != c.want || second != c.want+100 {
			t.Errorf("%s: got %d and %d, want to start at %d", name, first, second, c.want)
		}
	}
}

func TestCrossesTakenNumbersQuickly(t *testing.T) {
	for _, taken := range []uint64{30, 30_000_000} {
		tries := 0
		got := next(t, New(of(0, 3), nil, nil), func(n uint64) (bool, error) { tries++; return n >= taken, nil })
		if got < taken || got > taken+taken/1000 || got%3 != 0 || tries > 500_000 {
			t.Errorf("with %d taken: got %d after %d tries", taken, got, tries)
		}
	}
}

func TestErrorCostsNoNumber(t *testing.T) {
	i, broken := New(of(0, 1), nil, nil), errors.New("broken")
	if _, err := i.Next(func(uint64) (bool, error) { return false, broken }); !errors.Is(err, broken) || next(t, i, free) != 0 {
		t.Errorf("got %v", err)
	}
}

func TestNeverWrapsAround(t *testing.T) {
	for _, counter := range []link.Counter{of(0, 1), of(6, 7)} {
		i := New(counter, Highest{of(0, 5): math.MaxUint64}, rand.New(rand.NewPCG(1, 1)))
		i.Lost()
		if number, err := i.Next(free); !errors.Is(err, ErrExhausted) {
			t.Errorf("%v: got %d, %v", counter, number, err)
		}
	}
}

func TestJumpsGrowUpToACap(t *testing.T) {
	const seed = 1
	i := New(of(2, 5), nil, rand.New(rand.NewPCG(seed, seed)))
	last := next(t, i, free)
	for loss := range 20 {
		i.Lost()
		number, limit := next(t, i, free), min(uint64(8)<<loss, maxJump)
		if skipped := (number-last)/5 - 1; number%5 != 2 || skipped < limit/2 || skipped >= limit {
			t.Fatalf("seed %d, loss %d: went from %d to %d", seed, loss, last, number)
		}
		last = number
	}
}
