package faults

import (
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/squall/squall/faults/internal/refusal"
	"github.com/squall/squall/internal/aim"
	"github.com/squall/squall/internal/levers"
	"github.com/squall/squall/sim/trace"
)

var serverError = kind{
	name: ServerError, family: familyRequest,
	summary: "Requests get 500, 503 or 504 and have no effect.",
	takes:   selectsCalls + counted + "code retryAfter hint",
	check: func(f Fault) *FieldError {
		if f.Hint != "" && f.RetryAfter == 0 {
			return problem("hint", "there is no hint to place without retryAfter")
		}
		return checkServerCode(f)
	},
	arm: func(in *injection) {
		in.intercept(anyCall, func(c *trace.Call) *levers.Interference {
			return in.refuseWithHint(c, in.RetryAfter, func(seconds int) *metav1.Status { return refusal.ServerError(in.Code, seconds) })
		})
	},
	at: func(s aim.Site) (first, later []Fault) {
		if s.Type != aim.Request {
			return nil, nil
		}
		return list(outage(s, Fault{}), once(s, Fault{Code: 504})), list(once(s, Fault{}))
	},
}

func checkServerCode(f Fault) *FieldError {
	if !slices.Contains([]int{0, 500, 503, 504}, f.Code) {
		return problem("code", "%d is not 500, 503 or 504", f.Code)
	}
	return nil
}
