package api

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestAppID(t *testing.T) {
	fits := strings.Repeat("a", 44)
	assert.Equal(t, fits+"-9", AppID("ns", fits, 9))
	assert.Regexp(t, `^a{9}-[0-9a-z]{36}$`, AppID("ns", fits, 10))
	assert.NotEqual(t, AppID("ns", fits, 10), AppID("ns", fits, 11))
	assert.NotEqual(t, AppID("ns", fits, 10), AppID("other", fits, 10))
}
