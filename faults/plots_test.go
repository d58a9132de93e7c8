package faults

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestACreateIsOftenLeftUnconfirmed(t *testing.T) {
	generator := Generator(play(t, 0), nil)
	const draws = 1000
	unconfirmed := 0
	for seed := range draws {
		f := generator.Example(seed)
		if len(f) > 1 && f[0].Kind == ReplyLost && f[0].Match.Verb == "create" && f[1].Kind == WatchLag && f[1].Match.Resource == f[0].Match.Resource {
			unconfirmed++
		}
	}
	assert.Greater(t, unconfirmed, draws/50)
}
