// Package apiserver is a Kubernetes API server as a passive state machine.
package apiserver

import (
	"errors"
	"math/rand/v2"
	"net/http"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/watch"

	"github.com/squall/squall/sim/trace"
)

var ErrNoHandler = errors.New("no handler is registered for the webhook")

type CRD struct{}

func (c *CRD) Name() string                { return "" }
func LoadCRD(jsonDoc []byte) (*CRD, error) { return nil, errors.ErrUnsupported }

type Options struct {
	Now                func() time.Time
	Rand               *rand.Rand
	CRDs               []*CRD
	EagerManagedFields bool
	OnWrite            func(actor string, change *trace.Change)
	OnUnmodelled       func(feature string)
	OnNote             func(text string)
	CallWebhook        func(name, path string, review []byte) ([]byte, error)
}
type Server struct{}
type Request struct {
	Verb string
	trace.Ref
	Subresource string
	Labels      map[string]string
	Discovery   bool
	Actor       string
	AsOf        int64
}
type Response struct {
	Code     int
	Header   http.Header
	Body     []byte
	Status   *metav1.Status
	Objects  []trace.Version
	Revision int64
	Watch    *Watch
}
type Watch struct {
	Timeout time.Duration
	OnReady func()
}
type Frame struct {
	Type watch.EventType
	trace.Version
	Data    []byte
	Message []byte
	Last    bool
}

func New(Options) *Server                                                             { panic("not built yet") }
func (s *Server) Parse(r *http.Request, body []byte) *Request                         { return nil }
func (s *Server) Serve(*Request) *Response                                            { return nil }
func (s *Server) Refuse(*Request, *metav1.Status) *Response                           { return nil }
func (w *Watch) Pending() int                                                         { return 0 }
func (w *Watch) Next() (Frame, bool)                                                  { return Frame{}, false }
func (w *Watch) Bookmark()                                                            {}
func (w *Watch) Expire()                                                              {}
func (w *Watch) Close()                                                               {}
func (s *Server) Compact()                                                            {}
func (s *Server) Revision() int64                                                     { return 0 }
func (s *Server) AdvanceRevision()                                                    {}
func (s *Server) Evict(actor string, pod trace.Ref) error                             { return nil }
func (s *Server) Get(ref trace.Ref) trace.Object                                      { return nil }
func (s *Server) List(ref trace.Ref) []trace.Object                                   { return nil }
func (s *Server) Resource(kind schema.GroupKind) (ref trace.Ref, namespaced, ok bool) { return }
func (s *Server) Create(actor string, ref trace.Ref, object trace.Object) (trace.Object, error) {
	return nil, nil
}
func (s *Server) Update(actor string, ref trace.Ref, subresource string, object trace.Object) (trace.Object, error) {
	return nil, nil
}
func (s *Server) Delete(actor string, ref trace.Ref, options metav1.DeleteOptions) error { return nil }
