package faults

var oomKill = kind{
	name: OOMKill, family: familyPod, weight: 1, once: true,
	summary: "A running container is killed for using too much memory.",
	takes:   selectsObjects + counted + "every",
	check:   onlyResources(pods.Resource),
	arm:     func(in *injection) { in.killContainers(137, "OOMKilled", "is killed for using too much memory") },
	aim:     func(d *draw) (Fault, bool) { return d.repeatedly(OOMKill) },
}
