package sim

import (
	"errors"
	"net/http"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/squall/squall/sim/internal/apiserver"
	"github.com/squall/squall/sim/internal/cluster"
	"github.com/squall/squall/sim/internal/remote"
	"github.com/squall/squall/sim/trace"
)

// apiServer is what a world needs of its API server, simulated or real.
type apiServer interface {
	cluster.API
	Evict(actor string, pod trace.Ref) error
	CheckFields(object *unstructured.Unstructured) error
	Restore(actor string, ref trace.Ref, object trace.Object) error
	Revision() int64
	AdvanceRevision()
	Compact()
	Parse(sent *http.Request, body []byte) *apiserver.Request
	Refuse(request *apiserver.Request, status *metav1.Status) *apiserver.Response
	// serve carries out a request that was parsed from sent and body. It returns a
	// feed if that started a watch.
	serve(request *apiserver.Request, sent *http.Request, body []byte) (*apiserver.Response, *feed)
}

// feed is the server's end of a watch.
type feed struct {
	frames
	// timeout is when to end the watch, or 0 if the server will.
	timeout time.Duration
	onReady *func()
}

type frames interface {
	Next() (apiserver.Frame, bool)
	Bookmark()
	Expire()
	Close()
}

type simulatedServer struct{ *apiserver.Server }

func (s simulatedServer) serve(request *apiserver.Request, _ *http.Request, _ []byte) (*apiserver.Response, *feed) {
	reply := s.Serve(request)
	if reply.Watch == nil {
		return reply, nil
	}
	return reply, &feed{reply.Watch, reply.Watch.Timeout, &reply.Watch.OnReady}
}

type realServer struct{ *remote.Server }

func (s realServer) serve(request *apiserver.Request, sent *http.Request, body []byte) (*apiserver.Response, *feed) {
	reply, watch := s.Forward(request, sent, body)
	if watch == nil {
		return reply, nil
	}
	return reply, &feed{watch, 0, &watch.OnReady}
}

func (realServer) Restore(string, trace.Ref, trace.Object) error {
	return errors.New("a real API server gives each object a new UID, so a saved cluster cannot be restored on it")
}

// connectServer returns once the server's first writes have been recorded.
func (w *World) connectServer(crds []*apiserver.CRD) error {
	if w.real == nil {
		w.server = simulatedServer{apiserver.New(apiserver.Options{
			Now: time.Now, Seed: w.options.Seed, CRDs: crds, EagerManagedFields: w.options.ManagedFields,
			ServiceAccounts: !slices.Contains(w.options.Disable, cluster.ServiceAccountPart),
			OnWrite:         w.onWrite, OnUnmodelled: w.unmodelled, OnNote: w.note, CallWebhook: w.callWebhook,
			CanExec: w.canExec, ReadLog: w.readLog, MutatePod: w.mutatePod,
		})}
		return nil
	}
	w.server = realServer{w.real}
	w.note("memory is not probed on a real API server, so no-stale-entries and bounded-growth do not judge it")
	return w.real.Attach(remote.Hooks{
		OnWrite: w.onWrite, OnUnmodelled: w.unmodelled, CallWebhook: w.callWebhook,
		Post: func(do func()) { w.inbox.post(noProcess, do) },
	}, crds)
}
