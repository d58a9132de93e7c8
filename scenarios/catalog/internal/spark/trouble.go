package spark

import (
	"fmt"
	"time"

	"github.com/squall/squall/faults"
	"github.com/squall/squall/internal/even"
	"github.com/squall/squall/operator/api"
	"github.com/squall/squall/scenarios"
	"github.com/squall/squall/sim/trace"
)

func executors() trace.Match {
	return trace.Match{Resource: "pods", Labels: map[string]string{api.LabelRole: api.RoleExecutor}}
}

func (d *draft) fault(f faults.Fault) { d.Faults = append(d.Faults, f) }

// busyAPIServer throttles the create of one child, and has something happen during the wait.
func (d *draft) busyAPIServer() {
	owner, child := d.application("job"), even.OneOf(d.t, "pods", "configmaps", "services")
	switch even.Int(d.t, 10) {
	case 0, 1:
		owner, child = d.cluster("shared"), "workloads"
		owner.queue()
	case 2:
		owner, child = d.cluster("shared"), even.OneOf(d.t, "services", "statefulsets")
	case 3:
		child = "workloads"
		owner.queue()
		fallthrough
	default:
		owner.conf("spark.kubernetes.driver.master", "local[2]")
		d.policies(owner)
	}
	storm := faults.Fault{
		Kind: faults.Throttle, Match: trace.Match{Process: "operator", Verb: "create", Resource: child},
		RetryAfter: d.seconds(2, 5, 5, 10, 10, 30), Hint: even.OneOf(d.t, "", faults.HintBody), Times: even.OneOf(d.t, 1, 2, 3, 3, 4, 5),
	}
	d.fault(storm)
	d.apply(owner)
	meanwhile := storm.RetryAfter / 2
	switch even.Int(d.t, 7) {
	case 0, 1:
		d.wait(meanwhile)
		d.step(scenarios.Step{Delete: owner.title()})
	case 2, 3:
		d.wait(meanwhile)
		d.step(scenarios.Step{Delete: owner.title()})
		d.step(scenarios.Step{Apply: owner.title()})
	case 4, 5:
		d.fault(faults.Fault{Kind: faults.Forbidden, Match: trace.Match{Process: "operator", Verb: "get", Resource: child}, Delay: meanwhile, Times: 1})
	}
}

// troubledExecutors keeps all of a longer job's executors from starting, or all but the first.
func (d *draft) troubledExecutors() {
	app := d.application("etl")
	app.conf("spark.model.taskDuration", "2min")
	app.count("spark.model.tasks", 3)
	if d.chance(60) {
		app.conf("spark.kubernetes.executor.deleteOnTermination", "true")
	}
	if d.chance(50) {
		app.count("spark.executor.maxNumFailures", even.OneOf(d.t, 1, 2))
	}
	kind := even.OneOf(d.t, faults.InitCrash, faults.InitCrash, faults.InitCrash, faults.ImagePull, faults.Unschedulable, faults.KubeletReject)
	if kind == faults.InitCrash {
		app.conf("spark.kubernetes.executor.label."+injectLabel, "true")
	}
	d.fault(faults.Fault{Kind: kind, Match: executors(), Skip: even.Int(d.t, 2), For: d.seconds(20, 360, 360, 600)})
	d.apply(app)
}

// spotInstances takes executors away, with notice, from a job of short tasks that leave blocks.
func (d *draft) spotInstances() {
	app := d.application("train")
	app.conf("spark.decommission.enabled", "true")
	if d.chance(80) {
		app.conf("spark.storage.decommission.enabled", "true")
	}
	app.count("spark.model.tasks", 16)
	if d.chance(65) {
		app.conf("spark.kubernetes.executor.node.selector.kubernetes.io/hostname", "node-1")
	}
	notice := faults.Fault{Kind: faults.PodChurn, Match: executors(), Delay: d.seconds(14, 18, 25), Times: 1}
	if d.chance(25) {
		notice.Kind, notice.Times, notice.Down = even.OneOf(d.t, faults.Preemption, faults.Drain), 0, d.seconds(20, 60)
	}
	d.fault(notice)
	d.apply(app)
}

// waitingClient has spark-submit wait for a quiet job, while the API server ends its watch.
func (d *draft) waitingClient() {
	quiet := even.OneOf(d.t, time.Minute, time.Minute, 5*time.Minute, time.Hour)
	args := map[string]string{"name": "report", "spark.model.tasks": "1", "spark.model.taskDuration": fmt.Sprintf("%.0fs", (quiet + time.Minute).Seconds())}
	if quiet == time.Hour || d.chance(50) {
		args["spark.master"] = "local[1]"
	}
	d.step(scenarios.Step{Do: submitAction, Args: args, Wait: quiet + 2*time.Minute})
	d.fault(faults.Fault{
		Kind:  even.OneOf(d.t, faults.WatchClose, faults.WatchExpiry, faults.WatchExpiry, faults.WatchExpiry, faults.WatchExpiry),
		Match: trace.Match{Process: submitAction + "*", Resource: "pods"}, Delay: quiet, Down: d.seconds(0, 5, 90),
	})
}
