package conformance

import "fmt"

const (
	nextImage       = `spec: {template: {spec: {containers: [{name: c, image: "i:2"}]}}}`
	firstImage      = `spec: {template: {spec: {` + oneContainer + `}}}`
	classlessClaims = `volumeClaimTemplates: [{metadata: {name: data}, spec: {storageClassName: "", ` + oneGibibyte + `}}], `
	allAtOnce       = `podManagementPolicy: Parallel, `
	podsOnANode     = `selector: {matchLabels: {app: a}}, template: {metadata: {labels: {app: a}}, spec: {nodeName: $ns, ` + oneContainer + `}}`
)

func observed(r *reply) bool {
	return r.text("status.observedGeneration") == r.text("metadata.generation")
}

// rolledTo records the Deployment and its ReplicaSets. Their generations count
// the steps of a rollout, which depend on timing.
func (s *session) rolledTo(conditions ...func(*reply) bool) {
	s.settled("deployments/a", append(conditions, observed)...).pick("metadata", "status")
	s.snapshot("replicasets").pick("*.metadata.name", "*.metadata.annotations", "*.spec.replicas", "*.status.replicas", "*.status.availableReplicas")
	s.aliasUnderWay()
}

// aliasUnderWay equates the ways in which the real controller, depending on a
// race between its syncs, says that a rollout has begun.
func (s *session) aliasUnderWay() {
	for _, reason := range []string{"NewReplicaSetCreated", "FoundNewReplicaSet", "ReplicaSetUpdated"} {
		s.alias(reason, "<under way>")
	}
	names, _ := s.peek("replicasets").value("items.*.metadata.name").([]any)
	for _, name := range names {
		for _, message := range []string{"Created new replica set %q", "Found new replica set %q", "ReplicaSet %q is progressing."} {
			s.alias(fmt.Sprintf(message, name), fmt.Sprintf("<%s is under way>", name))
		}
	}
}

func (s *session) givenDeployment(replicas int, spec string) {
	s.given("deployments", withSpec("a", fmt.Sprintf("replicas: %d, %s", replicas, spec)))
	s.setPending(replicas, podIsReady)
	s.waitFor("deployments/a", has("status.availableReplicas", fmt.Sprint(replicas)))
}

func (s *session) setHas(conditions ...func(*reply) bool) {
	s.settled("statefulsets/a", append(conditions, observed)...).pick("status")
	s.snapshot("pods").pick("*.metadata.labels", "*.spec.containers.0.image", "*.status.phase")
}

func (s *session) givenStatefulSet(replicas int, spec string) {
	s.given("statefulsets", withSpec("a", fmt.Sprintf("replicas: %d, %s%s", replicas, spec, allAtOnce+appPods)))
	s.setPending(replicas, podIsReady)
	s.waitFor("statefulsets/a", has("status.availableReplicas", fmt.Sprint(replicas)))
}

