package kinds

import flowcontrolv1 "k8s.io/api/flowcontrol/v1"

var flowSchemaRules = rules[*flowcontrolv1.FlowSchema]{
	defaults: func(schema *flowcontrolv1.FlowSchema) { orDefault(&schema.Spec.MatchingPrecedence, 1000) },
}

var priorityLevelRules = rules[*flowcontrolv1.PriorityLevelConfiguration]{
	defaults: func(level *flowcontrolv1.PriorityLevelConfiguration) {
		if exempt := level.Spec.Exempt; exempt != nil {
			orPoint(&exempt.NominalConcurrencyShares, 0)
			orPoint(&exempt.LendablePercent, 0)
		}
		limited := level.Spec.Limited
		if limited == nil {
			return
		}
		orPoint(&limited.NominalConcurrencyShares, 30)
		orPoint(&limited.LendablePercent, 0)
		if queuing := limited.LimitResponse.Queuing; queuing != nil {
			orDefault(&queuing.Queues, 64)
			orDefault(&queuing.HandSize, 8)
			orDefault(&queuing.QueueLengthLimit, 50)
		}
	},
}
