package faults_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/squall/squall/faults"
	"github.com/squall/squall/internal/testkit/tracetest"
	"github.com/squall/squall/sim/trace"
)

func TestAWriteInAnotherPhaseIsAnotherSite(t *testing.T) {
	b := tracetest.New()
	job := tracetest.Custom("example.com/v1", "Widget", "job")
	b.Put(trace.User, job)
	for i, phase := range []string{"New", "New", "Rerun", "Rerun"} {
		b.Put(tracetest.Operator, tracetest.Set(job, "status", "{phase: "+phase+"}"))
		b.Put(tracetest.Operator, tracetest.Pod("driver-"+strings.Repeat("x", i+1), job))
	}
	b.Heal()
	creates := slices.DeleteFunc(faults.Sites(b.Trace(), []string{faults.Crash}), func(site faults.Site) bool { return !strings.Contains(site.Name, "create") })
	require.Len(t, creates, 2)
	assert.Nil(t, creates[0].Faults[0].After)
	assert.Equal(t, creates[0].Name+" again in phase=Rerun", creates[1].Name)
	require.Len(t, creates[1].Faults, 1)
	assert.Equal(t, &trace.Match{Resource: "widgets", Sets: "phase=Rerun"}, creates[1].Faults[0].After)
	for _, site := range faults.Sites(b.Trace(), nil) {
		for _, fault := range site.Faults {
			assert.NoError(t, fault.Validate(), site.Name)
		}
	}
}
