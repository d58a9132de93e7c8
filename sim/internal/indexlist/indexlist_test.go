package indexlist

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestListsComeBackAsTheyWent(t *testing.T) {
	for text, n := range map[string]int{"": 0, "0": 1, "0,1": 2, "1,3-5,8": 5} {
		list, err := Parse(text, 9)
		require.NoError(t, err)
		assert.Equal(t, n, list.Len())
		assert.Equal(t, text, Format(Below(text, 9)))
	}
	assert.Equal(t, "1,3,4", Format(Below("1,3-5,8", 5)))
}

func TestMalformedLists(t *testing.T) {
	for text, cause := range map[string]string{"x": "cannot convert", "1,": "cannot convert", "9": "too large", "2,1": "non-increasing", "2-2": "non-increasing", "1-2-3": "two parts"} {
		_, err := Parse(text, 9)
		assert.ErrorContains(t, err, cause)
	}
}
