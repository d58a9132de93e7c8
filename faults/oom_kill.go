package faults

var oomKill = kind{
	name: OOMKill, family: familyPod, once: true,
	summary: "A running container is killed for using too much memory.",
	takes:   selectsObjects + counted + "every",
	check:   onlyResources(pods.Resource),
	arm:     func(in *injection) { in.killContainers(137, "OOMKilled", "is killed for using too much memory") },
	at:      lastly(strikingPods),
}
