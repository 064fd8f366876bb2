// Package issuer chooses the numbers of counted links. It does no I/O, and it is not what keeps
// codes unique: the version rule does that. It only makes losing a claim rare.
package issuer

import (
	"errors"
	"math"
	"math/rand/v2"

	"stride/link"
)

const (
	// maxJump caps the strides skipped after a loss, so that codes stay short. A rival that
	// issues more than this while one claim is on its way to the log would win every time.
	maxJump = 1 << 18
	// calmAfter is the run of issued numbers after which the jump starts to shrink again.
	calmAfter = 4096
	// gallopAfter is the run of unusable numbers after which steps grow, so that a dense
	// block of imported codes is crossed quickly.
	gallopAfter = 4096
)

// ErrExhausted means that no 64-bit number is left.
var ErrExhausted = errors.New("this issuer has no numbers left")

// Highest holds, for each issuer seen in the log, the highest number that it has issued.
type Highest map[link.Counter]uint64

// Issuer hands out i, i+N, i+2N and so on. It is not safe for concurrent use.
type Issuer struct {
	counter link.Counter
	random  *rand.Rand

	turn uint64 // the next number is counter.Issuer + turn*counter.Stride
	jump uint64
	calm int
}

// New returns an issuer that starts above all that it, and any issuer of another stride, has issued.
func New(counter link.Counter, highest Highest, random *rand.Rand) *Issuer {
	i := &Issuer{counter: counter, random: random}
	for other, number := range highest {
		if other == counter || other.Stride != counter.Stride {
			i.passOver(number)
		}
	}
	return i
}

// passOver moves beyond number, unless the issuer is there already.
func (i *Issuer) passOver(number uint64) {
	if number >= i.counter.Issuer {
		i.turn = max(i.turn, add((number-i.counter.Issuer)/i.counter.Stride, 1))
	}
}

// add sticks at the largest turn, which Next treats as the end.
func add(a, b uint64) uint64 { return min(a, math.MaxUint64-b) + b }

// Next returns the next number for which usable is true.
func (i *Issuer) Next(usable func(number uint64) (bool, error)) (uint64, error) {
	for tries := uint64(0); ; tries++ {
		if i.turn >= (math.MaxUint64-i.counter.Issuer)/i.counter.Stride {
			return 0, ErrExhausted
		}
		number := i.counter.Issuer + i.turn*i.counter.Stride
		ok, err := usable(number)
		if err != nil {
			return 0, err
		}
		i.turn = add(i.turn, 1+tries/gallopAfter)
		if ok {
			if i.calm++; i.calm == calmAfter {
				i.jump, i.calm = i.jump/2, 0
			}
			return number, nil
		}
	}
}

// Lost notes that another issuer claimed one of this one's numbers first, and jumps a random,
// growing count of strides. Stepping by one would keep the slower of two overlapping issuers
// for ever one number behind.
func (i *Issuer) Lost() {
	i.jump, i.calm = min(max(2*i.jump, 8), maxJump), 0
	i.turn = add(i.turn, i.jump/2+i.random.Uint64N(i.jump/2))
}
