package apiserver

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/runtime"
)

func BenchmarkNew(b *testing.B) {
	definition, err := LoadCRD(toJSON(b, widgetCRD))
	require.NoError(b, err)
	options := Options{Now: time.Now, CRDs: []*CRD{definition}}
	for b.Loop() {
		New(options)
	}
}

// BenchmarkRun is a new server, two watches and 300 requests like an operator's.
func BenchmarkRun(b *testing.B) {
	type call struct {
		*http.Request
		body []byte
	}
	var calls []call
	add := func(method, path, media, body string) {
		r := httptest.NewRequest(method, path, nil)
		r.Header.Set("Content-Type", media)
		r.Header.Set("Accept", runtime.ContentTypeProtobuf+", */*")
		calls = append(calls, call{r, toJSON(b, body)})
	}
	add("GET", podsPath+"?watch=1", "", "")
	add("GET", widgets+"?watch=1", "", "")
	add("POST", widgets, "", widgetYAML)
	for i := range 60 {
		add("POST", podsPath, "", podYAML)
		add("GET", podsPath+"/p", "", "")
		add("PATCH", widgets+"/w/status", mergePatch, fmt.Sprintf(`{status: {size: %d}}`, i))
		add("GET", widgets+"/w", "", "")
		add("DELETE", podsPath+"/p", "", `{gracePeriodSeconds: 0}`)
	}
	options := newFixture(b).options
	options.OnWrite = nil
	for b.Loop() {
		s := New(options)
		for _, c := range calls {
			response := s.Serve(s.Parse(c.Request, c.body))
			if response.Status != nil {
				b.Fatal(response.Status.Message)
			}
			if w := response.Watch; w != nil {
				w.OnReady = func() { w.Next() }
			}
		}
	}
}
