package faults

import (
	"errors"

	"github.com/squall/squall/internal/aim"
	"github.com/squall/squall/sim/trace"
)

var webhookOutage = kind{
	name: WebhookOutage, family: familyRequest,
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
	at: func(s aim.Site) (first, later []Fault) {
		if s.Type != aim.Webhook {
			return nil, nil
		}
		return list(from(s.Moment, Fault{Match: s.Match, For: shortOutage})), list(from(s.Moment, Fault{Match: s.Match, Times: 1}))
	},
}
