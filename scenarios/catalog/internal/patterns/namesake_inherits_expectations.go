package patterns

var namesakeInheritsExpectations = pattern{
	name:    "namesake-inherits-expectations",
	summary: "A re-created object waits for pods that were made for its namesake.",
	samples: clusters,
	faulty:  expectingOperator(expectationRules{binds: bindsItsName, outcome: timeoutIsFailure}),
	correct: expectingOperator(soundExpectations),
}

func bindsItsName(expectation, *Cluster) bool { return true }

func bindsItsOwner(x expectation, c *Cluster) bool { return x.owner == c.UID }