var rolloutCases = []testCase{
	{name: "replicaset-scales", play: func(s *session) {
		s.given("replicasets", withSpec("a", `replicas: 3, `+appPods))
		s.settled("replicasets/a", has("status.replicas", "3")).pick("status")
		s.snapshot("pods").pick("0")
		s.setPod(s.pendingPods(3)[1], podIsReady)
		s.settled("replicasets/a", has("status.readyReplicas", "1")).pick("status")
		s.arrange("replicasets/a", `spec: {replicas: 1}`)
		s.settled("pods", holding(1)).pick("*.status.phase")
	}},
	{name: "replicaset-adopts-releases-and-replaces", play: func(s *session) {
		s.given("pods", `{metadata: {name: stray, labels: {app: a}}, spec: {`+oneContainer+`}}`)
		s.settled("pods").pick("*.metadata")
		s.given("replicasets", withSpec("a", appPods))
		s.settled("pods", has("items.0.metadata.ownerReferences.0.name", "a")).pick("*.metadata")
		s.arrange("pods/stray", `metadata: {labels: {app: b}}`)
		s.settled("pods", holding(2)).pick("*.metadata")
		s.setPending(2, podFailed)
		s.settled("pods", holding(3)).pick("*.status.phase")
	}},
	{name: "deployment-starts", play: func(s *session) {
		s.given("deployments", `{metadata: {name: a, annotations: {note: kept}}, spec: {replicas: 2, `+appPods+`}}`)
		s.rolledTo(has("status.replicas", "2"))
		s.snapshot("replicasets")
		s.setPending(2, podIsReady)
		s.rolledTo(has("status.availableReplicas", "2"))
		s.arrange("deployments/a", `spec: {replicas: 0}`)
		s.rolledTo(has("status.replicas", ""))
	}},
	{name: "deployment-rolls-and-rolls-back", play: func(s *session) {
		s.givenDeployment(2, appPods)
		for _, image := range []string{nextImage, firstImage} {
			s.arrange("deployments/a", image)
			for _, updated := range []string{"1", "2"} {
				s.rolledTo(has("status.updatedReplicas", updated), has("status.replicas", "3"))
				s.setPending(1, podIsReady)
			}
			s.rolledTo(has("status.replicas", "2"))
		}
	}},
	{name: "deployment-scales-in-proportion", play: func(s *session) {
		s.givenDeployment(10, `strategy: {rollingUpdate: {maxSurge: 3, maxUnavailable: 2}}, `+appPods)
		s.arrange("deployments/a", nextImage)
		s.rolledTo(has("status.updatedReplicas", "5"))
		s.arrange("deployments/a", `spec: {replicas: 15}`)
		s.rolledTo(has("status.replicas", "18"))
	}},
	{name: "deployment-recreates", play: func(s *session) {
		s.givenNode()
		s.givenDeployment(1, `strategy: {type: Recreate}, `+podsOnANode)
		s.arrange("deployments/a", nextImage)
		s.rolledTo(has("status.replicas", ""))
		s.setPod(s.peek("pods").text("items.0.metadata.name"), podSucceeded)
		s.remove("pods?fieldSelector=status.phase=Succeeded", `{gracePeriodSeconds: 0}`)
		s.rolledTo(has("status.updatedReplicas", "1"))
	}},
	{name: "deployment-pauses", play: func(s *session) {
		s.givenDeployment(1, `revisionHistoryLimit: 0, `+appPods)
		s.arrange("deployments/a", `spec: {paused: true}`)
		s.arrange("deployments/a", nextImage)
		s.rolledTo()
		s.arrange("deployments/a", `spec: {paused: false}`)
		s.setPending(1, podIsReady)
		s.waitFor("replicasets", holding(1))
		s.rolledTo(has("status.replicas", "1"))
	}},
	{name: "deployment-times-out", play: func(s *session) {
		s.given("deployments", withSpec("a", `progressDeadlineSeconds: 3, `+appPods))
		s.rolledTo(has("status.conditions.1.reason", "ProgressDeadlineExceeded"))
		s.setPending(1, podIsReady)
		s.rolledTo(has("status.availableReplicas", "1"))
	}},
	{name: "deployment-loses-a-pod", play: func(s *session) {
		s.givenDeployment(1, appPods)
		s.setPod(s.peek("pods").text("items.0.metadata.name"), podIsUnready)
		s.rolledTo(has("status.availableReplicas", ""))
	}},
	{name: "deployment-cannot-create-pods", play: func(s *session) {
		s.given("deployments", withSpec("a", `selector: {matchLabels: {app: a}}, template: {metadata: {labels: {app: a}}, spec: {priorityClassName: absent, `+oneContainer+`}}`))
		s.settled("deployments/a", func(r *reply) bool { return r.count("status.conditions") == 3 }).pick("status")
		s.snapshot("replicasets").pick("*.status")
	}},
	{name: "statefulset-starts-in-order", play: func(s *session) {
		s.given("statefulsets", withSpec("a", `replicas: 2, serviceName: peers, `+classlessClaims+appPods))
		s.setHas(has("status.replicas", "1"))
		s.snapshot("pods/a-0")
		s.snapshot("persistentvolumeclaims")
		s.snapshot("controllerrevisions")
		s.setPending(1, podIsReady)
		s.setHas(has("status.replicas", "2"))
	}},
	{name: "statefulset-rolls-and-rolls-back", play: func(s *session) {
		s.givenStatefulSet(2, "")
		for _, image := range []string{nextImage, firstImage} {
			s.arrange("statefulsets/a", image)
			for _, updated := range []string{"1", "2"} {
				s.setHas(has("status.updatedReplicas", updated))
				s.setPending(1, podIsReady)
			}
			s.setHas(has("status.readyReplicas", "2"))
			s.snapshot("controllerrevisions").pick("*.metadata.name", "*.revision")
		}
	}},
	{name: "statefulset-partition", play: func(s *session) {
		s.givenStatefulSet(2, `updateStrategy: {rollingUpdate: {partition: 1}}, `)
		s.arrange("statefulsets/a", nextImage)
		s.setPending(1, podIsReady)
		s.setPod("a-0", podFailed)
		s.setPending(1, podIsReady)
		s.setHas(has("status.readyReplicas", "2"))
	}},
	{name: "statefulset-on-delete", play: func(s *session) {
		s.givenStatefulSet(1, `ordinals: {start: 4}, updateStrategy: {type: OnDelete}, `)
		s.arrange("statefulsets/a", nextImage)
		s.setHas()
		s.remove("pods/a-4", "")
		s.setPending(1, podIsReady)
		s.setHas(has("status.readyReplicas", "1"))
	}},
	{name: "statefulset-partition-with-start-ordinal", play: func(s *session) {
		s.givenStatefulSet(3, `ordinals: {start: 4}, updateStrategy: {rollingUpdate: {partition: 2}}, `)
		s.arrange("statefulsets/a", nextImage)
		s.setPending(1, podIsReady)
		s.setHas(has("status.readyReplicas", "3"))
	}},
	{name: "statefulset-stops-in-order", play: func(s *session) {
		s.givenNode()
		s.given("statefulsets", withSpec("a", `replicas: 2, `+podsOnANode))
		s.setPending(1, podIsReady)
		s.setPending(1, podIsReady)
		s.arrange("statefulsets/a", `spec: {replicas: 0}`)
		s.setHas(has("status.currentReplicas", "1"))
		s.snapshot("pods").pick("*.metadata.deletionGracePeriodSeconds")
	}},
	{name: "statefulset-claim-retention", play: func(s *session) {
		s.givenStatefulSet(2, `persistentVolumeClaimRetentionPolicy: {whenScaled: Delete, whenDeleted: Delete}, `+classlessClaims)
		s.settled("persistentvolumeclaims").pick("*.metadata")
		s.arrange("statefulsets/a", `spec: {replicas: 1}`)
		s.settled("persistentvolumeclaims", holding(1)).pick("*.metadata")
		s.arrange("statefulsets/a", `spec: {persistentVolumeClaimRetentionPolicy: {whenDeleted: Retain}}`)
		s.settled("persistentvolumeclaims", has("items.0.metadata.ownerReferences", "")).pick("*.metadata")
	}},
	{name: "budget-minimum", play: func(s *session) {
		s.given("poddisruptionbudgets", withSpec("a", `minAvailable: 1, selector: {matchLabels: {app: a}}`))
		s.settled("poddisruptionbudgets/a", observed).pick("status")
		s.givenDeployment(2, appPods)
		s.settled("poddisruptionbudgets/a", has("status.currentHealthy", "2")).pick("status")
		victim := s.peek("pods").text("items.0.metadata.name")
		s.quietly(request{method: "POST", path: "pods/" + victim + "/eviction", body: `{apiVersion: policy/v1, kind: Eviction, metadata: {name: ` + victim + `}}`})
		s.settled("poddisruptionbudgets/a", has("status.currentHealthy", "1")).pick("status")
	}},
	{name: "budget-percentage", play: func(s *session) {
		s.givenDeployment(3, appPods)
		s.given("poddisruptionbudgets", withSpec("a", `maxUnavailable: 50%, selector: {}`))
		s.settled("poddisruptionbudgets/a", has("status.currentHealthy", "3")).pick("status")
	}},
	{name: "budget-by-kind-of-owner", play: func(s *session) {
		for _, owner := range []*reply{s.given("widgets", withSpec("scalable", `size: 4`)), s.given("gadgets", bare("$ns")), nil} {
			name, owners := "unowned", ""
			if owner != nil {
				name, owners = owner.text("metadata.name"), `{controller: true, `+referenceTo(owner, false)[1:]
			}
			s.given("pods", fmt.Sprintf(`{metadata: {name: %s, labels: {of: %[1]s}, ownerReferences: [%s]}, spec: {%s}}`, name, owners, oneContainer))
			s.setPod(name, podIsReady)
			s.given("poddisruptionbudgets", withSpec(name, `maxUnavailable: 1, selector: {matchLabels: {of: `+name+`}}`))
			s.settled("poddisruptionbudgets/"+name, func(r *reply) bool {
				return r.text("status.currentHealthy") == "1" || name == s.namespace && r.count("status.conditions") > 0
			}).pick("status")
		}
	}},
}
