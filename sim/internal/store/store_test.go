package store

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/squall/squall/sim/trace"
)

type entry = Entry[struct{}]

// Every revision that has not been compacted reads as a copy made at the time.
func TestListAtEqualsTheStateAtThatRevision(t *testing.T) {
	const window = 20
	random, s := rand.New(rand.NewPCG(1, 1)), New[struct{}](window)
	pick := func(from ...string) string { return from[random.IntN(len(from))] }
	live := map[trace.Ref]*entry{}
	states := map[int64]map[trace.Ref]*entry{s.Revision(): {}}
	for step := range 400 {
		ref := trace.Ref{Resource: pick("pods", "secrets"), Namespace: pick("a", "a-b", "b"), Name: pick("x", "y", "z")}
		e := &entry{Version: trace.Version{Ref: ref}}
		switch {
		case step%97 == 0:
			s.Compact()
		case step%10 == 0:
			s.Advance()
		case live[ref] != nil && random.IntN(2) == 0:
			require.Same(t, live[ref], s.Delete(e).Previous)
			delete(live, ref)
		default:
			require.Same(t, live[ref], s.Put(e).Previous)
			live[ref] = e
		}
		states[s.Revision()] = maps.Clone(live)
		require.Less(t, len(s.Since(0)), 2*window)

		revision := s.Compacted() + random.Int64N(s.Revision()-s.Compacted()+1)
		for _, scope := range []trace.Ref{ref, {Resource: ref.Resource, Namespace: ref.Namespace}, {Resource: ref.Resource}} {
			var want []*entry
			for at, e := range states[revision] {
				if at.Resource == scope.Resource && strings.HasPrefix(at.Name, scope.Name) && (scope.Namespace == "" || at.Namespace == scope.Namespace) {
					want = append(want, e)
				}
			}
			slices.SortFunc(want, func(a, b *entry) int { return strings.Compare(a.Namespace+"/"+a.Name, b.Namespace+"/"+b.Name) })
			require.True(t, slices.Equal(want, s.ListAt(scope, revision)), "%v at %d", scope, revision)
		}
	}
}

func TestHistoryKeepsAtLeastTheWindow(t *testing.T) {
	s := New[struct{}](4)
	for i := range 30 {
		s.Put(&entry{Version: trace.Version{Ref: trace.Ref{Resource: "nodes", Name: fmt.Sprint(i)}}})
		require.GreaterOrEqual(t, len(s.Since(s.Compacted())), min(i+1, 4))
	}
	require.Greater(t, s.Compacted(), int64(20))
}
