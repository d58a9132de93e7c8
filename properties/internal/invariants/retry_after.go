package invariants

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/squall/squall/internal/history"
	"github.com/squall/squall/properties/internal/judge"
	"github.com/squall/squall/sim/trace"
)

// In real time, a reply is traced a moment after its client has read it.
const retryHintSlack = 10 * time.Millisecond

func checkRetryAfter(e *judge.Evidence) {
	h := e.History()
	first := slices.IndexFunc(h.All(trace.Response), carriesRetryHint)
	if first < 0 {
		return
	}
	e.Judged()
	hints := map[history.RequestIdentity]*trace.Event{}
	for _, event := range h.Events[h.All(trace.Response)[first].Seq:] {
		switch {
		case event.Type == trace.Response && carriesRetryHint(event):
			hints[history.IdentifyRequest(event)] = event
		case event.Type == trace.Request && len(hints) > 0:
			identity := history.IdentifyRequest(event)
			hint := hints[identity]
			if hint == nil {
				continue
			}
			if early := hint.At + hint.Reply.RetryAfter - event.At; early <= retryHintSlack {
				delete(hints, identity)
			} else {
				judgeEarlyResend(e, hint, event, early)
			}
		}
	}
}

func carriesRetryHint(response *trace.Event) bool {
	return response.Reply.RetryAfter > 0 && !response.Reply.OK()
}

func judgeEarlyResend(e *judge.Evidence, hint, resend *trace.Event, early time.Duration) {
	h, refused, call := e.History(), hint.Call, resend.Call
	// Nameless creates in one pass may well be for different replicas.
	ownLoop := call.Reconcile != 0 && call.Reconcile == refused.Reconcile && call.Source != "" && call.Source == refused.Source &&
		bytes.Equal(call.Body, refused.Body) && (call.Verb != "create" || call.Name != "")
	warning, cause := !ownLoop && !e.Rules.IsStrict(call), history.Where(call)
	if e.Recorded(warning, cause) || forAnotherOwner(h, hint, resend) {
		return
	}
	story := []*trace.Event{h.Sent(hint), hint, wakingDelivery(h, hint, resend), resend}
	message := fmt.Sprintf("%s resent a request %s before the server allowed it", h.Who(resend.Process), roughly(early))
	if warning { // A summary gives a warning no story.
		message += ": " + call.String()
	}
	e.Judge(!warning, cause, story, "%s", message)
}

// wakingDelivery returns the watch event that probably started the resend's reconcile.
func wakingDelivery(h *history.History, hint, resend *trace.Event) *trace.Event {
	if resend.Call.Reconcile == hint.Call.Reconcile {
		return nil
	}
	for _, event := range slices.Backward(h.Events[h.Sent(hint).Seq:resend.Seq]) {
		if event.Type == trace.Delivery && event.Process == resend.Process && event.Change.Name != "" {
			return event
		}
	}
	return nil
}

// forAnotherOwner reports whether two requests for one name may serve different objects.
func forAnotherOwner(h *history.History, hint, resend *trace.Event) bool {
	before, after := sentMetadata(hint.Call), sentMetadata(resend.Call)
	sameOwners := slices.EqualFunc(before.OwnerReferences, after.OwnerReferences, func(a, b metav1.OwnerReference) bool { return a.UID == b.UID })
	if !sameOwners || before.UID != after.UID || before.GenerateName != after.GenerateName {
		return true
	}
	if len(after.OwnerReferences) > 0 || after.UID != "" {
		return false
	}
	// Nothing in the request says which of two namesakes the sender had in mind.
	subject := h.Guess(resend.Call.Ref, resend.Call.Labels, resend.Seq)
	return subject != nil && h.Namesakes(subject.Ref)[0] != subject
}

// sentMetadata is empty for a body that is not an object.
func sentMetadata(call *trace.Call) metav1.ObjectMeta {
	var sent metav1.PartialObjectMetadata
	if body, err := call.JSON(); err != nil || json.Unmarshal(body, &sent) != nil {
		return metav1.ObjectMeta{}
	}
	return sent.ObjectMeta
}
