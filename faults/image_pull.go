package faults

import "github.com/squall/squall/internal/levers"

var imagePull = kind{
	name: ImagePull, family: familyPod, sticks: true,
	summary: "A pod's image cannot be pulled, so it stays Pending in ImagePullBackOff.",
	takes:   selectsObjects + counted,
	check:   onlyResources(pods.Resource),
	arm:     func(in *injection) { in.obstruct(levers.ImagePull, "cannot pull its image") },
	at:      obstructing,
}
