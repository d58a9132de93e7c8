package sim

import (
	"cmp"
	"fmt"
	"time"

	"github.com/squall/squall/sim/internal/ambient"
	"github.com/squall/squall/sim/internal/deploy"
	"github.com/squall/squall/sim/trace"
)

// An operator that ends is restarted as a kubelet would, and its back-off is
// forgotten once it has run for a while.
const (
	firstRestartDelay   = 10 * time.Second
	longestRestartDelay = 5 * time.Minute
	stableRunTime       = 10 * time.Minute
)

// roster is who runs, and who has run.
type roster struct {
	all, live []*Process
	// cleaningUp were told to stop and have not returned. Only the stock runtime needs them.
	cleaningUp []*Process
	identities map[string]*identity
	operators  []*replica
}

// replica keeps one operator process running.
type replica struct {
	*identity
	current       *Process
	delay         time.Duration
	cancelRestart func()
}

func (r *roster) identity(name string, role trace.Role, program Program) *identity {
	id := r.identities[name]
	if id == nil {
		if r.identities == nil {
			r.identities = map[string]*identity{}
		}
		id = &identity{name: name, group: name, role: role}
		r.identities[name] = id
	}
	id.program = program
	return id
}

func (r *roster) find(name string) *Process {
	for _, p := range r.live {
		if p.name == name {
			return p
		}
	}
	return nil
}

func (r *roster) awaitReturn(limit time.Duration) {
	timeout := time.After(limit)
	for _, p := range r.all {
		select {
		case <-p.returned:
		case <-timeout:
			return
		}
	}
}

func (w *World) startOperators(deployments []*deploy.Deployment) error {
	for n, operator := range w.options.Operators {
		group := cmp.Or(operator.Name, "operator")
		if operator.Program == nil {
			return fmt.Errorf("operator %q has no Program: build one with sim.Main, sim.Manager or sim.Client", group)
		}
		replicas, account, deployment := operator.Replicas, w.options.ServiceAccount, deployments[n]
		if deployment != nil {
			replicas, account = cmp.Or(replicas, deployment.Replicas), deployment.Account(account)
		}
		if account != "" && w.real != nil {
			w.note("roles are not enforced on a real API server")
			account = ""
		}
		for i := range max(replicas, 1) {
			name := group
			if replicas > 1 {
				name = fmt.Sprintf("%s-%d", group, i+1)
			}
			if w.roster.identities[name] != nil {
				return fmt.Errorf("two operators are named %q: set Operator.Name", name)
			}
			r := &replica{identity: w.roster.identity(name, trace.RoleOperator, operator.Program)}
			r.group, r.replicas, r.mustElect = group, replicas, operator.Replicas > 1
			r.deployment, r.account = deployment, account
			w.roster.operators = append(w.roster.operators, r)
			w.startReplica(r)
		}
	}
	return nil
}

func (w *World) startReplica(r *replica) {
	started := w.elapsed()
	r.current, r.cancelRestart = w.newProcess(r.identity), nil
	r.current.onEnd = func(int32, string) {
		if w.elapsed()-started >= stableRunTime {
			r.delay = 0
		}
		r.delay = min(max(2*r.delay, firstRestartDelay), longestRestartDelay)
		w.restartAfter(r, r.delay)
	}
	if r.lives > 1 {
		ambient.ResetGlobalVectors()
	}
	if r == w.roster.operators[0] {
		ambient.Adopt(tenant{r.current})
	}
	w.launch(r.current)
}

// restartAfter is a chore, so the world does not count as settled while an operator is down.
func (w *World) restartAfter(r *replica, delay time.Duration) {
	r.cancelRestart = w.chores.Add(w.elapsed()+delay, func() { w.startReplica(r) })
}

func (w *World) crashOperator(name string, down time.Duration) bool {
	for _, r := range w.roster.operators {
		if r.name == name && !r.current.dead {
			r.current.crash()
			w.restartAfter(r, down)
			return true
		}
	}
	return false
}

func (w *World) reviveOperators() {
	for _, r := range w.roster.operators {
		if r.cancelRestart != nil {
			r.cancelRestart()
			r.delay = 0
			w.startReplica(r)
		}
	}
}
