package sim

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"

	"github.com/squall/squall/internal/exact"
	"github.com/squall/squall/sim/internal/ambient"
	"github.com/squall/squall/sim/internal/launch"
	"github.com/squall/squall/sim/trace"
)

// terminatedExitCode is that of a program that SIGTERM ended unhandled.
const terminatedExitCode = 143

// Main makes a program of an operator's own main function. Each start gets new flags, and
// the arguments of the operator's Deployment in [Options.Deploy]. A manager from
// ctrl.NewManager is treated as by [Manager].
//
// The stock runtime suits a main like kubebuilder's. One that opens ports, waits for
// signals by itself or calls os.Exit without logging needs the exact runtime.
func Main(main func()) Program {
	return func(ctx context.Context, p *Process) error {
		p.takeGlobals(func() {
			p.mainKey = fmt.Sprint(reflect.ValueOf(main).Pointer(), p.deploymentName())
			launch.PrepareMain(slices.Clone(p.setting.Args), currentMain)
		})
		context.AfterFunc(ctx, func() {
			if !p.handlesStop.Load() {
				p.post(func() { p.exited(terminatedExitCode, errors.New("terminated"), "") })
			}
		})
		main()
		return nil
	}
}

// mainProcess is a process as [launch.Main].
type mainProcess struct{ *Process }

func currentMain() launch.Main {
	if p := Current(); p != nil {
		return mainProcess{p}
	}
	return nil
}

func (m mainProcess) Manager() (launch.Process, bool) {
	ambient.RouteKlog() // main may have given klog a logger of its own
	return m.forManager(), m.mustElect
}

func (m mainProcess) AwaitStop() context.Context {
	m.handlesStop.Store(true)
	return m.ctx
}

// ManagerFailed does what main is about to, where its os.Exit would end the test.
func (m mainProcess) ManagerFailed(err error) {
	if !exact.Enabled() {
		m.exit(1, err)
	}
	tenant(m).keepIfGravest(ambient.Line{Error: true, Message: err.Error()}) // main need not log it
}

// workingMains have got as far as a request in this binary. Runs take turns with it.
var workingMains = map[string]bool{}

// explainCarryOver is for a process that ends by itself. Before its first request nothing
// in the cluster can have set a main apart from an earlier start of it.
func (p *Process) explainCarryOver(end *trace.Event) {
	if p.mainKey == "" || p.requested || p.stopping || !workingMains[p.mainKey] {
		return
	}
	const cause = "a package variable that carries over from one start of main to the next"
	p.world.unmodelled(fmt.Sprintf("%s (%s: %s); make it a variable of main", cause, end.Fields["source"], end.Message))
	end.Message += "; an earlier start got further, so look for " + cause
}
