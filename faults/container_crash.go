package faults

import (
	"cmp"
	"fmt"
)

var containerCrash = kind{
	name: ContainerCrash, family: familyPod, once: true,
	summary: "A running container exits with an error.",
	takes:   selectsObjects + counted + "every code",
	check: func(f Fault) *FieldError {
		if f.Code < 0 || f.Code > 255 {
			return problem("code", "%d is not an exit code from 1 to 255", f.Code)
		}
		return onlyResources(pods.Resource)(f)
	},
	arm: func(in *injection) {
		code := cmp.Or(in.Code, 1)
		in.killContainers(code, "Error", fmt.Sprintf("crashes with exit code %d", code))
	},
	at: strikingPods,
}
