package launch

import (
	"context"
	"flag"
	"io"
	"net/http"
	"os"
	_ "unsafe" // for linkname

	"github.com/spf13/pflag"
	"k8s.io/client-go/rest"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client/config"
	"sigs.k8s.io/controller-runtime/pkg/manager"

	"github.com/squall/squall/sim/internal/ambient"
)

// Main is a process that runs a main function.
type Main interface {
	// Manager describes the process. elect is true if it must use leader election.
	Manager() (p Process, elect bool)
	// AwaitStop says that main handles SIGTERM, and returns a context that it ends.
	AwaitStop() context.Context
	// ManagerFailed is told what Start is about to return. It may end the goroutine.
	ManagerFailed(err error)
}

// A second call of signals.SetupSignalHandler panics unless this is new.
//
//go:linkname onlyOneSignalHandler sigs.k8s.io/controller-runtime/pkg/manager/signals.onlyOneSignalHandler
var onlyOneSignalHandler chan struct{}

// The same goes for that of k8s.io/apiserver, if main has it.
//
//go:linkname onlyOneServerSignalHandler k8s.io/apiserver/pkg/server.onlyOneSignalHandler
var onlyOneServerSignalHandler chan struct{}

// These hold the flags that packages define as they are initialised.
var initialFlags, initialPFlags = flag.CommandLine, pflag.CommandLine

// PrepareMain makes the globals that a main function uses what they are in a new
// process, until the run ends. current returns the caller's process, or nil.
func PrepareMain(args []string, current func() Main) {
	ambient.Swap(&os.Args, args)
	ambient.Swap(&flag.CommandLine, newFlags(args[0]))
	pflags := pflag.NewFlagSet(args[0], pflag.PanicOnError)
	pflags.SetOutput(io.Discard)
	pflags.AddFlagSet(initialPFlags)
	ambient.Swap(&pflag.CommandLine, pflags)
	ambient.Swap(&http.DefaultServeMux, http.NewServeMux())
	ambient.Swap(&onlyOneSignalHandler, make(chan struct{}))
	ambient.Swap(&onlyOneServerSignalHandler, make(chan struct{}))
	ambient.Swap(&ctrl.SetupSignalHandler, func() context.Context {
		if main := current(); main != nil {
			return main.AwaitStop()
		}
		return context.Background()
	})
	ambient.Swap(&ctrl.NewManager, func(config *rest.Config, options manager.Options) (manager.Manager, error) {
		if main := current(); main != nil {
			return managerFor(main, config, options)
		}
		return manager.New(config, options)
	})
}

// newFlags panics at a bad flag, where the default would exit.
func newFlags(name string) *flag.FlagSet {
	flags := flag.NewFlagSet(name, flag.PanicOnError)
	flags.SetOutput(io.Discard)
	initialFlags.VisitAll(func(f *flag.Flag) {
		// Squall's own imports define this one, and a plain client-go main defines it again.
		if f.Name != config.KubeconfigFlagName {
			flags.Var(f.Value, f.Name, f.Usage)
		}
	})
	_ = flags.Parse(nil) // package testing insists that it has been called
	return flags
}

func managerFor(main Main, config *rest.Config, options manager.Options) (manager.Manager, error) {
	p, elect := main.Manager()
	options.Logger, options.LeaderElection = p.Logger, options.LeaderElection || elect
	mgr, err := NewManager(p, config, options)
	if err != nil {
		return nil, err
	}
	return mainManager{mgr, main}, nil
}

type mainManager struct {
	manager.Manager
	main Main
}

// Start also stops with the process, since the stock runtime cannot send it a signal.
func (m mainManager) Start(ctx context.Context) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(m.main.AwaitStop(), cancel)()
	err := m.Manager.Start(ctx)
	if err != nil {
		m.main.ManagerFailed(err)
	}
	return err
}
