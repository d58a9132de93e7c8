package faults

import (
	"fmt"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/squall/squall/internal/levers"
	"github.com/squall/squall/sim/trace"
)

// background reports whether a resource is chatter that would use up a fault's
// hits without touching the operator's logic.
func background(resource string) bool { return resource == "events" || resource == "leases" }

// selectsCall is [trace.Match.Call], sparing background resources unless named.
func selectsCall(m trace.Match, c *trace.Call) bool {
	return m.Call(c) && (m.Resource != "" || !background(c.Resource))
}

func anyCall(*trace.Call) bool { return true }

// intercept lets hit decide the fate of the selected requests that are eligible.
func (in *injection) intercept(eligible func(*trace.Call) bool, hit func(*trace.Call) *levers.Interference) {
	in.world.Intercept(func(c *trace.Call) *levers.Interference {
		if in.live() && selectsCall(in.Match, c) && eligible(c) && in.take() {
			return hit(c)
		}
		return nil
	})
}

// refuse answers c with an error, in place of the server.
func (in *injection) refuse(c *trace.Call, status *metav1.Status) *levers.Interference {
	in.firedAtCall(c, fmt.Sprintf("%d %s", status.Code, status.Reason))
	return &levers.Interference{Fault: in.Kind, Status: status}
}

// refuseWithHint is refuse with a retry hint, in the places that Hint names.
func (in *injection) refuseWithHint(c *trace.Call, hint time.Duration, build func(seconds int) *metav1.Status) *levers.Interference {
	if hint == 0 {
		return in.refuse(c, build(0))
	}
	header, body := int(hint/time.Second), int(hint/time.Second)
	switch in.Hint {
	case HintHeader:
		body = 0
	case HintBody:
		header = 0
	}
	status := build(body)
	in.firedAtCall(c, fmt.Sprintf("%d, retry after %s", status.Code, short(hint)))
	return &levers.Interference{Fault: in.Kind, Status: status, RetryAfterSeconds: header, PlainText: in.Hint == HintHeader}
}

// request aims a fault at one of the eligible requests: usually at that one and
// its first retries, and sometimes at everything like it for a while.
func (d *draw) request(kind string, eligible func(*trace.Call) bool) (Fault, bool) {
	e, ok := d.call(eligible)
	if !ok {
		return Fault{}, false
	}
	if d.chance(70) {
		f := d.atCall(kind, e, eligible)
		f.Times = oneOf(d, 1, 1, 1, 1, 2, 2, 3, 5)
		return f, true
	}
	f := d.before(e).fault(kind, d.callMatch(e.Call))
	if d.chance(50) {
		f.Match = trace.Match{Process: f.Match.Process}
	}
	f.For = d.seconds(2, 5, 10, 30, 60, 120)
	return f, true
}

// atCall returns a fault whose first hit is the request e.
func (d *draw) atCall(kind string, e *trace.Event, eligible func(*trace.Call) bool) Fault {
	f := Fault{Kind: kind, Match: d.callMatch(e.Call)}
	for _, earlier := range d.requests {
		if earlier.Seq >= e.Seq {
			break
		}
		if f.Match.Call(earlier.Call) && eligible(earlier.Call) {
			f.Skip++
		}
	}
	return f
}
