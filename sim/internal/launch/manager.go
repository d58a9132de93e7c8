// Package launch has the ways to start an operator inside a simulated process: as a
// controller-runtime manager, or through its own main function.
package launch

import (
	"cmp"
	"fmt"
	"net/http"
	"reflect"
	"strings"
	"time"

	"github.com/go-logr/logr"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/leaderelection/resourcelock"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	metricsserver "sigs.k8s.io/controller-runtime/pkg/metrics/server"
)

// Process is what a manager needs of the process that it runs in.
type Process struct {
	// Holder names the process in a lease. LeaseName and LeaseNamespace are the lease's defaults.
	Holder, LeaseName, LeaseNamespace string

	Logger       logr.Logger
	NewMapper    func(*rest.Config, *http.Client) (meta.RESTMapper, error)
	ServeWebhook func(path string, handler http.Handler)
	// Probe has the collections that root leads to sized.
	Probe func(name string, root reflect.Value)
}

// NewManager is manager.New with no socket, and with each controller probed.
func NewManager(p Process, config *rest.Config, options manager.Options) (manager.Manager, error) {
	if options.MapperProvider == nil {
		options.MapperProvider = p.NewMapper
	}
	if options.Logger.IsZero() {
		options.Logger = p.Logger
	}
	options.Metrics = metricsserver.Options{BindAddress: "0"}
	options.HealthProbeBindAddress, options.PprofBindAddress = "0", "0"
	options.WebhookServer = &webhookServer{serve: p.ServeWebhook}
	// Controller names are registered globally, and would collide at the second start.
	options.Controller.SkipNameValidation = new(true)
	forgetControllerNames()
	options.LeaderElectionID = cmp.Or(options.LeaderElectionID, p.LeaseName)
	options.LeaderElectionNamespace = cmp.Or(options.LeaderElectionNamespace, p.LeaseNamespace)
	if err := electAs(p.Holder, config, &options); err != nil {
		return nil, fmt.Errorf("set up leader election: %w", err)
	}
	mgr, err := manager.New(config, options)
	if err != nil {
		return nil, fmt.Errorf("create the manager: %w", err)
	}
	return probedManager{gated(mgr), p.Probe}, nil
}

// electAs names the lease's holder. The default has the real host's name in it.
func electAs(holder string, config *rest.Config, options *manager.Options) (err error) {
	const defaultRenewDeadline = 10 * time.Second
	if !options.LeaderElection || options.LeaderElectionResourceLockInterface != nil {
		return nil
	}
	options.LeaderElectionResourceLockInterface, err = resourcelock.NewFromKubeconfig(
		resourcelock.LeasesResourceLock, options.LeaderElectionNamespace, options.LeaderElectionID,
		resourcelock.ResourceLockConfig{Identity: holder}, config, ptr.Deref(options.RenewDeadline, defaultRenewDeadline))
	return err
}

// probedManager sees each controller as it is added.
type probedManager struct {
	manager.Manager
	probe func(name string, root reflect.Value)
}

func (m probedManager) Add(runnable manager.Runnable) error {
	forgetControllerNames()
	subject := reflect.ValueOf(runnable)
	if controller := reflect.Indirect(subject); controller.Kind() == reflect.Struct {
		if reconciler := controller.FieldByName("Do"); reconciler.Kind() == reflect.Interface && !reconciler.IsNil() {
			subject = unwrapReconciler(reconciler.Elem())
		}
	}
	if typ := reflect.Indirect(subject); typ.IsValid() {
		name, _, _ := strings.Cut(typ.Type().Name(), "[")
		m.probe(name, subject)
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
