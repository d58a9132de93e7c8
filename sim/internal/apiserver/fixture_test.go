package apiserver

import (
	"bytes"
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/yaml"

	"github.com/squall/squall/sim/trace"
)

const (
	configMaps = "/api/v1/namespaces/default/configmaps"
	podsPath   = "/api/v1/namespaces/default/pods"
	widgets    = "/apis/test.example/v1/namespaces/default/widgets"
	crdsPath   = "/apis/apiextensions.k8s.io/v1/customresourcedefinitions"
	podYAML    = `{metadata: {name: p, labels: {app: a}}, spec: {nodeName: n1, containers: [{name: c, image: i}]}}`
	widgetYAML = `{apiVersion: test.example/v1, kind: Widget, metadata: {name: w}, spec: {size: 2}}`
)

const widgetCRD = `
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: widgets.test.example}
spec:
  group: test.example
  scope: Namespaced
  names: {plural: widgets, kind: Widget}
  versions:
  - name: v1
    served: true
    storage: true
    subresources: {status: {}, scale: {specReplicasPath: .spec.size, statusReplicasPath: .status.size}}
    schema: &schema
      openAPIV3Schema:
        type: object
        properties:
          spec:
            type: object
            x-kubernetes-validations: [{rule: self.size < 10, message: too big}]
            properties: {size: {type: integer}, colour: {type: string, default: red}}
          status: {type: object, properties: {size: {type: integer}}}
  - {name: v2, served: true, storage: false, schema: *schema}
`

// fixture is a server, with a record of what it told its owner.
type fixture struct {
	*Server
	t          testing.TB
	turn       sync.Mutex
	clock      time.Time
	writes     []*trace.Change
	unmodelled []string
	notes      []string
}

func toJSON(t testing.TB, text string) []byte {
	data, err := yaml.YAMLToJSON([]byte(text))
	require.NoError(t, err)
	return data
}

func newFixture(t testing.TB, configure ...func(*Options)) *fixture {
	definition, err := LoadCRD(toJSON(t, widgetCRD))
	require.NoError(t, err)
	f := &fixture{t: t, clock: time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)}
	options := Options{
		Now: func() time.Time { return f.clock }, CRDs: []*CRD{definition},
		OnWrite:      func(_ string, c *trace.Change) { f.writes = append(f.writes, c) },
		OnUnmodelled: func(feature string) { f.unmodelled = append(f.unmodelled, feature) },
		OnNote:       func(text string) { f.notes = append(f.notes, text) },
	}
	for _, change := range configure {
		change(&options)
	}
	f.Server = New(options)
	return f
}

// parse builds a request from "METHOD PATH [CONTENT-TYPE]" and a YAML body.
func (f *fixture) parse(line, body string) *Request {
	words := append(strings.Fields(line), "")
	r := httptest.NewRequest(words[0], words[1], nil)
	r.Header.Set("Content-Type", words[2])
	if body == "" {
		return f.Parse(r, nil)
	}
	return f.Parse(r, toJSON(f.t, body))
}

// do serves a request, insists on its code, and returns the body.
func (f *fixture) do(code int, line, body string) *unstructured.Unstructured {
	f.t.Helper()
	response := f.Serve(f.parse(line, body))
	require.Equal(f.t, code, response.Code, "%s: %s", line, response.Body)
	return parseObject(response.Body)
}

func parseObject(body []byte) *unstructured.Unstructured {
	object := &unstructured.Unstructured{}
	if unmarshal(body, &object.Object) != nil {
		object.Object = map[string]any{"text": string(body)}
	}
	return object
}

// at reads a dotted path as text.
func at(object *unstructured.Unstructured, path string) string {
	return fieldAt(strings.Split(path, "."))(object)
}

func (f *fixture) watch(path string) *Watch {
	f.t.Helper()
	response := f.Serve(f.parse("GET "+path, ""))
	require.NotNil(f.t, response.Watch, "%s", response.Body)
	return response.Watch
}

// drain describes the queued frames as "TYPE name", or "ERROR code".
func (f *fixture) drain(w *Watch) []string {
	var seen []string
	for frame, ok := w.Next(); ok; frame, ok = w.Next() {
		require.True(f.t, frame.Type == "" || json.Valid(frame.Data))
		seen = append(seen, strings.TrimSpace(string(frame.Type)+" "+frame.Name+at(parseObject(frame.Data), "object.code")))
	}
	return seen
}

// RoundTrip serves client-go. A watch gets what is queued, and then ends.
func (f *fixture) RoundTrip(r *http.Request) (*http.Response, error) {
	f.turn.Lock() // legacy discovery asks for all groups at once
	defer f.turn.Unlock()
	var body []byte
	if r.Body != nil {
		var err error
		if body, err = io.ReadAll(r.Body); err != nil {
			return nil, err
		}
	}
	response := f.Serve(f.Parse(r, body))
	body = response.Body
	if w := response.Watch; w != nil {
		for frame, ok := w.Next(); ok; frame, ok = w.Next() {
			body = append(body, frame.Data...)
		}
		w.Close()
	}
	return &http.Response{StatusCode: response.Code, Header: response.Header, Body: io.NopCloser(bytes.NewReader(body))}, nil
}

func (f *fixture) config(media string) *rest.Config {
	return &rest.Config{Host: "http://127.0.0.1", Transport: f, QPS: -1, ContentConfig: rest.ContentConfig{ContentType: media}}
}
