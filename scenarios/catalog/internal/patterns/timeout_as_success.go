package patterns

import apierrors "k8s.io/apimachinery/pkg/api/errors"

var timeoutAsSuccess = pattern{
	name:    "timeout-as-success",
	summary: "A create that timed out is taken for done, and never repeated.",
	samples: clusters,
	faulty:  expectingOperator(expectationRules{binds: bindsItsOwner, outcome: timeoutIsSuccess}),
	correct: expectingOperator(soundExpectations),
}

// timeoutIsSuccess expects the pod to turn up on the watch.
func timeoutIsSuccess(err error) error {
	if apierrors.IsTimeout(err) {
		return nil
	}
	return err
}

// timeoutIsFailure may lead to a pod too many, which a later pass removes.
func timeoutIsFailure(err error) error { return err }
