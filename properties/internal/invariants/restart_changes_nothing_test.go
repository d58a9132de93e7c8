package invariants

import (
	"fmt"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/squall/squall/internal/testkit/tracetest"
	"github.com/squall/squall/sim/trace"
)

func TestRestartChangesNothing(t *testing.T) {
	type step = func(*tracetest.Builder, *corev1.ConfigMap)
	nothing := func(*tracetest.Builder, *corev1.ConfigMap) {}
	restartCase := func(c traceCase, wait time.Duration, before, after step) traceCase {
		play := func(b *tracetest.Builder) *corev1.ConfigMap {
			child := &corev1.ConfigMap{ObjectMeta: tracetest.Meta("web", applyWidget(b, "web")), Data: map[string]string{"key": "a"}}
			b.Put(theOperator, child)
			before(b, child)
			healAndWait(b, wait)
			return child
		}
		c.recipe, c.run = restarted, func(b *tracetest.Builder) { play(b) }
		c.references = against(func(b *tracetest.Builder) { after(b, play(b)) })
		return c
	}
	writes := func(writer, value string) step {
		return func(b *tracetest.Builder, child *corev1.ConfigMap) {
			child.Data["key"] = value
			b.Put(writer, child)
		}
	}
	deletes := func(b *tracetest.Builder, child *corev1.ConfigMap) { b.Delete(trace.User, child) }
	repaired := func(delay time.Duration) step {
		return func(b *tracetest.Builder, child *corev1.ConfigMap) {
			writes(trace.User, "b")(b, child)
			b.Wait(delay)
			writes(theOperator, "a")(b, child)
		}
	}
	runTraceCases(t, "restart-changes-nothing", []traceCase{
		restartCase(traceCase{name: "drift", violation: "change data.key of configmaps/web from b to a"}, pastEveryDeadline, writes(trace.User, "b"), writes(theOperator, "a")),
		restartCase(traceCase{name: "a lost child", violation: "create configmaps/web"}, pastEveryDeadline, deletes, writes(theOperator, "a")),
		restartCase(traceCase{name: "timers come first", undecided: true}, time.Minute, deletes, writes(theOperator, "a")),
		restartCase(traceCase{name: "drift that it does not mind"}, time.Minute, writes(trace.User, "b"), nothing),
		restartCase(traceCase{name: "repaired at once"}, time.Minute, repaired(time.Second), nothing),
		restartCase(traceCase{name: "repaired by a timer", warning: "only after 5m0s"}, time.Minute, repaired(5*time.Minute), nothing),
		restartCase(traceCase{name: "a note of the time", warning: "data.key"}, pastEveryDeadline, nothing, writes(theOperator, "2027-01-01T03:00:00Z")),
	})
}

func TestATimerThatReplacesChildrenIsNotTheRestart(t *testing.T) {
	// replaced makes a child anew after each wait, and once more after the restart.
	replaced := func(c traceCase, waits ...time.Duration) traceCase {
		play := func(b *tracetest.Builder, restart bool) {
			widget := applyWidget(b, "web")
			child := &corev1.ConfigMap{ObjectMeta: tracetest.Meta("web", widget)}
			b.Put(theOperator, child)
			replace := func(n int) {
				b.Delete(theOperator, child)
				child = &corev1.ConfigMap{ObjectMeta: tracetest.Meta(fmt.Sprint("web-", n), widget)}
				b.Put(theOperator, child)
			}
			b.Heal()
			left := pastEveryDeadline
			for i, wait := range waits {
				b.Wait(wait)
				left -= wait
				replace(i)
			}
			b.Wait(left)
			b.Settle()
			if restart {
				replace(len(waits))
			}
		}
		c.recipe, c.run = restarted, func(b *tracetest.Builder) { play(b, false) }
		c.references = against(func(b *tracetest.Builder) { play(b, true) })
		return c
	}
	const fifth = pastEveryDeadline / 5
	runTraceCases(t, "restart-changes-nothing", []traceCase{
		replaced(traceCase{name: "all through the rest", warning: "delete configmaps/web-3"}, fifth, fifth, fifth, fifth),
		replaced(traceCase{name: "only early", violation: "delete configmaps/web-1"}, fifth, fifth),
		replaced(traceCase{name: "once, late", violation: "delete configmaps/web-0"}, 4*fifth),
	})
}
