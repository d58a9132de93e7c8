package faults

import "github.com/squall/squall/internal/levers"

var crashLoop = kind{
	name: CrashLoop, family: familyPod, sticks: true,
	summary: "A pod's containers exit with an error each time that they start.",
	takes:   selectsObjects + counted,
	check:   onlyResources(pods.Resource),
	arm:     func(in *injection) { in.obstruct(levers.ContainerStart, "has a container that crashes as it starts") },
	at:      obstructing,
}
