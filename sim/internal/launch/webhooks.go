package launch

import (
	"context"
	"net/http"

	"sigs.k8s.io/controller-runtime/pkg/healthz"
)

// webhookServer is a webhook.Server with no socket.
type webhookServer struct {
	serve func(path string, handler http.Handler)
	mux   http.ServeMux
}

func (s *webhookServer) NeedLeaderElection() bool   { return false }
func (s *webhookServer) WebhookMux() *http.ServeMux { return &s.mux }
func (s *webhookServer) StartedChecker() healthz.Checker {
	return healthz.Ping
}

func (s *webhookServer) Register(path string, hook http.Handler) {
	s.mux.Handle(path, hook)
	s.serve(path, hook)
}

func (s *webhookServer) Start(ctx context.Context) error {
	<-ctx.Done()
	return nil
}
