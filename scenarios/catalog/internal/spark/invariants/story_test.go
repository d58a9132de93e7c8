package invariants

import (
	"encoding/json"
	"net/http"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/squall/squall/internal/testkit/tracetest"
	"github.com/squall/squall/operator"
	"github.com/squall/squall/operator/api"
	"github.com/squall/squall/properties"
	"github.com/squall/squall/scenarios/catalog/internal/spark/programs/facts"
	"github.com/squall/squall/sim/trace"
)

const driverProcess = "pod/pi-0-driver"

// story is a trace that begins with an application.
type story struct {
	*tracetest.Builder
	app    *unstructured.Unstructured
	driver *corev1.Pod
}

// verdict is a story, and text from the violation that it must cause. A near miss has none.
type verdict struct {
	name, violation string
	tell            func(*story)
}

func judge(t *testing.T, invariant string, verdicts []verdict) {
	t.Helper()
	rules := properties.Rules{Invariants: slices.DeleteFunc(All(), func(i properties.Invariant) bool { return i.Name != invariant })}
	require.Len(t, rules.Invariants, 1)
	for _, builtin := range properties.Builtin() {
		rules.Skip = append(rules.Skip, builtin.Name)
	}
	for _, v := range verdicts {
		t.Run(v.name, func(t *testing.T) {
			s := &story{Builder: tracetest.New()}
			s.submit()
			v.tell(s)
			violations := rules.Judge(s.Trace()).Violations
			if v.violation == "" {
				require.Empty(t, violations)
				return
			}
			require.Len(t, violations, 1)
			require.Contains(t, violations[0].Message, v.violation)
		})
	}
}

func (s *story) submit() {
	s.app = tracetest.Custom("spark.apache.org/v1", api.KindApplication, "pi")
	s.Put(trace.User, s.app)
}

func (s *story) replaceWithNamesake() {
	s.Delete(trace.User, s.app)
	s.submit()
}

// throttled sends the create of the Service, and has it refused with a hint.
func (s *story) throttled(owner trace.Object, hint time.Duration) {
	service := &corev1.Service{ObjectMeta: tracetest.Meta("pi-svc", owner, api.LabelAppName, "pi")}
	body, err := json.Marshal(service)
	if err != nil {
		panic(err)
	}
	s.Call(trace.Call{Verb: "create", Ref: tracetest.RefOf(service), Labels: service.Labels, ContentType: "application/json", Body: body},
		trace.Reply{Code: http.StatusTooManyRequests, RetryAfter: hint})
}

// createFact is about the Service. Later fields replace earlier ones.
func (s *story) createFact(name string, fields ...string) {
	s.Fact(tracetest.Operator, name, trace.Ref{}, append([]string{
		"ownerUID", string(s.app.GetUID()), "ownerKind", api.KindApplication, "ownerName", "pi", "attempt", "0",
		"namespace", "default", "resource", "services", "name", "pi-svc",
	}, fields...)...)
}

func (s *story) park(delay time.Duration) {
	s.throttled(s.app, delay)
	s.createFact(operator.FactCreateParked, "delay", delay.String())
}

func (s *story) startDriver(fields ...string) {
	s.driver = tracetest.Pod("pi-0-driver", s.app)
	s.Put(tracetest.Operator, s.driver)
	s.Start(driverProcess, trace.RoleContainer)
	s.driverSays(facts.DriverStarted, append([]string{facts.KeyMinimum, "1"}, fields...)...)
}

func (s *story) says(process, name string, fields ...string) {
	s.Fact(process, name, trace.Ref{}, append([]string{facts.KeyApp, "pi-0", facts.KeyDriver, string(s.driver.UID)}, fields...)...)
}

func (s *story) driverSays(name string, fields ...string) { s.says(driverProcess, name, fields...) }

func (s *story) executorSays(id, name string, fields ...string) {
	s.says("pod/pi-0-exec-"+id, name, append([]string{facts.KeyExecutor, id}, fields...)...)
}

func (s *story) register(ids ...string) {
	for _, id := range ids {
		s.driverSays(facts.ExecutorRegistered, facts.KeyExecutor, id)
	}
}

func (s *story) executorPod(id string, phase corev1.PodPhase) *corev1.Pod {
	pod := tracetest.Pod("pi-0-exec-"+id, s.driver)
	pod.Status.Phase = phase
	s.Put(driverProcess, pod)
	return pod
}

// exchange starts a driver, and has executors state facts: an id and a name for each.
func exchange(idsAndNames ...string) func(*story) {
	return func(s *story) {
		s.startDriver()
		for pair := range slices.Chunk(idsAndNames, 2) {
			s.executorSays(pair[0], pair[1])
			s.Wait(time.Second)
		}
	}
}
