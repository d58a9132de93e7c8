// Package defects holds reported Spark defects, each as a change to the
// correct policies that takes one property away.
package defects

import (
	corev1 "k8s.io/api/core/v1"

	"github.com/squall/squall/scenarios/catalog/internal/spark/programs"
	"github.com/squall/squall/scenarios/catalog/internal/spark/programs/facts"
	"github.com/squall/squall/scenarios/catalog/internal/spark/programs/internal/policy"
	"github.com/squall/squall/scenarios/catalog/internal/spark/programs/internal/wire"
)

// Defect is one way to get Spark wrong.
type Defect struct {
	Name    string
	Summary string
	// Apply puts the defect into policies that came from programs.Correct.
	Apply func(*programs.Policies)
}

// All returns every defect.
func All() []Defect {
	return []Defect{
		{"init-error-unseen", "An executor whose init container failed keeps its slot and is never replaced.", initErrorUnseen},
		{"init-error-as-phase", "The driver looks for Init:Error in the pod's phase, where the API never puts it.", initErrorAsPhase},
		{"pending-forever", "An executor that cannot be scheduled or pull its image is waited for without end.", pendingForever},
		{"failed-pods-pile-up", "Failed executor pods are replaced without limit and never deleted.", failedPodsPileUp},
		{"abort-while-healthy", "The failure limit aborts an application that has enough healthy executors.", abortWhileHealthy},
		{"idle-at-limit", "At the failure limit the driver sits with too few executors and says nothing.", idleAtLimit},
		{"watch-gone-as-finished", "The submit client takes a 410 on its watch for the end of the application.", watchGoneAsFinished},
		{"decommission-ignored", "An executor goes on taking tasks after its notice.", func(p *programs.Policies) { p.Decommission.HeedSignal = false }},
		{"decommission-whole-node", "One executor's notice drains every executor on its node.", decommissionWholeNode},
		{"decommission-never-exits", "A drained executor idles until its grace period ends.", func(p *programs.Policies) { p.Decommission.ExitWhenDrained = false }},
		{"blocks-not-migrated", "A draining executor exits without moving its blocks to its peers.", func(p *programs.Policies) { p.Decommission.MigrateBlocks = false }},
	}
}

// overlook makes the classifier see a harmless pending pod wherever blind says so.
func overlook(p *programs.Policies, blind func(*corev1.Pod, policy.Status) bool) {
	classify := p.Classify
	p.Classify = func(pod *corev1.Pod, containers policy.Containers) policy.Status {
		if status := classify(pod, containers); !blind(pod, status) {
			return status
		}
		return policy.Status{State: policy.Pending}
	}
}

func initErrorUnseen(p *programs.Policies) {
	overlook(p, func(_ *corev1.Pod, s policy.Status) bool { return s.Reason == facts.StartupInitContainer })
}

func initErrorAsPhase(p *programs.Policies) {
	overlook(p, func(pod *corev1.Pod, s policy.Status) bool {
		recognised := pod.Status.Phase == "Init:Error" || pod.Status.Phase == "Init:CrashLoopBackoff"
		return s.Reason == facts.StartupInitContainer && !recognised
	})
}

func pendingForever(p *programs.Policies) {
	overlook(p, func(_ *corev1.Pod, s policy.Status) bool {
		return s.State == policy.Pending && s.Reason != facts.StartupInitContainer
	})
}

// failedPodsPileUp keeps the back-off, so that a long run stays affordable.
func failedPodsPileUp(p *programs.Policies) {
	p.Failure.DeletePods = false
	p.Failure.Judge = func(policy.Census) policy.Verdict { return policy.Verdict{Replace: true} }
}

func abortWhileHealthy(p *programs.Policies) {
	p.Failure.Judge = func(c policy.Census) policy.Verdict {
		return policy.Verdict{Replace: c.Failures <= c.Limit, Abort: c.Failures > c.Limit}
	}
}

func idleAtLimit(p *programs.Policies) {
	judge := p.Failure.Judge
	p.Failure.Judge = func(c policy.Census) policy.Verdict {
		verdict := judge(c)
		verdict.Abort = false
		return verdict
	}
}

func watchGoneAsFinished(p *programs.Policies) {
	p.ResumeWatch = func(expired bool) policy.WatchStep {
		if expired {
			return policy.Finish
		}
		return policy.FromLastVersion
	}
}

func decommissionWholeNode(p *programs.Policies) {
	p.Decommission.Drains = func(signalled, other wire.Executor) bool { return other.Node == signalled.Node }
}
