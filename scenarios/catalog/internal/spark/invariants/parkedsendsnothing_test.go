package invariants

import (
	"net/http"
	"testing"
	"time"

	"github.com/squall/squall/internal/testkit/tracetest"
	"github.com/squall/squall/operator"
	"github.com/squall/squall/operator/api"
	"github.com/squall/squall/sim/trace"
)

func TestParkedSendsNothing(t *testing.T) {
	get := func(s *story, ref trace.Ref, app string) {
		s.Call(trace.Call{Verb: "get", Ref: ref, Labels: map[string]string{api.LabelAppName: app}}, trace.Reply{Code: http.StatusOK})
	}
	pod := trace.Ref{Resource: "pods", Namespace: "default", Name: "driver"}
	parked := func(then func(*story)) func(*story) {
		return func(s *story) { s.park(5 * time.Second); s.Wait(time.Second); then(s) }
	}
	judge(t, "parked-sends-nothing", []verdict{
		{"a read of the owner", "4s early", parked(func(s *story) { get(s, tracetest.RefOf(s.app), "") })},
		{"a read of a child", "1 request", parked(func(s *story) { get(s, pod, "pi") })},
		{"the create, with no hint", "1 request", func(s *story) {
			s.throttled(s.app, 0)
			s.createFact(operator.FactCreateParked, "delay", "5s")
			s.throttled(s.app, 0)
		}},
		{"on time", "", parked(func(s *story) { s.Wait(4 * time.Second); get(s, pod, "pi") })},
		{"another owner's child", "", parked(func(s *story) { get(s, pod, "other") })},
		{"cleanup", "", parked(func(s *story) { s.Delete(trace.User, s.app); get(s, pod, "pi") })},
		{"cleanup that began earlier", "", func(s *story) { s.Delete(trace.User, s.app); s.park(5 * time.Second); get(s, pod, "pi") }},
		{"after a restart", "", parked(func(s *story) { s.Start(tracetest.Operator, trace.RoleOperator); get(s, pod, "pi") })},
		{"a broken hint is for retry-after", "", parked(func(s *story) { get(s, pod, "pi"); s.throttled(s.app, 0) })},
	})
}
