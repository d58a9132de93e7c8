package suggest

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestNearest(t *testing.T) {
	candidates := []string{"throttle", "watch-close", "watch-expiry", "retryAfter"}
	for name, want := range map[string]string{
		"throtle":     ` (did you mean "throttle"?)`,
		"watch-expry": ` (did you mean "watch-expiry"?)`,
		"expiry":      ` (did you mean "watch-expiry"?)`,
		"RETRYAFTER":  ` (did you mean "retryAfter"?)`,
		"earthquake":  "",
		"t":           "",
		"":            "",
	} {
		assert.Equal(t, want, Nearest(name, candidates), name)
	}
	assert.Empty(t, Nearest("throttle", nil))
}
