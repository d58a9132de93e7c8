package faults

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/squall/squall/sim/trace"
)

func TestWindow(t *testing.T) {
	userCreate := &trace.Match{Process: trace.User, Verb: "create", Resource: "configmaps"}
	// Each second, the user writes and then the operator tries to. x is a refusal.
	for want, f := range map[string]Fault{
		"xxxxx.": {},
		"xx....": {Times: 2},
		".xx...": {Skip: 1, Times: 2},
		"..xx..": {Delay: 1500 * time.Millisecond, For: 2 * time.Second},
		"..xxx.": {After: userCreate, Nth: 3},
		"...x..": {After: userCreate, Nth: 2, Delay: 1500 * time.Millisecond, For: time.Second},
		".xxxx.": {After: &trace.Match{Process: "operator", Verb: "write"}},
		"......": {After: &trace.Match{Verb: "delete"}},
		".x....": {Match: trace.Match{Labels: map[string]string{"app": "o1"}}},
	} {
		onStage(t, func(t *testing.T, s *stage) {
			f.Kind = Forbidden
			heal, got := s.inject(f), ""
			for i := range 6 {
				if i == 5 {
					heal()
					heal()
				}
				s.apply(configMap(fmt.Sprint("u", i)))
				got += map[bool]string{true: "x", false: "."}[*s.create(fmt.Sprint("o", i)) != nil]
				s.Advance(900 * time.Millisecond)
			}
			assert.Equal(t, want, got, f.String())
			assert.Len(t, s.hits(), strings.Count(want, "x"))
		})
	}
}

func TestNoFaultStartsAfterHealing(t *testing.T) {
	onStage(t, func(t *testing.T, s *stage) {
		for _, k := range table {
			f := Fault{Kind: k.name, Delay: time.Second}
			if k.name == ClockSkew {
				f.Offset = time.Minute
			}
			s.inject(f)()
		}
		s.apply(server("w", "worker"))
		s.watch("")
		s.Advance(time.Minute)
		require.NoError(t, *s.create("a"))
		assert.Empty(t, s.hits())
	})
}

func TestInjectRefusesAnInvalidFault(t *testing.T) {
	assert.PanicsWithError(t, `inject throtle: anything: kind: unknown fault "throtle" (did you mean "throttle"?)`, func() {
		Fault{Kind: "throtle"}.Inject(nil)
	})
}
