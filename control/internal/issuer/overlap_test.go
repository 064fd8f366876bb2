package issuer

import (
	"math/rand/v2"
	"testing"

	"stride/link"
)

// The fast issuer claims lead numbers in the time that one claim of the slow one takes to reach the log.
func TestOverlappingIssuersOfAnySpeedsBothMakeProgress(t *testing.T) {
	const seed, rounds, patience = 1, 60, 18
	for _, counters := range [][2]link.Counter{{of(0, 1), of(0, 1)}, {of(0, 1), of(2, 3)}, {of(1, 2), of(1, 4)}} {
		for _, lead := range []int{1, 30, 1000, 60_000} {
			random := rand.New(rand.NewPCG(seed, uint64(lead)))
			fast, slow := New(counters[0], nil, random), New(counters[1], nil, random)
			taken := make([]bool, 1<<24)
			free := func(number uint64) (bool, error) { return !taken[number], nil }
			won, inARow, highest := 0, 0, uint64(0)
			for range rounds {
				claimed := next(t, slow, free)
				for range lead {
					number, _ := fast.Next(free)
					taken[number] = true
				}
				if !taken[claimed] {
					taken[claimed] = true
					won, inARow, highest = won+1, 0, claimed
					continue
				}
				slow.Lost()
				if inARow++; inARow > patience {
					break
				}
			}
			if inARow > patience || won < rounds/3 || len(link.Encode(highest)) > 4 {
				t.Errorf("seed %d, %v with a lead of %d: the slow one won %d of %d claims, up to the number %d", seed, counters, lead, won, rounds, highest)
			}
		}
	}
}
