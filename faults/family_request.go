package faults

import (
	"fmt"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/squall/squall/internal/aim"
	"github.com/squall/squall/internal/history"
	"github.com/squall/squall/internal/levers"
	"github.com/squall/squall/sim/trace"
)

// selects is [trace.Match.Call] with what the request sets. Unless they are named it spares
// leases and events, which would use up a fault's hits without touching the operator's logic.
func (in *injection) selects(m trace.Match, c *trace.Call) bool {
	return m.Call(c) && (m.Resource != "" || !history.Bookkeeping(c.Ref)) && (m.Sets == "" || slices.Contains(aim.Sets(c, in.world.Get(c.Ref)), m.Sets))
}

func anyCall(*trace.Call) bool { return true }

// intercept lets hit decide the fate of the selected requests that are eligible.
func (in *injection) intercept(eligible func(*trace.Call) bool, hit func(*trace.Call) *levers.Interference) {
	in.world.Intercept(func(c *trace.Call) *levers.Interference {
		if in.live() && in.selects(in.Match, c) && eligible(c) && in.take() {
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

// shortOutage is a dozen of a work queue's retries.
const shortOutage = 20 * time.Second

// once aims a fault at the first request of a site.
func once(s aim.Site, f Fault) Fault {
	f.Match, f.Times = s.Match, 1
	return f
}

// outage aims a fault at all that is like a site's request, for a while from the first one.
func outage(s aim.Site, f Fault) Fault {
	f.At, f.Match, f.For = &s.Match, s.Alike(), shortOutage
	return f
}

func onceAndOutage(s aim.Site, f Fault) []Fault { return list(once(s, f), outage(s, f)) }
