package operator

import "github.com/squall/squall/operator/internal/retry"

// The facts that reach Options.Facts. Each has these fields:
//
//	ownerUID, ownerKind, namespace, ownerName   the application or cluster
//	attempt                                     its attempt id, from 0
//	resource, name                              the child, such as "pods" and "pi-0-driver"
const (
	// FactCreateParked says that a create has failed and waits in the retry
	// tracker. It adds "delay", a Go duration. Until that has passed, no request is
	// sent for the owner, unless the owner is deleted. An entry that is never
	// read again is swept 30 to 31 minutes after it was due.
	FactCreateParked = retry.FactParked
	// FactCreateGivenUp says that a create has ended without its object. It adds
	// "error", and "refused": "true" if the server said no, "false" if the
	// attempts ran out. An application then fails, unless the child is its
	// Workload. A cluster fails only on a refusal of another child than that.
	FactCreateGivenUp = retry.FactGivenUp
	// FactCreateFinished says that an object of the child's name was created or found.
	FactCreateFinished = retry.FactFinished
)
