package trace_test

import (
	"encoding/base64"
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/squall/squall/internal/testkit/tracetest"
	"github.com/squall/squall/sim/trace"
)

const password = "correct-horse-battery"

var encodedPassword = base64.StdEncoding.EncodeToString([]byte(password))

func secretOf(name, value string) *corev1.Secret {
	return &corev1.Secret{ObjectMeta: tracetest.Meta(name, nil), Data: map[string][]byte{"key": []byte(value)}}
}

func assertNoPassword(t *testing.T, file string) {
	t.Helper()
	assert.NotContains(t, file, password)
	assert.NotContains(t, file, encodedPassword)
}

func TestSaveRedactsEveryKindOfBody(t *testing.T) {
	applied := fmt.Sprintf("%q", `{"stringData":{"key":"`+password+`"}}`)
	for name, body := range map[string]string{
		"create":           `{"kind":"Secret","data":{"key":"` + encodedPassword + `"}}`,
		"merge patch":      `{"stringData":{"key":"` + password + `","old":null}}`,
		"strategic patch":  `{"data":{"$patch":"replace","key":"` + encodedPassword + `"}}`,
		"apply":            "kind: Secret\nstringData:\n  key: " + password,
		"patch of a key":   `[{"op":"test","path":"/data/key","value":"` + encodedPassword + `"}]`,
		"patch of the map": `[{"op":"add","path":"/stringData","value":{"key":"` + password + `"}}]`,
		"patch of it all":  `[{"op":"replace","path":"","value":{"stringData":{"key":"` + password + `"}}}]`,
		"last applied":     `{"metadata":{"annotations":{"kubectl.kubernetes.io/last-applied-configuration":` + applied + `}}}`,
		"patch of that":    `[{"op":"add","path":"/metadata/annotations/kubectl.kubernetes.io~1last-applied-configuration","value":` + applied + `}]`,
		"not base64":       `{"data":{"key":"` + password + `"}}`,
		"not an object":    password,
		"protobuf":         string(inProtobuf(t, secretOf("db", password))),
	} {
		t.Run(name, func(t *testing.T) {
			b := tracetest.New()
			call := trace.Call{Verb: "patch", Ref: trace.Ref{Resource: "secrets", Name: "db"}, Body: []byte(body)}
			if name == "protobuf" {
				call.ContentType = runtime.ContentTypeProtobuf
			}
			b.Call(call, trace.Reply{Code: 422, Message: "Invalid value: " + password})
			assertNoPassword(t, saved(t, b.Trace()))
			assert.Contains(t, string(first(reloaded(t, b.Trace()), trace.Request).Call.Body), "REDACTED0001")
		})
	}
}

func TestRedactedDropsABodyThatItCannotRead(t *testing.T) {
	b := tracetest.New()
	b.Send(trace.Call{Verb: "create", Ref: trace.Ref{Resource: "secrets"}, Body: []byte(`{"stringData":{"key":"` + password)})
	redacted, _ := b.Trace().Redacted()
	assert.Empty(t, first(redacted, trace.Request).Call.Body)
}

func TestSaveRedactsAValueWhereverItTurnsUp(t *testing.T) {
	b := tracetest.New()
	b.Add(trace.Event{Type: trace.Log, Message: "made " + password, Fields: map[string]string{"value": encodedPassword, password: "as a key"}})
	secret := secretOf("db", password)
	secret.Annotations = map[string]string{corev1.LastAppliedConfigAnnotation: `{"stringData":{"pin":"4%"}}`}
	b.Put(trace.User, secret)
	b.Add(trace.Event{Type: trace.Step, Name: "edit", Ref: tracetest.RefOf(secret), Message: `Secret default/db {"stringData":{"pin":"5%"}}`})
	pod := tracetest.Pod("p", nil, "copy", password)
	pod.Spec.Containers = []corev1.Container{{Env: []corev1.EnvVar{{Name: "URL", Value: "db://me:" + password + "@host"}}}}
	b.Put(tracetest.Operator, pod)
	b.Put(trace.User, tracetest.Set(tracetest.Custom("example.com/v1", "Widget", "w"), "spec", "{args: ["+password+"]}"))
	b.Put(trace.User, &corev1.ConfigMap{ObjectMeta: tracetest.Meta("c", nil), BinaryData: map[string][]byte{"copy": []byte(password)}})
	b.Send(trace.Call{Verb: "patch", Ref: tracetest.RefOf(pod), Query: "x=" + password, Body: []byte(`{"a":"` + password + `"}`)})
	b.Fact("driver", "login", trace.Ref{}, "with", password)
	b.Add(trace.Event{Type: trace.Process, Name: trace.ProcessPanicked, Message: password, Stack: password})
	b.Settle(trace.Probe{Path: "R.tokens", Entries: [][]string{{"default/db", password}}})

	digest := b.Trace().Digest()
	file := saved(t, b.Trace())
	assertNoPassword(t, file)
	assert.NotRegexp(t, "[45]%", file)
	assert.Contains(t, file, "db://me:REDACTED0001@host")
	assert.Equal(t, file, saved(t, reloaded(t, b.Trace())), "redacting twice changes nothing")
	assert.Equal(t, digest, b.Trace().Digest(), "the trace itself keeps its values")
}

