package conformance

import (
	"fmt"
	"maps"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func answersOf(bodies ...string) transcript {
	var replies []*reply
	for _, body := range bodies {
		replies = append(replies, &reply{step: "GET", body: decode([]byte(body))})
	}
	return normalise(replies, nil)
}

func TestNormalisingKeepsRelations(t *testing.T) {
	object := func(uid, version int) string {
		return fmt.Sprintf(`{"metadata":{"name":"a","uid":"%08d-0000-0000-0000-000000000000","resourceVersion":"%d"}}`, uid, version)
	}
	list := func(version int) string { return fmt.Sprintf(`{"metadata":{"resourceVersion":"%d"}}`, version) }
	real := answersOf(object(1, 100), object(1, 200), list(250))

	assert.Empty(t, compare(real, answersOf(object(7, 8), object(7, 9), list(9)), "Squall"))
	for wrong, other := range map[string]transcript{
		"a write without a new version": answersOf(object(7, 8), object(7, 8), list(9)),
		"versions that go back":         answersOf(object(7, 9), object(7, 8), list(9)),
		"a UID that changes":            answersOf(object(7, 8), object(6, 9), list(9)),
		"a list from before a write":    answersOf(object(7, 8), object(7, 9), list(8)),
		"a missing reply":               answersOf(object(7, 8), object(7, 9)),
		"an extra reply":                answersOf(object(7, 8), object(7, 9), list(9), list(9)),
	} {
		assert.NotEmpty(t, compare(real, other, "Squall"), wrong)
	}
}

func TestNormalisingHidesNothingElse(t *testing.T) {
	for _, pair := range [][2]string{
		{`{"k":null}`, `{}`},
		{`{"k":[]}`, `{"k":null}`},
		{`{"k":[1,2]}`, `{"k":[2,1]}`},
		{`{"generation":1}`, `{"generation":2}`},
		{`{"resourceVersion":"5"}`, `{"resourceVersion":""}`},
		{`{"continue":"x"}`, `{"continue":""}`},
		{`{"at":"2020-01-01T00:00:00Z"}`, `{"at":"2020-01-01T00:00:01Z"}`},
		{`{"at":"2026-01-01T00:00:00Z"}`, `{"at":"2026-01-01T00:00:00.000001Z"}`},
		{`{"nodePort":30001}`, `{"nodePort":30002}`},
		{`{"ips":["10.97.0.1","10.97.0.1"]}`, `{"ips":["10.97.0.1","10.97.0.2"]}`},
		{`{"message":"resourceVersion: Code: 4"}`, `{"message":"resourceVersion: Code: 5"}`},
	} {
		assert.NotEmpty(t, compare(answersOf(pair[0]), answersOf(pair[1]), "Squall"), pair)
	}
}

func TestRecordingLosesNothing(t *testing.T) {
	long := `"long":"` + strings.Repeat("x", 50) + `"`
	answers := answersOf(`{`+long+`}`, `{`+long+`}`, `{`+long+`,"k":1}`, `{`+long+`,"k":null}`, `[1]`, `text`)
	text := formatCase("a", answers)
	assert.Contains(t, text, `"like"`)
	recorded, err := parseRecording([]byte(text))
	require.NoError(t, err)
	assert.Equal(t, answers, recorded["a"])

	_, err = parseRecording([]byte("{\"case\":\"a\"}\n{\"like\":3}\n"))
	assert.EqualError(t, err, "2: the case has no answer 3")
}

func TestDifferencesMustBeExact(t *testing.T) {
	known := &difference{lines: "^known"}
	assert.Empty(t, known.unexplained([]string{"known"}))
	assert.Equal(t, []string{"other"}, known.unexplained([]string{"known", "other"}))
	assert.Len(t, known.unexplained(nil), 1)
}

func TestEveryCaseHasItsRecording(t *testing.T) {
	if *record {
		t.Skip("the recordings are being rewritten")
	}
	count := 0
	for _, s := range suites {
		recorded, err := readRecording(s.name)
		require.NoError(t, err)
		var names []string
		for _, c := range s.cases {
			names = append(names, c.name)
		}
		assert.ElementsMatch(t, names, slices.Collect(maps.Keys(recorded)), s.name)
		count += len(names)
	}
	assert.GreaterOrEqual(t, count-recordedSequences, 150)
}

func TestDocsListEveryDifference(t *testing.T) {
	page, err := os.ReadFile("../../../docs/fidelity.md")
	require.NoError(t, err)
	var declared, listed []string
	for _, s := range suites {
		for _, c := range s.cases {
			if c.differs != nil {
				declared = append(declared, c.name)
			}
		}
	}
	_, section, _ := strings.Cut(string(page), "\n## Known differences")
	for _, row := range regexp.MustCompile("(?m)^\\| (`[a-z0-9`, -]+`) \\|").FindAllStringSubmatch(section, -1) {
		listed = append(listed, strings.Split(strings.ReplaceAll(row[1], "`", ""), ", ")...)
	}
	assert.ElementsMatch(t, declared, listed, "A: cases that declare a difference; B: first column of the tables in docs/fidelity.md")
}
