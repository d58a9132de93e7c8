package words

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestBriefKeepsBothEnds(t *testing.T) {
	short := strings.Repeat("é", 265)
	assert.Equal(t, short, Brief(short))
	assert.Equal(t, "refused "+strings.Repeat("é", 152)+" ... "+strings.Repeat("é", 89)+": immutable", Brief("refused "+short+": immutable"))
}
