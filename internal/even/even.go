// Package even has rapid draws in which every choice is about as likely as any
// other. rapid's own favour small values so strongly that a search would seldom
// reach the rest. These still shrink towards the first choice.
package even

import (
	"math/bits"

	"pgregory.net/rapid"
)

// Int draws from 0 to n-1.
func Int(t *rapid.T, n int) int {
	// Three spare bits keep the rounding's bias under one part in eight. Most choices take
	// the same number, so that a fuzzer's change to one does not shift the input of the rest.
	const usualWidth = 10
	width, value := max(bits.Len(uint(n))+3, usualWidth), 0
	for range width {
		value <<= 1
		if rapid.Bool().Draw(t, "bit") {
			value++
		}
	}
	return value * n >> width
}

// OneOf draws one of the choices. Repeat a choice to favour it.
func OneOf[T any](t *rapid.T, choices ...T) T { return choices[Int(t, len(choices))] }

// Chance is true in about percent of draws.
func Chance(t *rapid.T, percent int) bool { return Int(t, 100) >= 100-percent }
