package sim

import (
	"context"
	"fmt"

	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/manager"

	"github.com/squall/squall/sim/internal/launch"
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
		options := manager.Options{Scheme: scheme, Logger: p.Logger(), LeaderElection: p.replicas > 1}
		for _, f := range configure {
			f(&options)
		}
		mgr, err := launch.NewManager(p.forManager(), config, options)
		if err != nil {
			return err
		}
		if err := setUp(mgr); err != nil {
			return fmt.Errorf("set-up failed: %w", err)
		}
		return mgr.Start(ctx)
	}
}

func (p *Process) forManager() launch.Process {
	return launch.Process{
		Holder: fmt.Sprintf("%s_%d", p.name, p.life), LeaseName: p.group, LeaseNamespace: p.namespace(),
		Logger: p.Logger(), NewMapper: p.world.newMapper, ServeWebhook: p.ServeWebhook, Probe: p.probe,
	}
}
