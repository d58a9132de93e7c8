package conformance

import "fmt"

const (
	claimA    = "persistentvolumeclaims/a"
	ownClaim  = `storageClassName: $ns, ` + oneGibibyte
	mountingA = `volumes: [{name: v, persistentVolumeClaim: {claimName: a}}], ` + oneContainer
)

// givenVolume creates $ns-name, in a class that only this case uses.
func (s *session) givenVolume(name, size, spec string) {
	s.given("persistentvolumes", withSpec("$ns-"+name, fmt.Sprintf(
		`storageClassName: $ns, capacity: {storage: %s}, accessModes: [ReadWriteOnce], hostPath: {path: /v}, %s`, size, spec)))
	s.waitFor("persistentvolumes/$ns-"+name, func(r *reply) bool { return r.text("status.phase") != "Pending" })
}

var volumeCases = []testCase{
	{name: "claim-binds-the-smallest-and-releases", play: func(s *session) {
		s.givenVolume("tiny", "1Mi", "")
		s.givenVolume("fit", "2Gi", "")
		s.givenVolume("vast", "9Gi", "")
		s.given("persistentvolumeclaims", withSpec("a", ownClaim))
		s.settled(claimA, has("status.phase", "Bound"))
		s.snapshot("persistentvolumes/$ns-fit")
		s.remove(claimA, "")
		s.settled("persistentvolumes/$ns-fit", has("status.phase", "Released"))
	}},
	{name: "claim-names-its-volume", play: func(s *session) {
		s.given("persistentvolumeclaims", withSpec("a", `volumeName: $ns-v, `+ownClaim))
		s.settled(claimA)
		s.givenVolume("v", "1Gi", "")
		s.settled(claimA, has("status.phase", "Bound"))
	}},
	{name: "volume-names-its-claim", play: func(s *session) {
		s.givenVolume("free", "1Gi", "")
		s.givenVolume("v", "5Gi", `claimRef: {namespace: $ns, name: a}`)
		s.given("persistentvolumeclaims", withSpec("a", ownClaim))
		s.settled(claimA, has("status.phase", "Bound"))
		s.snapshot("persistentvolumes/$ns-v")
	}},
	{name: "claim-waits-for-a-provisioner", play: func(s *session) {
		s.given("storageclasses", named("$ns", `provisioner: squall.test/disks`))
		s.settled("storageclasses/$ns").pick("provisioner")
		s.given("persistentvolumeclaims", withSpec("a", ownClaim))
		s.settled(claimA, func(r *reply) bool { return r.text("metadata.annotations") != "" })
	}},
	{name: "claim-waits-for-a-consumer", play: func(s *session) {
		s.given("storageclasses", named("$ns", `provisioner: squall.test/disks, volumeBindingMode: WaitForFirstConsumer`))
		s.givenVolume("v", "1Gi", "")
		s.given("persistentvolumeclaims", withSpec("a", ownClaim))
		s.settled(claimA)
	}},
	{name: "claim-is-protected-while-in-use", play: func(s *session) {
		s.givenNode()
		s.given("persistentvolumeclaims", withSpec("a", ownClaim))
		s.given("pods", withSpec("unscheduled", mountingA))
		s.given("pods", withSpec("a", `nodeName: $ns, `+mountingA))
		s.remove(claimA, "")
		s.settled(claimA).pick("metadata")
		s.setPod("a", podSucceeded)
		s.settled(claimA).pick("metadata")
		s.remove("pods/a", "")
		s.settled(claimA, gone)
	}},
	{name: "volume-is-protected-while-bound", play: func(s *session) {
		s.givenVolume("v", "1Gi", "")
		s.given("persistentvolumeclaims", withSpec("a", ownClaim))
		s.waitFor(claimA, has("status.phase", "Bound"))
		s.remove("persistentvolumes/$ns-v", "")
		s.settled("persistentvolumes/$ns-v").pick("metadata", "status.phase")
		s.arrange("persistentvolumes/$ns-v", letGo)
		s.settled(claimA, has("status.phase", "Lost")).pick("status")
	}},
	{name: "ephemeral-claim", play: func(s *session) {
		s.given("pods", withSpec("a", `volumes: [{name: v, ephemeral: {volumeClaimTemplate: {metadata: {labels: {k: v}}, spec: {`+ownClaim+`}}}}], `+oneContainer))
		s.settled("persistentvolumeclaims", holding(1))
		s.remove("pods/a", "")
		s.settled("persistentvolumeclaims", holding(0))
	}},
}
