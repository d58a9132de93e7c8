package apiserver

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/squall/squall/sim/trace"
)

// Whatever is sent, there is an answer, a refusal writes nothing, and no state that
// was committed changes afterwards.
func TestAnyRequestIsAnsweredAndStatesNeverChange(t *testing.T) {
	const deployments = "/apis/apps/v1/namespaces/default/deployments"
	starts := [][2]string{
		{podsPath, podYAML}, {widgets, strings.Replace(widgetYAML, "name: w", "name: p", 1)},
		{"/api/v1/namespaces/default/services", `{metadata: {name: p}, spec: {ports: [{port: 80}]}}`},
		{"/api/v1/namespaces", `{metadata: {name: p}}`},
		{deployments, `{metadata: {name: p}, spec: {selector: {matchLabels: {a: b}}, template: {metadata: {labels: {a: b}}, spec: {containers: [{name: c, image: i}]}}}}`},
	}
	bodies := []string{
		``, `null`, `{}`, `[]`, `7`, `{"metadata":`, "k8s\x00\x0a", `[null]`, `[{"op":"test"}]`, `[{"op":"add","path":""}]`, `[{"op":"test","path":"/spec"}]`,
		`[{"op":"replace","path":"","value":null}]`, `[{"op":"copy","from":"/spec","path":"/status"}]`, `[{"op":"remove","path":"/metadata"}]`,
		`{"metadata":7}`, `{"metadata":{"name":"p"}}`, `{"spec":null}`, `{"spec":{"replicas":0,"size":1.0}}`, `{"status":{"size":"x"}}`, `{"status":{"phase":"Running"}}`,
		`{"metadata":{"labels":{"k":"v"},"finalizers":["a/b"]}}`, `{"metadata":{"finalizers":[],"managedFields":[{}]}}`, `{"spec":{"containers":[null]}}`,
		`{"spec":{"type":"NodePort"}}`, `{"propagationPolicy":"Foreground"}`, `{"gracePeriodSeconds":-1}`,
	}
	for seed := range uint64(20) {
		random := rand.New(rand.NewPCG(seed, 3))
		pick := func(from ...string) string { return from[random.IntN(len(from))] }
		committed := map[trace.Object]string{}
		encode := func(object trace.Object) string {
			data, err := json.Marshal(object)
			require.NoError(t, err)
			return string(data)
		}
		f := newFixture(t, func(o *Options) {
			o.OnWrite = func(_ string, c *trace.Change) { committed[c.Object] = encode(c.Object) }
		})
		start := starts[seed%uint64(len(starts))]
		for range 150 {
			f.Serve(f.parse("POST "+start[0], start[1]))
			method, body := pick("GET", "POST", "PUT", "PATCH", "PATCH", "PATCH", "DELETE"), pick(bodies...)
			if random.IntN(3) == 0 {
				current := f.do(200, "GET "+start[0]+"/p", "")
				current.SetManagedFields(nil)
				current.SetAnnotations(map[string]string{"k": pick("a", "b")})
				body = encode(current)
			}
			r := httptest.NewRequest(method, start[0]+pick("", "/p", "/p", "/p", "/p/status", "/p/scale", "/p/eviction", "/p/binding", "/p/finalize")+
				pick("?", "?fieldManager=m", "?fieldManager=m", "?dryRun=All", "?watch=1", "?continue=e30", "?limit=-1"), nil)
			r.Header.Set("Content-Type", pick("", "", "application/yaml", "application/vnd.kubernetes.protobuf"))
			if method == "PATCH" {
				r.Header.Set("Content-Type", pick(jsonPatch, mergePatch, strategicPatch, applyPatch))
			}
			r.Header.Set("Accept", pick("", "", "application/vnd.kubernetes.protobuf", "application/json;as=Table;g=meta.k8s.io;v=v1", ";"))
			asked, before := fmt.Sprint(method, " ", r.URL, " ", r.Header, " ", body), f.Revision()
			var response *Response
			require.NotPanics(t, func() { response = f.Serve(f.Parse(r, []byte(body))) }, asked)
			require.Equal(t, response.Code >= 400, response.Status != nil, asked)
			require.True(t, len(response.Body) > 0 || response.Watch != nil, asked)
			if response.Status != nil || method == "GET" || r.URL.Query().Has("dryRun") && method != "DELETE" {
				require.Equal(t, before, f.Revision(), asked)
			}
		}
		for object, then := range committed {
			require.Equal(t, then, encode(object))
		}
	}
}
