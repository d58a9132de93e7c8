package trace_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/squall/squall/internal/testkit/tracetest"
	"github.com/squall/squall/sim/trace"
)

func verdictWith(text string) *trace.Verdict {
	comparison := &trace.Comparison{
		Reference: "without the faults", End: []trace.Difference{{What: "a", Run: text, Reference: text}},
		Rows: []trace.ComparisonRow{{Reference: &trace.Milestone{Seq: 2, Text: text}, Parted: true}},
	}
	return &trace.Verdict{
		Result: "fail", Violations: []trace.Violation{{Invariant: "converges", Message: text, Events: []int{1}, Comparison: comparison}},
		Warnings: []trace.Violation{{Message: text, Warning: true}}, Inconclusive: []string{text}, Abstained: []string{"recovers abstained: no room"},
	}
}

func TestATraceKeepsItsVerdictLessItsSecrets(t *testing.T) {
	b := tracetest.New()
	b.Put(trace.User, secretOf("db", password))
	record := b.Trace()
	digest := record.Digest()
	record.Verdict = verdictWith(password)
	assert.Equal(t, digest, record.Digest())

	var file strings.Builder
	require.NoError(t, record.Save(&file))
	assertNoPassword(t, file.String())
	assert.Equal(t, verdictWith(password), record.Verdict, "saving changes nothing")
	loaded, err := trace.Load("t.jsonl", strings.NewReader(file.String()))
	require.NoError(t, err)
	assert.Equal(t, verdictWith("REDACTED0001"), loaded.Verdict)
}

func TestLoadRefusesAVerdictThatMakesNoSense(t *testing.T) {
	for verdict, want := range map[string]string{
		`{"result":"green"}`:                  `its verdict is "green"`,
		`{"result":"fail"}`:                   "its verdict is fail, with 0 violations",
		`{"result":"pass","violations":[{}]}`: "its verdict is pass, with 1 violations",
	} {
		_, err := trace.Load("t.jsonl", strings.NewReader(`{"format":"squall-trace","version":1,"verdict":`+verdict+`}`))
		assert.ErrorContains(t, err, "t.jsonl:1: a damaged header: "+want)
	}
}

func TestACollectionDoesNotReadAsAnObject(t *testing.T) {
	assert.Equal(t, "pods in team-a", trace.Ref{Resource: "pods", Namespace: "team-a"}.String())
	assert.Equal(t, "pods", trace.Ref{Resource: "pods", Namespace: "default"}.String())
	assert.Equal(t, "pods/team-a/web", trace.Ref{Resource: "pods", Namespace: "team-a", Name: "web"}.String())
}
