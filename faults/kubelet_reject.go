package faults

import (
	"time"

	"github.com/squall/squall/internal/aim"
	"github.com/squall/squall/internal/levers"
)

// Kubernetes' own controllers replace rejected pods with no pause, and would fill the
// trace with them. This many show a pile, and a slow one needs the minutes.
const mostRejections, longestRejection = 120, 5 * time.Minute

var kubeletReject = kind{
	name: KubeletReject, family: familyPod,
	summary: "The kubelet refuses to admit a pod, which fails without having started.",
	takes:   selectsObjects + counted,
	check:   onlyResources(pods.Resource),
	arm:     func(in *injection) { in.obstruct(levers.Admission, "is rejected by its kubelet") },
	at: func(s aim.Site) (first, later []Fault) {
		if s.Type != aim.PodStart {
			return nil, nil
		}
		return list(Fault{Match: s.Match, Times: mostRejections, For: longestRejection}), list(Fault{Match: s.Match, Times: 1})
	},
}
