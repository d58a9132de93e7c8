package even

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"pgregory.net/rapid"
)

func TestEveryChoiceIsAboutAsLikely(t *testing.T) {
	const choices, draws = 7, 7000
	generator := rapid.Custom(func(t *rapid.T) int { return Int(t, choices) })
	counts := make([]int, choices)
	for seed := range draws {
		counts[generator.Example(seed)]++
	}
	for _, count := range counts {
		assert.InEpsilon(t, draws/choices, count, 0.2)
	}
}
