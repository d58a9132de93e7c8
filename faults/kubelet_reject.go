package faults

import (
	"cmp"
	"time"

	"github.com/squall/squall/internal/levers"
)

// Kubernetes' own controllers replace rejected pods with no pause, and would fill the
// trace with them. This many show a pile, and a slow one needs the minutes.
const mostRejections, longestRejection = 120, 5 * time.Minute

var kubeletReject = kind{
	name: KubeletReject, family: familyPod, weight: 4,
	summary: "The kubelet refuses to admit a pod, which fails without having started.",
	takes:   selectsObjects + counted,
	check:   onlyResources(pods.Resource),
	arm:     func(in *injection) { in.obstruct(levers.Admission, "is rejected by its kubelet") },
	aim: func(d *draw) (Fault, bool) {
		f, ok := d.obstacle(KubeletReject, anyPod)
		f.For, f.Times = min(f.For, longestRejection), cmp.Or(f.Times, mostRejections)
		return f, ok
	},
}
