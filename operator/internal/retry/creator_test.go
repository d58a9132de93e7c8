package retry

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/benbjohnson/clock"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/squall/squall/operator/internal/policy"
)

// reply is a scripted answer. Code 0 is no answer at all.
type reply struct {
	code     int
	reason   metav1.StatusReason
	header   string
	bodyHint int
}

// script answers reads and creates in turn. When it runs out, a read finds nothing and a create succeeds.
type script struct {
	replies map[string][]reply
	start   time.Time
	events  []string
}

func (s *script) note(event string) {
	s.events = append(s.events, fmt.Sprintf("%s@%g", event, time.Since(s.start).Seconds()))
}

func (s *script) RoundTrip(request *http.Request) (*http.Response, error) {
	s.note(request.Method)
	next := map[string]reply{"GET": {code: 404, reason: metav1.StatusReasonNotFound}, "POST": {code: 201}}[request.Method]
	if queue := s.replies[request.Method]; len(queue) > 0 {
		next, s.replies[request.Method] = queue[0], queue[1:]
	}
	if next.code == 0 {
		return nil, errors.New("connection lost")
	}
	body := `{"kind":"Pod","apiVersion":"v1","metadata":{"name":"p"}}`
	if next.code >= 400 {
		body = fmt.Sprintf(`{"kind":"Status","apiVersion":"v1","status":"Failure","code":%d,"reason":%q,"details":{"retryAfterSeconds":%d}}`,
			next.code, next.reason, next.bodyHint)
	}
	response := httptest.NewRecorder()
	response.Header().Set("Content-Type", "application/json")
	response.Header().Set("Retry-After", next.header)
	response.WriteHeader(next.code)
	_, err := io.WriteString(response, body)
	return response.Result(), err
}

