package invariants

import (
	"fmt"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/squall/squall/internal/testkit/tracetest"
	"github.com/squall/squall/sim/trace"
)

func TestNoDuplicates(t *testing.T) {
	reference := against(servedWidget(2, "{}", 10*time.Minute))
	third := func(before func(*tracetest.Builder, *unstructured.Unstructured), trim bool) func(*tracetest.Builder) {
		return servedWidget(1, "{}", pastEveryDeadline, before, func(b *tracetest.Builder, widget *unstructured.Unstructured) {
			if extra := createWorkers(b, widget, 2, 3)[0]; trim {
				b.Delete(theOperator, extra)
			}
		})
	}
	second := func(then func(*tracetest.Builder, *corev1.Pod)) func(*tracetest.Builder, *unstructured.Unstructured) {
		return func(b *tracetest.Builder, widget *unstructured.Unstructured) {
			then(b, createWorkers(b, widget, 1, 2)[0])
		}
	}
	after := func(d time.Duration) func(*tracetest.Builder, *unstructured.Unstructured) {
		return second(func(b *tracetest.Builder, _ *corev1.Pod) { b.Wait(d) })
	}
	lostReply := func(b *tracetest.Builder, widget *unstructured.Unstructured) {
		call := b.Send(trace.Call{Verb: "create", Ref: allPods})
		b.Commit(call, tracetest.Pod("web-x7", widget, "role", "worker"))
		b.Answer(call, trace.Reply{Fault: "lost-reply"})
	}
	relisted := func(revision int64) func(*tracetest.Builder, *unstructured.Unstructured) {
		return func(b *tracetest.Builder, widget *unstructured.Unstructured) {
			b.Process(theOperator, trace.ProcessKilled)
			b.Start(theOperator, trace.RoleOperator)
			b.Call(trace.Call{Verb: "list", Ref: allPods}, trace.Reply{Code: 200, Revision: revision})
			createWorkers(b, widget, 1, 2)
		}
	}
	scale := func(workers int) func(*tracetest.Builder) {
		return servedWidget(workers, "{}", time.Minute, func(b *tracetest.Builder, widget *unstructured.Unstructured) {
			b.Put(trace.User, tracetest.Set(widget, "spec", "{size: 2}"))
		})
	}
	const three = "widgets/web had 3 live pods of one role, against at most 2"
	runTraceCases(t, "no-duplicates", []traceCase{
		{name: "stale cache", references: reference, run: third(after(time.Second), true), violation: three},
		{name: "lost reply, surplus kept", references: reference, run: third(lostReply, false), violation: three},
		{name: "lost reply, surplus removed", references: reference, run: third(lostReply, true), warning: three},
		{name: "restarted on a stale replica", references: reference, run: third(relisted(1), true), warning: three},
		{name: "restarted on a fresh one", references: reference, run: third(relisted(1000), true), violation: three},
		{name: "expectation timed out", references: reference, run: third(after(5*time.Minute), true), warning: three},
		{name: "on a timer that the reference never saw", references: reference, run: third(after(time.Hour), false)},
		{name: "replaces a deleted one", references: reference, run: third(second(func(b *tracetest.Builder, pod *corev1.Pod) { b.Delete(theOperator, pod) }), false)},
		{name: "replaces a failed one", references: reference, run: third(second(func(b *tracetest.Builder, pod *corev1.Pod) {
			pod.Status.Phase = corev1.PodFailed
			b.Put("kubelet", pod)
		}), false)},
		{name: "could not delete the old one", references: reference, run: third(second(func(b *tracetest.Builder, pod *corev1.Pod) {
			b.Call(trace.Call{Verb: "delete", Ref: tracetest.RefOf(pod)}, injected500)
		}), false)},
		{name: "another role", references: reference, run: servedWidget(2, "{}", time.Minute, func(b *tracetest.Builder, widget *unstructured.Unstructured) {
			b.Put(theOperator, tracetest.Pod("web-head", widget, "role", "head"))
		})},
		{name: "the reference skipped a spec", abstention: "may have skipped a spec", references: against(scale(2)), run: scale(5)},
	})
}

func TestASurplusOwnerExcusesItsOwnChildren(t *testing.T) {
	// pool has members with a claim each. The reply to the first member's create is as given, and only that member is kept.
	pool := func(reply trace.Reply, names ...string) func(*tracetest.Builder) {
		return func(b *tracetest.Builder) {
			widget := applyWidget(b, "web")
			var made []trace.Object
			for i, name := range names {
				// Each has a role of its own, so that only the claims are judged.
				member := &corev1.ConfigMap{ObjectMeta: tracetest.Meta(name, widget)}
				call := b.Send(trace.Call{Verb: "create", Ref: trace.Ref{Resource: "configmaps"}})
				b.Commit(call, member)
				b.Answer(call, []trace.Reply{reply, {Code: 201}}[i])
				claim := &corev1.PersistentVolumeClaim{ObjectMeta: tracetest.Meta(fmt.Sprint("data-", i), member)}
				b.Put(theOperator, claim)
				made = append(made, member, claim)
			}
			for _, surplus := range made[2:] {
				b.Delete(theOperator, surplus)
			}
			healAndWait(b, pastEveryDeadline)
		}
	}
	const two = "2 live persistentvolumeclaims"
	reference := against(pool(trace.Reply{Code: 201}, "a"))
	runTraceCases(t, "no-duplicates", []traceCase{
		{name: "its reply was lost", references: reference, run: pool(trace.Reply{Fault: "lost-reply"}, "a", "b"), warning: two},
		{name: "it was confirmed", references: reference, run: pool(trace.Reply{Code: 201}, "a", "b"), violation: two},
	})
}
