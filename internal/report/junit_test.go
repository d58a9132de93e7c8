package report

import (
	"encoding/xml"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func parsedJUnit(t *testing.T, soaks []Soak, runs ...Run) (junitReport, string) {
	t.Helper()
	var text strings.Builder
	require.NoError(t, JUnit(&text, soaks, runs))
	var parsed junitReport
	require.NoError(t, xml.Unmarshal([]byte(text.String()), &parsed))
	return parsed, text.String()
}

func TestJUnitOfRuns(t *testing.T) {
	parsed, text := parsedJUnit(t, nil, hastyRun(), hostileRun(), Run{Title: "calm"}, Run{Inconclusive: []string{"hang\nstack"}})
	assert.Equal(t, junitCounts{Tests: 4, Failures: 2, Errors: 1}, parsed.junitCounts)
	cases := parsed.Suites[0].Cases
	assert.Equal(t, "retry-after", cases[0].Failure.Type)
	assert.Regexp(t, `(?s)secondary.go:88.*replay  squall run hasty.yaml`, cases[0].Failure.Text)
	assert.Contains(t, cases[0].Output, "warning: no-stale-entries")
	assert.Equal(t, markup+`\x00\x1b[2J\u202e REDACTED0001`, cases[1].Failure.Message)
	assert.Equal(t, junitCase{Class: "squall run", Name: "calm", Seconds: "0"}, cases[2])
	assert.Equal(t, "hang", cases[3].Error.Message)
	assert.NotContains(t, text, password)
}

func TestJUnitOfASoak(t *testing.T) {
	parsed, text := parsedJUnit(t, []Soak{sampleSoak()})
	var names []string
	for _, c := range parsed.Suites[0].Cases {
		names = append(names, c.Name)
	}
	assert.Equal(t, []string{"retry-after operator/secondary.go:88", "no-crash", "drain-finishes", "conclusive runs", "repeated runs match"}, names)
	assert.Equal(t, junitCounts{Tests: 5, Failures: 1, Errors: 1, Skipped: 2}, parsed.Suites[0].junitCounts)
	assert.Contains(t, text, `<testsuites tests="5" failures="1" errors="1">`)
	assert.Len(t, regexp.MustCompile(`<testcase [^>]* time="[\d.]+"`).FindAllString(text, -1), 5)
	assert.Contains(t, parsed.Suites[0].Cases[0].Failure.Text, "out/retry-after.yaml")
	assert.NotContains(t, text, password)
}

func TestASoakHasOneVerdict(t *testing.T) {
	for shown, c := range map[string]struct {
		soak    Soak
		verdict string
	}{
		"37 runs":                {Soak{Runs: 37, DigestMismatches: []uint64{1}}, Pass},
		"0 runs":                 {Soak{}, Inconclusive},
		"hang":                   {Soak{Runs: 37, Inconclusive: map[string]int{"hang": 1}}, Inconclusive},
		"an idle suite":          {Soak{Runs: 37, Inconclusive: map[string]int{"an idle suite": 0}}, Inconclusive},
		"unfinished: out/a":      {Soak{Runs: 37, Unfinished: []string{"out/a"}}, Inconclusive},
		"4 shards of spark: 1 3": {Soak{Runs: 37, MissingShards: []MissingShards{{"spark", 4, []uint64{1, 3}}}}, Inconclusive},
		"unfinished: out/b":      {Soak{Runs: 37, Unfinished: []string{"out/b"}, Findings: []Finding{{}}}, Fail},
	} {
		assert.Equal(t, c.verdict, c.soak.Verdict(), shown)
		parsed, text := parsedJUnit(t, []Soak{c.soak})
		assert.Equal(t, c.verdict == Pass, parsed.Errors+parsed.Failures == 0, shown)
		assert.Contains(t, text, shown)
		var page strings.Builder
		require.NoError(t, SoakHTML(&page, c.soak, "."))
		assert.Contains(t, page.String(), `class="verdict `+c.verdict+`"`)
		assert.Contains(t, page.String(), shown)
	}
}