func TestEnsure(t *testing.T) {
	absent, found := reply{code: 404, reason: metav1.StatusReasonNotFound}, reply{code: 200}
	busy, hinted := reply{code: 429}, reply{code: 429, header: "5", bodyHint: 5}
	const parkedOnce = "GET@0 POST@0 parked@0 GET@5 POST@5 finished@5"
	tests := map[string]struct {
		reads, creates []reply
		backoff        Backoff
		want           string
	}{
		"exists":               {reads: []reply{found}, want: "GET@0 finished@0"},
		"read unanswered":      {reads: []reply{{code: 503}}, want: "GET@0 POST@0 finished@0"},
		"read refused":         {reads: []reply{{code: 403}}, want: "GET@0 given-up@0"},
		"invalid":              {creates: []reply{{code: 422}}, want: "GET@0 POST@0 given-up@0"},
		"409 retried in place": {creates: []reply{{code: 409, reason: metav1.StatusReasonConflict}}, want: "GET@0 POST@0 POST@1 finished@1"},
		"already exists":       {reads: []reply{absent, found}, creates: []reply{{code: 409, reason: metav1.StatusReasonAlreadyExists}}, want: "GET@0 POST@0 GET@0 finished@0"},
		"reply lost":           {reads: []reply{absent, found}, creates: []reply{{}}, want: "GET@0 POST@0 GET@0 finished@0"},
		"last reply lost":      {reads: []reply{absent, found}, creates: []reply{busy, busy, {}}, want: "GET@0 POST@0 POST@1 POST@3 GET@3 finished@3"},
		"request lost":         {creates: []reply{{}}, want: "GET@0 POST@0 GET@0 POST@1 finished@1"},
		"500":                  {creates: []reply{{code: 500}}, want: "GET@0 POST@0 GET@0 POST@0 finished@0"},
		"503 with a hint":      {creates: []reply{{code: 503, header: "2"}}, want: "GET@0 POST@0 GET@2 POST@2 finished@2"},
		"attempts used up":     {creates: []reply{busy, busy, busy}, want: "GET@0 POST@0 POST@1 POST@3 given-up@3"},
		"hint in the header":   {creates: []reply{{code: 429, header: "5"}}, want: parkedOnce},
		"hint in the body":     {creates: []reply{{code: 429, bodyHint: 5}}, want: parkedOnce},
		"longer hint wins":     {creates: []reply{{code: 429, header: "5", bodyHint: 1}}, want: parkedOnce},
		"hint as a date":       {creates: []reply{{code: 429, header: "Sat, 01 Jan 2000 00:00:05 GMT"}}, want: parkedOnce},
		"hint is never capped": {creates: []reply{{code: 429, header: "3600"}}, want: "GET@0 POST@0 parked@0 GET@3600 POST@3600 finished@3600"},
		"hint on the last try": {creates: []reply{hinted, hinted, hinted}, want: "GET@0 POST@0 parked@0 GET@5 POST@5 parked@5 GET@10 POST@10 parked@10 GET@15 given-up@15"},
		"hint on a refusal":    {creates: []reply{{code: 403, header: "2"}}, want: "GET@0 POST@0 given-up@2"},
		"refused after a park": {reads: []reply{absent, {code: 403}}, creates: []reply{hinted}, want: "GET@0 POST@0 parked@0 GET@5 given-up@5"},
		"long back-off parks":  {creates: []reply{busy}, backoff: Backoff{Initial: time.Hour, Max: 5 * time.Second}, want: parkedOnce},
		"hint on the read": {
			reads: []reply{{code: 429, bodyHint: 2}, found}, creates: []reply{{code: 409, reason: metav1.StatusReasonAlreadyExists}},
			want: "GET@0 POST@0 GET@2 finished@2",
		},
		"high threshold sleeps in place": {
			creates: []reply{hinted, busy}, backoff: Backoff{Initial: 30 * time.Second, MaxBlockingDelay: 41 * time.Second},
			want: "GET@0 POST@0 POST@5 POST@45 finished@45",
		},
	}
	mapper := meta.NewDefaultRESTMapper(nil)
	mapper.Add(corev1.SchemeGroupVersion.WithKind("Pod"), meta.RESTScopeNamespace)
	for name, test := range tests {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				server := &script{replies: map[string][]reply{"GET": test.reads, "POST": test.creates}, start: time.Now()}
				api, err := client.New(&rest.Config{Host: "http://api.invalid"},
					client.Options{HTTPClient: &http.Client{Transport: Transport(server)}, Mapper: mapper})
				require.NoError(t, err)
				test.backoff.Jitter = -1
				creator := Creator{
					Reader: api, Writer: api, Tracker: NewTracker(clock.New(), policy.New()), Backoff: test.backoff,
					Facts: func(fact string, _ ...string) { server.note(strings.TrimPrefix(fact, "create-")) },
				}
				for {
					_, err = creator.Ensure(t.Context(), Key{}, &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: "ns", Name: "p"}})
					var parked *Parked
					if !errors.As(err, &parked) {
						break
					}
					time.Sleep(min(parked.Left, max(parked.Left/2, time.Second))) // Early passes must send nothing.
				}
				assert.Equal(t, test.want, strings.Join(server.events, " "))
				assert.Equal(t, strings.Contains(test.want, "given-up"), errors.As(err, new(*GivenUp)))
				assert.Empty(t, creator.Tracker.entries)
			})
		})
	}
}

func TestDelayStaysInItsRange(t *testing.T) {
	for failures, least := range map[int]time.Duration{1: time.Second, 2: 2 * time.Second, 5000: 40 * time.Second} {
		delay := Backoff{}.withDefaults().delay(failures, 0)
		assert.True(t, least <= delay && delay < least+500*time.Millisecond, "%s after %d failures", delay, failures)
	}
	assert.Greater(t, headerHint("99999999999999999999", time.Time{}), 24*time.Hour)
	assert.Zero(t, headerHint("-4", time.Time{}))
}
