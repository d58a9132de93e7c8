package sim_test

import (
	"context"
	"flag"
	"net/http"
	"os"
	"os/signal"
	"slices"
	"syscall"
	"testing"
	"time"

	"github.com/spf13/cobra"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager/signals"

	"github.com/squall/squall/internal/exact"
	"github.com/squall/squall/internal/levers"
	"github.com/squall/squall/sim"
	"github.com/squall/squall/sim/trace"
)

// keeperMain is a main in kubebuilder's manner, which gets its context from stop.
func keeperMain(stop func() context.Context) func() {
	return func() {
		elect, greeting, home := flag.Bool("leader-elect", false, ""), flag.String("greeting", "", ""), flag.String("home", "", "")
		flag.Parse()
		text, _ := os.ReadFile(*greeting)
		sim.Current().Fact("setting", "greeting", string(text), "home", *home, "image", os.Getenv("KEEPER_IMAGE"))
		mgr, err := ctrl.NewManager(ctrl.GetConfigOrDie(), ctrl.Options{LeaderElection: *elect, LeaderElectionID: "keeper"})
		if err == nil {
			err = ctrl.NewControllerManagedBy(mgr).For(&corev1.ConfigMap{}).Owns(&corev1.Pod{}).
				Complete(&podKeeper{Client: mgr.GetClient(), seen: map[client.ObjectKey]int{{Name: "a"}: 1}})
		}
		if err != nil {
			panic(err)
		}
		if mgr.Start(stop()) != nil {
			os.Exit(1)
		}
	}
}

func setUpSignals() context.Context { return ctrl.SetupSignalHandler() }

func TestAMainRestartsAndHandsOverHoweverItWaitsForSignals(t *testing.T) {
	for name, stop := range map[string]func() context.Context{
		"ctrl": setUpSignals, "signals": signals.SetupSignalHandler,
		"signal": func() context.Context {
			ctx, release := signal.NotifyContext(context.Background(), syscall.SIGTERM)
			context.AfterFunc(ctx, release)
			return ctx
		},
	} {
		t.Run(name, func(t *testing.T) {
			defer signal.Reset(os.Interrupt, syscall.SIGTERM)
			options := sim.Options{Operators: []sim.Operator{{Program: sim.Main(keeperMain(stop)), Replicas: 2}}}
			record := sim.Test(t, options, func(t *testing.T, w *sim.World) {
				for _, replica := range []string{"operator-1", "operator-2"} {
					levers.Of(w).Crash(replica, time.Minute)
					require.NoError(t, w.Apply(configMap(replica)))
					require.NoError(t, w.Settle())
					assert.NotNil(t, livePod(w, replica))
				}
				levers.Of(w).Stop("operator-1")
				w.Advance(time.Second)
			})
			exits := named(record, trace.Process, trace.ProcessExited)
			require.Len(t, exits, 1)
			assert.Equal(t, map[string]string{"code": "0", "stopped": "true"}, exits[0].Fields)
			assert.Equal(t, "podKeeper.seen", named(record, trace.Sample, "")[0].Probes[0].Path)
		})
	}
}

func TestAMainsExitEndsOnlyItsProcess(t *testing.T) {
	options := sim.Options{Deploy: []string{"testdata/deploy"}, Operators: []sim.Operator{{Program: sim.Main(keeperMain(setUpSignals))}}}
	record := sim.Test(t, options, func(_ *testing.T, w *sim.World) {
		levers.Of(w).Pause("operator", true)
		w.Advance(time.Minute)
	})
	exits := named(record, trace.Process, trace.ProcessExited)
	require.Len(t, exits, 1)
	assert.Equal(t, "1", exits[0].Fields["code"])
	assert.Equal(t, "leader election lost", exits[0].Message)
	assert.Len(t, named(record, trace.Process, trace.ProcessStarted), 2)
}

func TestACarriedOverVariableIsNamed(t *testing.T) {
	mux := http.NewServeMux()
	program := sim.Main(func() {
		mux.Handle("/", http.NotFoundHandler())
		keeperMain(setUpSignals)()
	})
	require.Empty(t, run(t, with(program), time.Second).Inconclusive())
	reasons := run(t, with(program), time.Second).Inconclusive()
	require.Len(t, reasons, 1)
	assert.Contains(t, reasons[0], "a package variable that carries over from one start of main to the next (sim/main_test.go:")
}

func TestFailedDiscoveryIsNoCarriedOverVariable(t *testing.T) {
	program := sim.Main(func() {
		if _, err := kubernetes.NewForConfigOrDie(ctrl.GetConfigOrDie()).ServerVersion(); err == nil {
			keeperMain(setUpSignals)()
		}
	})
	record := sim.Test(t, with(program), func(_ *testing.T, w *sim.World) {
		w.Advance(time.Second)
		levers.Of(w).InterceptDiscovery(func(string) bool { return true })
		levers.Of(w).Crash("operator", time.Second)
		w.Advance(5 * time.Second)
	})
	assert.NotEmpty(t, named(record, trace.Process, trace.ProcessExited))
	assert.Empty(t, record.Inconclusive())
}

func TestACobraCommandOnPlainClientGo(t *testing.T) {
	if !exact.Enabled() {
		t.Skip("needs the exact runtime")
	}
	main := func() {
		command := &cobra.Command{RunE: func(command *cobra.Command, _ []string) error {
			ctx, release := signal.NotifyContext(command.Context(), syscall.SIGTERM)
			defer release()
			server := &http.Server{Addr: "127.0.0.1:0"}
			go func() { _ = server.ListenAndServe() }()
			config, err := rest.InClusterConfig()
			if err != nil {
				return err
			}
			namespace, _ := os.ReadFile("/var/run/secrets/kubernetes.io/serviceaccount/namespace")
			_, err = kubernetes.NewForConfigOrDie(config).CoreV1().Pods(string(namespace)).List(ctx, metav1.ListOptions{})
			<-ctx.Done()
			return err
		}}
		command.FParseErrWhitelist.UnknownFlags = true
		if command.Execute() == nil {
			os.Exit(3)
		}
	}
	options := sim.Options{Deploy: []string{"testdata/deploy"}, Operators: []sim.Operator{{Program: sim.Main(main)}}}
	record := sim.Test(t, options, func(_ *testing.T, w *sim.World) {
		levers.Of(w).Stop("operator")
		w.Advance(time.Second)
	})
	assert.Equal(t, "keeper-system", slices.Collect(record.Of(trace.Request))[0].Call.Namespace)
	assert.Equal(t, "3", named(record, trace.Process, trace.ProcessExited)[0].Fields["code"])
}