func TestEqualValuesGetEqualPlaceholders(t *testing.T) {
	b := tracetest.New()
	for _, value := range []string{"a", "b", "a", ""} {
		b.Put(trace.User, secretOf("db", value))
	}
	b.Put(trace.User, tracetest.Set(tracetest.Custom("v1", "Secret", "untyped"), "stringData", "{key: b}"))
	var got []string
	for e := range reloaded(t, b.Trace()).Of(trace.Write) {
		secret := e.Change.Object.(*corev1.Secret)
		got = append(got, base64.StdEncoding.EncodeToString(secret.Data["key"])+secret.StringData["key"])
	}
	assert.Equal(t, []string{"REDACTED0001", "REDACTED0002", "REDACTED0001", "", "REDACTED0002"}, got)
}

func TestDigestCoversSecretValues(t *testing.T) {
	one, other := tracetest.New(), tracetest.New()
	one.Put(trace.User, secretOf("db", "one"))
	other.Put(trace.User, secretOf("db", "other"))
	assert.Equal(t, saved(t, one.Trace()), saved(t, other.Trace()))
	assert.NotEqual(t, one.Trace().Digest(), other.Trace().Digest())
}

func TestAValueThatIsAlsoAnOrdinaryWordBreaksNothing(t *testing.T) {
	b := tracetest.New()
	for i, value := range []string{"operator", "default", "100m", "Running", "Widget", "spec", "postgres"} {
		b.Put(trace.User, secretOf(fmt.Sprint("s", i), value))
	}
	pod := tracetest.Pod("postgres", nil)
	pod.Spec.Overhead = corev1.ResourceList{corev1.ResourceCPU: resource.MustParse("100m")}
	b.Put(tracetest.Operator, pod)
	widget := tracetest.Set(tracetest.Custom("example.com/v1", "Widget", "w"), "spec", "{size: 1}")
	b.Put(trace.User, widget)

	loaded := reloaded(t, b.Trace())
	assert.Equal(t, trace.RoleOperator, loaded.Role(tracetest.Operator))
	got := loaded.Live()[tracetest.RefOf(pod)].(*corev1.Pod)
	assert.Equal(t, []string{"default", "postgres", "Running", "100m"}, []string{got.Namespace, got.Name, string(got.Status.Phase), got.Spec.Overhead.Cpu().String()})
	assert.Equal(t, widget, loaded.Live()[tracetest.RefOf(widget)])
}

func TestRedactedMasksOtherText(t *testing.T) {
	b := tracetest.New()
	b.Put(trace.User, secretOf("db", password))
	redacted, mask := b.Trace().Redacted()
	require.Len(t, redacted.Events, len(b.Trace().Events))
	assert.Equal(t, "it holds REDACTED0001", mask("it holds "+password))
}

func TestASecretThatHoldsANameDoesNotEatIt(t *testing.T) {
	b := tracetest.New()
	b.Put(trace.User, secretOf("login", "rabbitmq"))
	b.Put(trace.User, tracetest.Custom("rabbitmq.com/v1", "RabbitmqCluster", "rabbitmq"))
	b.Put(tracetest.Operator, tracetest.Pod("main-rabbitmq-0", nil))
	b.Send(trace.Call{Verb: "get", Ref: trace.Ref{Resource: trace.OutsideResource, Name: "api.rabbitmq.example/users"}, Outside: &trace.Outside{Method: "GET"}})
	mask := b.Trace().Mask()
	for _, kept := range []string{"rabbitmqclusters/rabbitmq", "pods/main-rabbitmq-0", "rabbitmq.default.svc", "rabbitmq.com/v1", "GET api.rabbitmq.example/users"} {
		assert.Equal(t, kept, mask(kept))
	}
	assert.Equal(t, "user=REDACTED0001 xREDACTED0001x me:REDACTED0001@db is REDACTED0001.", mask("user=rabbitmq xrabbitmqx me:rabbitmq@db is rabbitmq."))
}
