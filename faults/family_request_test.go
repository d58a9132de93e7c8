package faults

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"

	"github.com/squall/squall/sim"
	"github.com/squall/squall/sim/trace"
)

func TestFailedCreates(t *testing.T) {
	for _, c := range []struct {
		fault  Fault
		err    string
		stored bool
	}{
		{Fault{Kind: Throttle, Hint: HintBody}, "Too many requests, please try again later.", false},
		{Fault{Kind: ServerError}, "Internal error occurred: etcdserver: leader changed", false},
		{Fault{Kind: ServerError, Code: 503}, "currently unable to handle the request", false},
		{Fault{Kind: Forbidden}, `configmaps is forbidden: User "operator" cannot create resource "configmaps" in API group "" in the namespace "default"`, false},
		{Fault{Kind: QuotaConflict}, `Operation cannot be fulfilled on resourcequotas "quota"`, false},
		{Fault{Kind: RequestLost}, "connection reset", false},
		{Fault{Kind: ReplyLost}, "connection reset", true},
		{Fault{Kind: ReplyLost, Code: 504}, "Timeout: request did not complete", true},
	} {
		t.Run(c.fault.Kind, func(t *testing.T) {
			onStage(t, func(t *testing.T, s *stage) {
				s.inject(c.fault)
				assert.ErrorContains(t, *s.create("a"), c.err)
				assert.Equal(t, c.stored, s.configMap("a") != nil)
				assert.Len(t, s.hits(), 1)
				assert.Equal(t, c.fault.Kind, s.events(trace.Response, "")[0].Reply.Fault)
			})
		})
	}
}

func TestOnlyAHeaderMakesClientGoResend(t *testing.T) {
	for hint, resends := range map[string]bool{"": true, HintHeader: true, HintBody: false} {
		onStage(t, func(t *testing.T, s *stage) {
			s.inject(Fault{Kind: Throttle, RetryAfter: 5 * time.Second, Hint: hint, Times: 1})
			result := s.create("a")
			s.Advance(4 * time.Second)
			assert.Nil(t, s.configMap("a"))
			s.Advance(2 * time.Second)
			assert.Equal(t, resends, *result == nil)
			if seconds, _ := apierrors.SuggestsClientDelay(*result); !resends {
				assert.Equal(t, 5, seconds)
			}
			assert.Equal(t, []string{"create configmaps/a -> 429, retry after 5s"}, s.hits())
		})
	}
}

func TestEveryHintShowsInTheErrorOnceClientGoGivesUp(t *testing.T) {
	for _, kind := range []string{Throttle, ServerError} {
		for _, hint := range []string{HintBoth, HintHeader, HintBody} {
			onStage(t, func(t *testing.T, s *stage) {
				s.inject(Fault{Kind: kind, RetryAfter: 5 * time.Second, Hint: hint, For: time.Hour})
				result := s.create("a")
				s.Advance(time.Minute)
				seconds, _ := apierrors.SuggestsClientDelay(*result)
				assert.Equal(t, 5, seconds, "%s, %s", kind, hint)
				assert.Equal(t, kind == Throttle, apierrors.IsTooManyRequests(*result))
			})
		}
	}
}

func TestEventsAreSparedUnlessNamed(t *testing.T) {
	for resource, refused := range map[string]bool{"": false, "events": true} {
		onStage(t, func(t *testing.T, s *stage) {
			s.inject(Fault{Kind: Forbidden, Match: trace.Match{Resource: resource}})
			err := *s.do(func(ctx context.Context, c kubernetes.Interface) error {
				_, err := c.CoreV1().Events("default").List(ctx, metav1.ListOptions{})
				return err
			})
			assert.Equal(t, refused, err != nil)
		})
	}
}

func TestConflictIsReal(t *testing.T) {
	onStage(t, func(t *testing.T, s *stage) {
		s.apply(configMap("a"))
		s.inject(Fault{Kind: Conflict})
		update := func(version string) error {
			return *s.do(func(ctx context.Context, c kubernetes.Interface) error {
				changed := configMap("a")
				changed.ResourceVersion, changed.Data = version, map[string]string{"from": version}
				_, err := c.CoreV1().ConfigMaps("default").Update(ctx, changed, metav1.UpdateOptions{})
				return err
			})
		}
		assert.NoError(t, update(""), "an unconditional write cannot conflict")
		read := s.configMap("a").GetResourceVersion()
		assert.True(t, apierrors.IsConflict(update(read)))
		assert.NotEqual(t, read, s.configMap("a").GetResourceVersion(), "a watch event must follow")
		assert.Empty(t, s.configMap("a").GetAnnotations())
		assert.NoError(t, update(s.configMap("a").GetResourceVersion()), "it hits once")
		assert.Len(t, s.hits(), 1)
	})
}

func TestLatency(t *testing.T) {
	onStage(t, func(t *testing.T, s *stage) {
		s.inject(Fault{Kind: Latency, Lag: 5 * time.Second})
		result := s.create("a")
		s.Advance(4 * time.Second)
		assert.Nil(t, s.configMap("a"))
		s.Advance(time.Second)
		assert.NoError(t, *result)
	})
}

const webhookConfiguration = `
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata: {name: guard}
webhooks:
- name: guard.squall.test
  admissionReviewVersions: [v1]
  sideEffects: None
  clientConfig: {service: {namespace: default, name: guard, path: /guard}}
  rules: [{apiGroups: [""], apiVersions: [v1], operations: [CREATE, UPDATE], resources: [configmaps]}]
`

func guarded() sim.Options {
	allow := func(w http.ResponseWriter, r *http.Request) {
		var review struct{ Request struct{ UID string } }
		if json.NewDecoder(r.Body).Decode(&review) == nil {
			_, _ = fmt.Fprintf(w, `{"apiVersion":"admission.k8s.io/v1","kind":"AdmissionReview","response":{"uid":%q,"allowed":true}}`, review.Request.UID)
		}
	}
	return sim.Options{InstallYAML: []string{webhookConfiguration}, Webhooks: map[string]http.Handler{"/guard": http.HandlerFunc(allow)}}
}

func TestWebhookOutage(t *testing.T) {
	onStageWith(t, guarded(), func(t *testing.T, s *stage) {
		s.apply(configMap("mine"))
		s.inject(Fault{Kind: WebhookOutage, Match: trace.Match{Name: "guard.*"}, For: 10 * time.Second})
		s.inject(Fault{Kind: Edit})
		assert.ErrorContains(t, *s.create("a"), "failed calling webhook")
		s.Advance(20 * time.Second)
		assert.NoError(t, *s.create("a"))
		assert.Contains(t, s.configMap("mine").GetAnnotations(), markEdit, "another fault's write outlasts the outage")
	})
}
