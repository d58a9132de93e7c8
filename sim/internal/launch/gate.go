package launch

import (
	"context"
	"sync"

	"sigs.k8s.io/controller-runtime/pkg/healthz"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/webhook"
)

// gatedManager serves a main that sets up its controllers on another goroutine. Start holds the
// manager's mutex until the caches have synced, and to wait for a mutex stops the stock
// runtime's clock. So that goroutine waits for a channel first.
type gatedManager struct {
	manager.Manager
	gate chan struct{}
}

func gated(mgr manager.Manager) gatedManager { return gatedManager{mgr, make(chan struct{}, 1)} }

func (m gatedManager) enter() (leave func()) {
	m.gate <- struct{}{}
	return sync.OnceFunc(func() { <-m.gate })
}

func (m gatedManager) Start(ctx context.Context) error {
	leave := m.enter()
	defer leave()
	if err := m.Manager.Add(afterCaches(leave)); err != nil {
		return err
	}
	return m.Manager.Start(ctx)
}

func (m gatedManager) Add(runnable manager.Runnable) error {
	defer m.enter()()
	return m.Manager.Add(runnable)
}

func (m gatedManager) GetWebhookServer() webhook.Server {
	defer m.enter()()
	return m.Manager.GetWebhookServer()
}

func (m gatedManager) AddHealthzCheck(name string, check healthz.Checker) error {
	defer m.enter()()
	return m.Manager.AddHealthzCheck(name, check)
}

func (m gatedManager) AddReadyzCheck(name string, check healthz.Checker) error {
	defer m.enter()()
	return m.Manager.AddReadyzCheck(name, check)
}

// afterCaches is a runnable of the group that a manager starts next.
type afterCaches func()

func (afterCaches) NeedLeaderElection() bool { return false }

func (f afterCaches) Start(context.Context) error {
	f()
	return nil
}
