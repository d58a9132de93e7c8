package faults

import (
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/squall/squall/faults/internal/refusal"
	"github.com/squall/squall/internal/levers"
	"github.com/squall/squall/sim/trace"
)

var serverError = kind{
	name: ServerError, family: familyRequest, weight: 7,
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
	aim: func(d *draw) (Fault, bool) {
		f, ok := d.request(ServerError, anyCall)
		f.Code = oneOf(d, 500, 503, 504, 504)
		if d.chance(10) {
			f.RetryAfter = d.seconds(1, 5)
		}
		return f, ok
	},
}

func checkServerCode(f Fault) *FieldError {
	if !slices.Contains([]int{0, 500, 503, 504}, f.Code) {
		return problem("code", "%d is not 500, 503 or 504", f.Code)
	}
	return nil
}
