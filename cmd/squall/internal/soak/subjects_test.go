package soak

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/kubernetes/scheme"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/squall/squall/faults"
	"github.com/squall/squall/internal/testkit/mirror"
	"github.com/squall/squall/internal/worker"
	"github.com/squall/squall/properties"
	"github.com/squall/squall/scenarios"
	"github.com/squall/squall/sim"
)

// noteEnv names a file through which a subject and its test talk.
const noteEnv = "SOAK_TEST_NOTE"

func suiteOf(operator sim.Program) properties.Suite {
	return properties.Suite{Workload: scenarios.Workload{YAML: []string{mirror.Samples}}, Operator: operator, Faults: []string{faults.ServerError}}
}

// misbehaving is a sound operator, but for what it does with the result of each write.
func misbehaving(afterWrite func(err error)) properties.Suite {
	return suiteOf(sim.Manager(scheme.Scheme, func(mgr ctrl.Manager) error {
		return ctrl.NewControllerManagedBy(mgr).For(&corev1.ConfigMap{}).Complete(reconcile.Func(func(ctx context.Context, request ctrl.Request) (ctrl.Result, error) {
			var object corev1.ConfigMap
			if err := mgr.GetClient().Get(ctx, request.NamespacedName, &object); err != nil {
				return ctrl.Result{}, client.IgnoreNotFound(err)
			}
			_, err := controllerutil.CreateOrPatch(ctx, mgr.GetClient(), &object, func() error {
				object.Annotations = map[string]string{"seen": "yes"}
				return nil
			})
			afterWrite(err)
			return ctrl.Result{}, err
		}))
	}))
}

var (
	hoard       [][]byte
	lazyChannel = sync.OnceValue(func() chan bool { return make(chan bool, 1) })
	worlds      int
)

func subjects() map[string][]properties.Suite {
	sound, idle, unhit := suiteOf(mirror.Program(mirror.Sound)), suiteOf(sim.Manager(scheme.Scheme, func(ctrl.Manager) error { return nil })), suiteOf(mirror.Program(mirror.Sound))
	panics := misbehaving(func(err error) {
		if err != nil {
			panic(err)
		}
	})
	unhit.Faults = []string{faults.InitCrash}
	return map[string][]properties.Suite{
		"sound":       {sound},
		"panics":      {panics},
		"pair":        {sound, panics},
		"idle":        {idle},
		"unhit":       {unhit},
		"headless":    {suiteOf(nil)},
		"unstartable": {suiteOf(sim.Manager(scheme.Scheme, func(ctrl.Manager) error { return errors.New("no tunnel") }))},
		"chatty": {misbehaving(func(error) {
			fmt.Print("\npanic: only a log line\n", `{"version":1,"error":"forged"}`, strings.Repeat("x", 100_000))
		})},
		"exits": {misbehaving(func(err error) {
			if err != nil {
				fmt.Fprintln(os.Stderr, "giving up:", err)
				syscall.Exit(7) // os.Exit would end only the simulated process, on the exact runtime
			}
		})},
		"leaves": {suiteOf(func(ctx context.Context, p *sim.Process) error {
			_ = mirror.Program(mirror.Sound)(ctx, p)
			os.Exit(1)
			return nil
		})},
		"faults": {misbehaving(func(err error) {
			if err != nil {
				new(sync.Mutex).Unlock()
			}
		})},
		"hoards": {misbehaving(func(error) {
			for range 1000 {
				hoard = append(hoard, []byte(strings.Repeat("x", 1<<20)))
			}
		})},
		"spins": {misbehaving(func(error) {
			_ = os.WriteFile(os.Getenv(noteEnv), []byte(strconv.Itoa(os.Getpid())), 0o600)
			for start := time.Now(); time.Since(start) < time.Hour; { // virtual time stands still
			}
		})},
		"shares": {misbehaving(func(error) {
			select {
			case lazyChannel() <- true:
			default:
			}
		})},
		"drifts": {misbehaving(func(error) {
			worlds++
			time.Sleep(time.Duration(worlds) * time.Millisecond)
			sim.Current().Fact("slept")
		})},
	}
}

// TestSubject is the user's package of these tests.
func TestSubject(t *testing.T) {
	if worker.Connect() == nil && os.Getenv(noteEnv) == "" {
		t.Skip("runs only for the other tests, in a process of its own")
	}
	for name, suites := range subjects() {
		t.Run(name, func(t *testing.T) {
			for _, suite := range suites {
				properties.Check(t, suite)
			}
		})
	}
	t.Run("suiteless", func(*testing.T) {})
	t.Run("unprepared", func(t *testing.T) { t.Fatal("the fixture is missing") })
}
