package faults

import (
	"context"
	"errors"
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"

	"github.com/squall/squall/internal/levers"
	"github.com/squall/squall/sim/trace"
)

func TestCutWatches(t *testing.T) {
	for _, c := range []struct {
		fault               Fault
		inStream, resumable bool
	}{
		{Fault{Kind: WatchClose}, false, true},
		{Fault{Kind: WatchClose, Down: 10 * time.Second}, false, true},
		{Fault{Kind: WatchExpiry}, true, false},
		{Fault{Kind: WatchExpiry, Down: 10 * time.Second}, false, false},
	} {
		onStage(t, func(t *testing.T, s *stage) {
			s.apply(configMap("a"))
			seen := s.configMap("a").GetResourceVersion()
			s.inject(c.fault)
			s.Advance(time.Minute)
			assert.Empty(t, s.hits(), "it waits for a watch")

			first := s.watch(seen)
			s.Advance(2 * time.Second)
			assert.NotErrorIs(t, *first, errPending, c.fault.String())
			assert.Equal(t, c.inStream, apierrors.IsResourceExpired(*first), c.fault.String())
			if c.fault.Down > 0 {
				s.watch(seen)
				replies := s.events(trace.Response, "")
				assert.Zero(t, replies[len(replies)-1].Reply.Code, "no way back in during the gap")
				s.Advance(c.fault.Down + 5*time.Second)
			}
			second := s.watch(seen)
			assert.Equal(t, c.resumable, errors.Is(*second, errPending), c.fault.String())
			assert.Equal(t, !c.resumable, apierrors.IsResourceExpired(*second), c.fault.String())
		})
	}
}

func TestListExpiry(t *testing.T) {
	onStage(t, func(t *testing.T, s *stage) {
		s.apply(configMap("a"), configMap("b"))
		s.inject(Fault{Kind: ListExpiry, Times: 1})
		paged := func(ctx context.Context, c kubernetes.Interface) error {
			page, err := c.CoreV1().ConfigMaps("default").List(ctx, metav1.ListOptions{Limit: 1})
			if err == nil {
				_, err = c.CoreV1().ConfigMaps("default").List(ctx, metav1.ListOptions{Limit: 1, Continue: page.Continue})
			}
			return err
		}
		assert.True(t, apierrors.IsResourceExpired(*s.do(paged)))
		assert.NoError(t, *s.do(paged))

		s.inject(Fault{Kind: ListExpiry, Times: 1, Lag: 10 * time.Minute})
		slow := s.do(paged)
		assert.NoError(t, s.Settle())
		assert.True(t, apierrors.IsResourceExpired(*slow), "the world is not at rest while a page is on its way")
	})
}

func TestLateEvents(t *testing.T) {
	const second = time.Second
	for kind, want := range map[string][]time.Duration{
		WatchLag:   {0, 5 * second, 5 * second, second},
		WatchBatch: {0, 5 * second, 3 * second, second},
	} {
		onStage(t, func(t *testing.T, s *stage) {
			s.watch(strconv.FormatInt(levers.Of(s.World).Revision(), 10))
			heal := s.inject(Fault{Kind: kind, Lag: 5 * second, After: &trace.Match{Name: "b"}})
			for i, wait := range []time.Duration{second, 2 * second, 10 * second, second} {
				s.apply(configMap(string(rune('a' + i))))
				s.Advance(wait)
			}
			heal()
			s.Advance(time.Minute)
			assert.Equal(t, want, s.lateness(), kind)
			assert.Len(t, s.hits(), 1)
		})
	}
}

func TestBookmarksAreNotHits(t *testing.T) {
	onStage(t, func(t *testing.T, s *stage) {
		s.apply(server("w", "worker"))
		s.do(func(ctx context.Context, c kubernetes.Interface) error {
			_, err := c.CoreV1().Secrets("default").Watch(ctx, metav1.ListOptions{AllowWatchBookmarks: true})
			return err
		})
		s.inject(Fault{Kind: WatchLag})
		s.Advance(3 * time.Minute)
		require.NotEmpty(t, s.events(trace.Delivery, ""))
		assert.Empty(t, s.hits())
	})
}

func TestStaleReplica(t *testing.T) {
	onStage(t, func(t *testing.T, s *stage) {
		s.inject(Fault{Kind: StaleReplica, After: &trace.Match{Name: "old"}})
		s.apply(configMap("old"), configMap("new"))
		var list *corev1.ConfigMapList
		listAt := func(version string) int {
			require.NoError(t, *s.do(func(ctx context.Context, c kubernetes.Interface) (err error) {
				list, err = c.CoreV1().ConfigMaps("default").List(ctx, metav1.ListOptions{ResourceVersion: version, LabelSelector: "app"})
				return err
			}))
			return len(list.Items)
		}
		assert.Equal(t, 2, listAt(""), "a consistent read is never stale")
		assert.Equal(t, 1, listAt("0"))
		s.watch(list.ResourceVersion)
		s.Advance(time.Minute)
		assert.Equal(t, []time.Duration{5 * time.Second}, s.lateness())
	})
}
