package programs

import (
	"context"
	"errors"
	"fmt"
	"net"

	"github.com/benbjohnson/clock"
	"github.com/go-logr/logr"
	corev1 "k8s.io/api/core/v1"
	typedcorev1 "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/rest"

	"github.com/squall/squall/operator/api"
	"github.com/squall/squall/scenarios/catalog/internal/spark/programs/internal/driver"
	"github.com/squall/squall/scenarios/catalog/internal/spark/programs/internal/executor"
	"github.com/squall/squall/scenarios/catalog/internal/spark/programs/internal/kube"
	"github.com/squall/squall/scenarios/catalog/internal/spark/programs/internal/policy"
	"github.com/squall/squall/scenarios/catalog/internal/spark/programs/internal/proc"
	"github.com/squall/squall/scenarios/catalog/internal/spark/programs/internal/standalone"
	"github.com/squall/squall/scenarios/catalog/internal/spark/programs/internal/submit"
)

// Host is a program's surroundings. Submit needs only Config.
type Host struct {
	Config *rest.Config
	// Client, if set, is used in place of Config.
	Client typedcorev1.PodsGetter
	// Clock defaults to that of package time.
	Clock clock.Clock
	Log   logr.Logger
	// Pod is the program's own pod, with its IP, and Container its container.
	Pod       *corev1.Pod
	Container corev1.Container
	// Dial connects to "host:port". Its context bounds only the connecting.
	Dial func(ctx context.Context, address string) (net.Conn, error)
	// Listen takes a port, or 0 for any, which the listener's Addr must then give.
	Listen func(port int) (net.Listener, error)
	// OnPreStop, if set, takes the function that stands for the container's preStop hook.
	OnPreStop func(hook func(ctx context.Context))
	// Fact, if set, records a fact. Several goroutines may call it at once.
	Fact func(name string, keyValues ...string)
}

// Policies are the decisions that package defects can alter. Start from
// Correct; the fields are not a stable interface.
type Policies = policy.Set

// Correct returns the policies of a Spark without defects.
func Correct() Policies { return policy.Correct() }

// Run is the entry point of the Spark image. The container's first argument
// selects the program, and the end of ctx is its SIGTERM. An error may have a
// method ExitCode() int: 11 after too many executor failures, 143 on SIGTERM.
func Run(ctx context.Context, host Host, policies Policies) error {
	if host.Pod == nil || host.Dial == nil || host.Listen == nil {
		return errors.New("the Spark image needs a Host with Pod, Dial and Listen")
	}
	args := host.Container.Args
	switch {
	case len(args) == 0:
	case args[0] == api.RoleDriver:
		return driver.Main(ctx, host.withDefaults(), policies)
	case args[0] == api.RoleExecutor:
		return executor.Main(ctx, host.withDefaults(), policies.Decommission)
	case args[0] == api.RoleMaster:
		return standalone.Master(ctx, host.withDefaults())
	case args[0] == api.RoleWorker && len(args) > 1:
		return standalone.Worker(ctx, host.withDefaults(), args[1], policies.Decommission)
	}
	return fmt.Errorf("the Spark image got the arguments %q, want driver, executor, master, or worker and a master's URL", args)
}

// Submission is an application to run without the operator.
type Submission struct {
	// Name is also the application's id. The driver pod is <Name>-driver.
	Name string
	// Namespace defaults to "default".
	Namespace string
	// MainClass defaults to SparkPi.
	MainClass string
	// Conf must hold spark.kubernetes.container.image.
	Conf map[string]string
}

// Submit creates a driver pod and waits until it has ended or is gone. As with
// spark-submit, the result is nil even if the driver failed.
func Submit(ctx context.Context, host Host, submission Submission, policies Policies) error {
	return submit.Run(ctx, host.withDefaults(), submit.Submission(submission), policies.ResumeWatch)
}

func (h Host) withDefaults() proc.Host {
	if h.Clock == nil {
		h.Clock = clock.New()
	}
	if h.OnPreStop == nil {
		h.OnPreStop = func(func(context.Context)) {}
	}
	if h.Fact == nil {
		h.Fact = func(string, ...string) {}
	}
	return proc.Host{
		Connect: h.connect, Clock: h.Clock, Log: h.Log, Pod: h.Pod, Container: h.Container,
		Dial: h.Dial, Listen: h.Listen, OnPreStop: h.OnPreStop, Fact: h.Fact,
	}
}

func (h Host) connect() (typedcorev1.PodsGetter, error) {
	switch {
	case h.Client != nil:
		return h.Client, nil
	case h.Config == nil:
		return nil, errors.New("the Host has neither Config nor Client, so there is no API server to call")
	}
	return kube.Connect(h.Config)
}
