package report

import (
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestReportsShowWhatASoakLeftUntried(t *testing.T) {
	parsed, _ := parsedJUnit(t, []Soak{sampleSoak()})
	cases := parsed.Suites[0].Cases
	assert.Equal(t, "judged in 12,000 runs\nno-crash abstained in 2 runs: the run was cut short\n", cases[1].Output)
	assert.Equal(t, "drain-finishes abstained in 12,000 runs: no node was drained\n", cases[2].Skipped.Text)
	assert.Contains(t, cases[3].Output, "refused in 93 runs: edit widgets/a: "+markup+"\nno fault fired in 7,988 runs\n")

	var page strings.Builder
	require.NoError(t, SoakHTML(&page, sampleSoak(), "."))
	assert.Regexp(t, `(?s)no fault</dt><dd>7,988.*no node was drained.*the run was cut short.*93 runs.*edit widgets/a: &lt;`, page.String())
}

func TestReasonsThatNeverRepeatAreBounded(t *testing.T) {
	var u Untried
	for i := range mostUntried + 50 {
		u.Add(Untried{Abstained: []Abstention{{"converges", strconv.Itoa(i), 1}}, RefusedSteps: []RefusedStep{{strconv.Itoa(i), 1}}})
	}
	assert.Equal(t, []string{
		"converges abstained in 50 runs: other reasons", "and 200 other abstentions",
		"refused in 50 runs: other steps", "and 200 other refused steps",
	}, u.Lines(1))
}
