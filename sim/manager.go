package sim

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"reflect"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/tools/leaderelection/resourcelock"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/healthz"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	metricsserver "sigs.k8s.io/controller-runtime/pkg/metrics/server"
)

// Manager makes a program of a controller-runtime operator. At each start it builds
// a manager, calls setUp, and runs it. The reconcilers that setUp adds are probed,
// and the webhooks that it registers are served in process.
//
// configure can change the manager's options as the operator's main does, to limit
// the cache for example. Servers for metrics, health and profiling stay off.
func Manager(scheme *runtime.Scheme, setUp func(manager.Manager) error, configure ...func(*manager.Options)) Program {
	return func(ctx context.Context, p *Process) error {
		config := p.Config()
		config.QPS = -1 // as ctrl.GetConfig leaves it
		options := managerOptions(p, scheme, configure)
		if err := electAs(p, &options); err != nil {
			return fmt.Errorf("set up leader election: %w", err)
		}
		mgr, err := manager.New(config, options)
		if err != nil {
			return fmt.Errorf("create the manager: %w", err)
		}
		if err := setUp(probedManager{mgr, p}); err != nil {
			return fmt.Errorf("set-up failed: %w", err)
		}
		return mgr.Start(ctx)
	}
}

func managerOptions(p *Process, scheme *runtime.Scheme, configure []func(*manager.Options)) manager.Options {
	options := manager.Options{Scheme: scheme, Logger: p.Logger(), LeaderElection: p.replicas > 1, MapperProvider: p.world.newMapper}
	for _, f := range configure {
		f(&options)
	}
	options.Metrics = metricsserver.Options{BindAddress: "0"}
	options.HealthProbeBindAddress, options.PprofBindAddress = "0", "0"
	options.WebhookServer = &webhookServer{process: p}
	// Controller names are registered globally, and would collide at the second start.
	options.Controller.SkipNameValidation = ptr.To(true)
	options.LeaderElectionID = cmp.Or(options.LeaderElectionID, p.group)
	options.LeaderElectionNamespace = cmp.Or(options.LeaderElectionNamespace, metav1.NamespaceSystem)
	return options
}

// electAs names the lease's holder after the process. The default has the real host's name in it.
func electAs(p *Process, options *manager.Options) (err error) {
	const defaultRenewDeadline = 10 * time.Second
	if !options.LeaderElection || options.LeaderElectionResourceLockInterface != nil {
		return nil
	}
	options.LeaderElectionResourceLockInterface, err = resourcelock.NewFromKubeconfig(
		resourcelock.LeasesResourceLock, options.LeaderElectionNamespace, options.LeaderElectionID,
		resourcelock.ResourceLockConfig{Identity: fmt.Sprintf("%s_%d", p.name, p.life)},
		p.Config(), ptr.Deref(options.RenewDeadline, defaultRenewDeadline))
	return err
}

// probedManager sees each controller as it is added.
type probedManager struct {
	manager.Manager
	process *Process
}

func (m probedManager) Add(runnable manager.Runnable) error {
	subject := reflect.ValueOf(runnable)
	if controller := reflect.Indirect(subject); controller.Kind() == reflect.Struct {
		if reconciler := controller.FieldByName("Do"); reconciler.Kind() == reflect.Interface && !reconciler.IsNil() {
			subject = unwrapReconciler(reconciler.Elem())
		}
	}
	if typ := reflect.Indirect(subject); typ.IsValid() {
		name, _, _ := strings.Cut(typ.Type().Name(), "[")
		m.process.probe(name, subject)
	}
	return m.Manager.Add(runnable)
}

// unwrapReconciler looks through the adapter that reconcile.AsReconciler returns.
func unwrapReconciler(reconciler reflect.Value) reflect.Value {
	if adapter := reflect.Indirect(reconciler); adapter.Kind() == reflect.Struct {
		if inner := adapter.FieldByName("objReconciler"); inner.Kind() == reflect.Interface && !inner.IsNil() {
			return inner.Elem()
		}
	}
	return reconciler
}

// webhookServer is a webhook.Server with no socket.
type webhookServer struct {
	process *Process
	mux     http.ServeMux
}

func (s *webhookServer) NeedLeaderElection() bool   { return false }
func (s *webhookServer) WebhookMux() *http.ServeMux { return &s.mux }
func (s *webhookServer) StartedChecker() healthz.Checker {
	return healthz.Ping
}

func (s *webhookServer) Register(path string, hook http.Handler) {
	s.mux.Handle(path, hook)
	s.process.ServeWebhook(path, hook)
}

func (s *webhookServer) Start(ctx context.Context) error {
	<-ctx.Done()
	return nil
}
