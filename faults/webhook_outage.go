package faults

import (
	"errors"

	admissionv1 "k8s.io/api/admissionregistration/v1"

	"github.com/squall/squall/sim/trace"
)

var webhookOutage = kind{
	name: WebhookOutage, family: familyRequest, weight: 2,
	summary: "The API server cannot reach an admission webhook, so its failure policy decides.",
	takes:   "match.name " + counted,
	arm: func(in *injection) {
		in.world.InterceptWebhooks(func(name string) error {
			if !in.Match.Object(trace.Ref{Name: name}, nil) || !in.take() {
				return nil
			}
			in.fired(trace.Event{Ref: trace.Ref{Resource: "webhooks", Name: name}}, "the webhook %s refuses the connection", name)
			return errors.New("connect: connection refused")
		})
	},
	aim: func(d *draw) (Fault, bool) {
		e, ok := d.call(creates)
		if !ok || len(d.webhooks) == 0 {
			return Fault{}, false
		}
		// The outage starts after the user's own write, which it would only refuse.
		f := d.before(e).fault(WebhookOutage, trace.Match{Name: oneOf(d, d.webhooks...)})
		f.For, f.Times = d.seconds(2, 10, 30), oneOf(d, 0, 1, 2)
		return f, true
	},
}

// strictWebhooks names the webhooks of a configuration that fail closed. An
// outage of any other changes what is stored, and so would not be invisible.
func strictWebhooks(o trace.Object) []string {
	var names []string
	add := func(name string, policy *admissionv1.FailurePolicyType) {
		if policy == nil || *policy == admissionv1.Fail {
			names = append(names, name)
		}
	}
	switch configuration := o.(type) {
	case *admissionv1.MutatingWebhookConfiguration:
		for _, w := range configuration.Webhooks {
			add(w.Name, w.FailurePolicy)
		}
	case *admissionv1.ValidatingWebhookConfiguration:
		for _, w := range configuration.Webhooks {
			add(w.Name, w.FailurePolicy)
		}
	}
	return names
}
