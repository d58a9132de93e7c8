// Package remote puts a real kube-apiserver where a world expects the simulated one.
//
// Requests and watches are forwarded as they are. Reads that the cluster's parts make,
// and the trace's writes, come from a mirror that follows etcd, because only there are
// the changes to all kinds in one order. Requests are made one at a time and the mirror
// catches up after each, so a change is known to belong to the request before it.
package remote

import (
	"context"
	"errors"
	"net/http"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/rest"

	"github.com/squall/squall/sim/internal/apiserver"
	"github.com/squall/squall/sim/internal/realserver"
	"github.com/squall/squall/sim/trace"
)

// patience is how long the real server gets for any one thing.
const patience = time.Minute

// Hooks connect a [Server] to its world.
type Hooks struct {
	// These three are as in [apiserver.Options].
	OnWrite      func(actor string, change *trace.Change)
	OnUnmodelled func(feature string)
	CallWebhook  func(name, path string, review []byte) ([]byte, error)
	// Post has the world's goroutine run a function. It is called from others.
	Post func(func())
}

// Server is a real control plane. All its methods are for the world's goroutine.
type Server struct {
	plane  *realserver.Server
	client *http.Client
	hooks  Hooks
	// shadow knows the same kinds and holds no objects. It parses requests and words refusals.
	shadow   *apiserver.Server
	etcd     *etcd
	mirror   mirror
	webhooks webhooks

	ctx    context.Context
	cancel context.CancelFunc
	broken error
}

// Start starts the binaries in $KUBEBUILDER_ASSETS. The caller must Stop them.
func Start() (*Server, error) {
	plane, err := realserver.Start(realserver.Options{})
	if err != nil {
		return nil, err
	}
	config := rest.CopyConfig(plane.Config)
	config.DisableCompression = true
	client, err := rest.HTTPClientFor(config)
	if err != nil {
		return nil, errors.Join(err, plane.Stop())
	}
	s := &Server{plane: plane, client: client, etcd: newEtcd(plane.EtcdURL()), mirror: newMirror()}
	s.ctx, s.cancel = context.WithCancel(context.Background())
	return s, nil
}

// Attach reports every write so far and from now on, and installs the definitions.
func (s *Server) Attach(hooks Hooks, definitions []*apiserver.CRD) error {
	s.hooks = hooks
	s.shadow = apiserver.New(apiserver.Options{Now: time.Now})
	s.startWebhooks()
	go s.etcd.follow(s.ctx, func() { hooks.Post(func() { s.absorb(author{}) }) })
	s.catchUp(author{})
	return errors.Join(s.install(definitions), s.broken)
}

// Stop ends the real processes and removes their files.
func (s *Server) Stop() error {
	s.cancel()
	s.client.CloseIdleConnections()
	s.etcd.client.CloseIdleConnections()
	err := s.plane.Stop()
	if s.webhooks.Server != nil {
		s.webhooks.Close()
	}
	return err
}

// Resource maps a kind to its collection.
func (s *Server) Resource(kind schema.GroupKind) (ref trace.Ref, namespaced, ok bool) {
	return s.shadow.Resource(kind)
}

// CheckFields is as in [apiserver.Server].
func (s *Server) CheckFields(object *unstructured.Unstructured) error {
	return s.shadow.CheckFields(object)
}

// Revision is that of the last change seen.
func (s *Server) Revision() int64 { return s.mirror.revision }

// AdvanceRevision moves etcd's counter with no object. It does so twice, because
// etcd still serves a watch from the revision just before a compaction.
func (s *Server) AdvanceRevision() {
	for range 2 {
		if err := s.etcd.touch(s.ctx); err != nil {
			_ = s.fail(err) // no client waits for this error
		}
	}
	s.catchUp(author{})
}

// Compact makes etcd drop its history.
func (s *Server) Compact() {
	s.catchUp(author{})
	if err := s.plane.Compact(s.Revision()); err != nil {
		_ = s.fail(err) // no client waits for this error
	}
}

// fail makes the run inconclusive, and returns the error for the client.
func (s *Server) fail(cause error) *apierrors.StatusError {
	if s.broken == nil {
		s.broken = cause
		s.hooks.OnUnmodelled("the real API server failing by itself: " + cause.Error())
	}
	return apierrors.NewServiceUnavailable(cause.Error())
}
