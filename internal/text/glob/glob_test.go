package glob

import (
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"pgregory.net/rapid"
)

func TestAStarCrossesSlashes(t *testing.T) {
	assert.True(t, Match("*spark:*", "docker.example/apache/spark:4.0"))
	assert.True(t, Match("*-driver", "pod/pi-0-driver"))
	assert.False(t, Match("*-driver", "pod/pi-0-driver-svc"))
}

func TestMatchAgreesWithARegularExpression(t *testing.T) {
	patterns, names := rapid.StringMatching(`[ab/*]{0,6}`), rapid.StringMatching(`[ab/]{0,6}`)
	for seed := range 2000 {
		pattern, name := patterns.Example(seed), names.Example(-seed)
		want := regexp.MustCompile("^" + strings.ReplaceAll(pattern, "*", ".*") + "$").MatchString(name)
		assert.Equal(t, want, Match(pattern, name), "%q against %q", name, pattern)
	}
}
