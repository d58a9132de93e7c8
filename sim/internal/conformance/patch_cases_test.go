package conformance

import (
	"strings"
	"testing"
)

func TestPatches(t *testing.T) { patchSuite.run(t) }

var patchSuite = register(suite{name: "patches", cases: []testCase{
	{name: "merge-patch", play: func(s *session) {
		s.given("configmaps", named("a", `data: {k: v, l: v}`))
		s.merge("configmaps/a", `data: {k: null, m: w}`)
		s.merge("configmaps/missing", `data: {k: v}`)
	}},
	{name: "merge-patch-replaces-lists", play: func(s *session) {
		s.given("deployments", withSpec("a", appPods))
		s.merge("deployments/a", `spec: {template: {spec: {containers: [{name: d, image: j}]}}}`)
	}},
	{name: "patch-with-version", play: func(s *session) {
		lock := `metadata: {resourceVersion: "` + s.given("configmaps", bare("a")).version() + `"}`
		s.merge("configmaps/a", `{`+lock+`, data: {k: v}}`)
		s.merge("configmaps/a", `{`+lock+`, data: {k: w}}`)
		s.patch(strategic, "configmaps/a", `{`+lock+`, data: {k: w}}`)
		s.merge("configmaps/a", `{metadata: {resourceVersion: null}, data: {k: x}}`)
	}},
	{name: "patch-wrong-type-of-value", play: func(s *session) {
		s.given("configmaps", bare("a"))
		s.merge("configmaps/a", `data: {k: 1}`).pick("reason", "details.causes.0.field", "details.causes.0.reason")
	}},
	{name: "patch-malformed", play: func(s *session) {
		s.given("configmaps", bare("a"))
		for _, kind := range []string{mergePatch, jsonPatch, strategic, applyPatch} {
			s.do(request{method: "PATCH", path: "configmaps/a?fieldManager=m", contentType: kind, body: `{"a":`, verbatim: true})
		}
	}},
	{name: "patch-unknown-type", play: func(s *session) {
		s.given("configmaps", bare("a"))
		s.patch(asJSON, "configmaps/a", `data: {k: v}`)
	}},
	{name: "patch-status", play: func(s *session) {
		s.given("pods", withSpec("a", oneContainer))
		s.patch(strategic, "pods/a/status", `status: {conditions: [{type: A, status: "True"}]}`)
		s.patch(strategic, "pods/a/status", `{metadata: {labels: {k: v}}, spec: {nodeName: x}, status: {conditions: [{type: B, status: "True"}]}}`)
		s.merge("pods/a", `status: {phase: Failed}`)
	}},
	{name: "json-patch", play: func(s *session) {
		s.given("configmaps", named("a", `data: {k: v, l: v}`))
		s.patch(jsonPatch, "configmaps/a", `[{op: test, path: /data/k, value: v}, {op: move, from: /data/l, path: /data/m},
			{op: add, path: /metadata/labels, value: {}}, {op: add, path: /metadata/labels/a.test~1k, value: v}]`)
	}},
	{name: "json-patch-failures", play: func(s *session) {
		s.given("configmaps", named("a", `data: {k: v}`))
		s.patch(jsonPatch, "configmaps/a", `[{op: test, path: /data/k, value: w}]`)
		s.patch(jsonPatch, "configmaps/a", `[{op: remove, path: /data/l}]`)
		s.patch(jsonPatch, "configmaps/a", `[{op: add, path: /metadata/labels/k, value: v}]`)
		s.patch(jsonPatch, "configmaps/a", `[{op: shuffle, path: /data}]`)
	}},
	{name: "json-patch-replaces-missing-key", play: func(s *session) {
		s.given("configmaps", named("a", `data: {k: v}`))
		s.patch(jsonPatch, "configmaps/a", `[{op: replace, path: /data/l, value: w}]`)
	}},
	{name: "strategic-patch-merges-lists", play: func(s *session) {
		s.given("deployments", withSpec("a", appPods))
		s.patch(strategic, "deployments/a", `spec: {template: {spec: {containers: [{name: d, image: j}, {name: c, env: [{name: E}]}]}}}`)
	}},
	{name: "strategic-patch-directives", play: func(s *session) {
		s.given("deployments", `{metadata: {name: a, finalizers: [a.test/x]}, spec: {`+appPods+`}}`)
		s.patch(strategic, "deployments/a", `spec: {strategy: {$retainKeys: [type], type: Recreate}}`).pick("spec.strategy")
		s.patch(strategic, "deployments/a", `spec: {template: {spec: {containers: [{name: d, image: j}, {name: c, $patch: delete}]}}}`).pick("spec.template")
		s.patch(strategic, "deployments/a", `metadata: {finalizers: [a.test/y]}`).pick("metadata.finalizers")
		s.patch(strategic, "deployments/a", `metadata: {$deleteFromPrimitiveList/finalizers: [a.test/x]}`).pick("metadata.finalizers")
	}},
	{name: "strategic-patch-without-merge-key", play: func(s *session) {
		s.given("deployments", withSpec("a", appPods))
		s.patch(strategic, "deployments/a", `spec: {template: {spec: {containers: [{image: j}]}}}`)
	}},
	{name: "strategic-patch-is-not-for-custom-resources", play: func(s *session) {
		s.given("widgets", bare("a"))
		s.patch(strategic, "widgets/a", `spec: {size: 2}`)
	}},
	{name: "update-moves-ownership", play: func(s *session) {
		s.post("configmaps?fieldManager=one", named("a", `data: {k: v, l: v}`))
		s.put("configmaps/a?fieldManager=two", named("a", `data: {k: w, l: v}`))
		s.merge("configmaps/a?fieldManager=three", `data: {l: null}`)
	}},
	{name: "managed-fields-can-be-cleared", movesOwners: true, play: func(s *session) {
		s.given("configmaps", named("a", `data: {k: v}`))
		s.merge("configmaps/a", `metadata: {managedFields: []}`)
		s.merge("configmaps/a", `metadata: {managedFields: [{}]}`)
		s.merge("configmaps/a", `data: {l: v}`)
		s.apply("configmaps/a?fieldManager=m", named("a", `data: {k: w}`))
	}},
	{name: "apply-creates-and-repeats", play: func(s *session) {
		s.apply("configmaps/a?fieldManager=m", named("a", `data: {k: v}`))
		s.apply("configmaps/a?fieldManager=m", named("a", `data: {k: v}`))
		s.apply("configmaps/a?fieldManager=m", named("a", `data: {l: v}`))
	}},
	{name: "apply-options", play: func(s *session) {
		s.apply("configmaps/a", bare("a"))
		s.given("configmaps", bare("a"))
		s.merge("configmaps/a?force=true", `data: {k: v}`)
	}},
	{name: "apply-conflict", play: func(s *session) {
		s.apply("configmaps/a?fieldManager=one", named("a", `data: {k: v, l: v}`))
		s.apply("configmaps/a?fieldManager=two", named("a", `data: {k: w}`))
		s.apply("configmaps/a?fieldManager=two", named("a", `data: {k: w, l: w}`))
		s.apply("configmaps/a?fieldManager=two&force=true", named("a", `data: {k: w}`))
	}},
	{name: "apply-conflicts-with-update", play: func(s *session) {
		s.given("configmaps", named("a", `data: {k: v}`))
		s.apply("configmaps/a?fieldManager=m", named("a", `data: {k: w}`))
	}},
	{name: "apply-shares-ownership", play: func(s *session) {
		s.apply("configmaps/a?fieldManager=one", named("a", `data: {k: v}`))
		s.apply("configmaps/a?fieldManager=two", named("a", `data: {k: v}`))
		s.apply("configmaps/a?fieldManager=one", bare("a"))
		s.apply("configmaps/a?fieldManager=two", bare("a"))
	}},
	{name: "apply-does-not-own-defaults", play: func(s *session) {
		s.apply("deployments/a?fieldManager=m", withSpec("a", `replicas: 3, `+appPods))
		s.apply("deployments/a?fieldManager=m", withSpec("a", `replicas: 3, `+appPods))
		s.apply("deployments/a?fieldManager=m", withSpec("a", appPods))
	}},
	{name: "apply-conflicts-with-scale", play: func(s *session) {
		s.apply("deployments/a?fieldManager=m", withSpec("a", `replicas: 3, `+appPods)).pick("spec.replicas")
		s.merge("deployments/a/scale?fieldManager=scaler", `spec: {replicas: 5}`)
		s.apply("deployments/a?fieldManager=m", withSpec("a", `replicas: 3, `+appPods))
	}},
	{name: "apply-service-keeps-allocations", play: func(s *session) {
		s.apply("services/a?fieldManager=one", withSpec("a", `type: NodePort, ports: [{name: a, port: 1}]`))
		s.apply("services/a?fieldManager=one", withSpec("a", `type: NodePort, ports: [{name: a, port: 1}]`))
		s.apply("services/a?fieldManager=two", withSpec("a", `ports: [{name: b, port: 2}]`))
	}},
	{name: "apply-secret-string-data", play: func(s *session) {
		s.apply("secrets/a?fieldManager=m", named("a", `stringData: {k: v}`))
		s.apply("secrets/a?fieldManager=m", named("a", `stringData: {l: v}`))
	}},
	{name: "apply-status", play: func(s *session) {
		s.apply("widgets/a/status?fieldManager=m", named("a", `status: {phase: Up}`))
		s.apply("widgets/a?fieldManager=m", named("a", `spec: {size: 2}, status: {phase: Up}`))
		s.apply("widgets/a/status?fieldManager=m", named("a", `spec: {size: 3}, status: {phase: Up}`))
	}},
	{name: "apply-list-types", play: func(s *session) {
		s.apply("widgets/a?fieldManager=one", withSpec("a", `tags: [a], parts: [{name: a}], args: [a]`))
		s.apply("widgets/a?fieldManager=two", withSpec("a", `tags: [b], parts: [{name: b}]`))
		s.apply("widgets/a?fieldManager=two", withSpec("a", `args: [b]`))
	}},
	{name: "apply-bad-bodies", play: func(s *session) {
		s.apply("configmaps/a?fieldManager=m", named("a", `extra: 1`))
		s.apply("configmaps/a?fieldManager=m", bare("b"))
		s.apply("configmaps/a?fieldManager=m", `{metadata: {name: a, managedFields: [{manager: x}]}}`)
		s.apply("configmaps/a?fieldManager=m", `{kind: ConfigMap, metadata: {name: a}}`)
		s.apply("widgets/a?fieldManager=m", withSpec("a", `extra: 1`))
	}},
	{name: "apply-preconditions", play: func(s *session) {
		s.apply("configmaps/a?fieldManager=m", `{metadata: {name: a, uid: gone}}`)
		old := s.given("configmaps", bare("a"))
		s.arrange("configmaps/a", `data: {k: v}`)
		s.apply("configmaps/a?fieldManager=m", `{metadata: {name: a, resourceVersion: "`+old.version()+`"}}`)
	}},
	{name: "apply-empty-metadata-list", differs: &difference{
		reason: "the real server stores the empty list of a custom resource, though it never shows it",
		lines:  `body\.metadata\.resourceVersion: `,
	}, play: func(s *session) {
		s.given("widgets", bare("a"))
		s.apply("widgets/a?fieldManager=m", `{metadata: {name: a, finalizers: []}}`)
	}},
	{name: "apply-nulls-to-a-custom-resource", play: func(s *session) {
		s.apply("widgets/a?fieldManager=m", withSpec("a", `args: null`))
		s.apply("widgets/a?fieldManager=m", withSpec("a", `note: null, size: null, free: {k: null}`))
		s.apply("widgets/b?fieldManager=m", withSpec("b", `free: {k: v}`)).pick("spec")
		s.apply("widgets/b?fieldManager=m", withSpec("b", `free: {}`)).pick("spec", "message")
		s.apply("widgets/b/status?fieldManager=m", named("b", `status: {phase: Up}`)).pick("status")
		s.apply("widgets/b/status?fieldManager=m", named("b", `status: {}`)).pick("status", "message")
		s.apply("widgets/b/status?fieldManager=m", bare("b")).pick("status", "message")
	}},
	{name: "apply-empty-values-again", play: func(s *session) {
		applies := [][2]string{
			{"networkpolicies/a", withSpec("a", `podSelector: {}, ingress: []`)},
			{"networkpolicies/b", withSpec("b", `podSelector: {}, ingress: [{}]`)},
			{"configmaps/a", `{metadata: {name: a, labels: {}}, data: {k: v}}`},
			{"configmaps/b", named("b", `data: {}`)},
			{"configmaps/c", `{metadata: {name: c, creationTimestamp: null}, data: {k: v}}`},
			{"deployments/a", withSpec("a", `strategy: {}, `+strings.Replace(appPods, "name: c,", "name: c, args: [],", 1))},
			{"deployments/b", named("b", `status: {}, spec: {strategy: {}, `+strings.Replace(appPods, "name: c,", "name: c, resources: {limits: {cpu: 0.5}},", 1)+`}`)},
			{"roles/a", named("a", `rules: []`)},
			{"statefulsets/a", named("a", strings.Replace(aStatefulSet, "name: c,", "name: c, args: [],", 1))},
			{"widgets/a", `{metadata: {name: a, labels: {}}, spec: {size: 2}}`},
			{"widgets/b", withSpec("b", `args: []`)},
		}
		for range 2 {
			for _, a := range applies {
				s.apply(a[0]+"?fieldManager=m", a[1]).pick("metadata.resourceVersion", "metadata.generation")
			}
			s.pause()
		}
	}},
	{name: "apply-finalizers-to-a-definition", play: func(s *session) {
		const path = "customresourcedefinitions/gadgets.squall.test?fieldManager="
		for _, step := range [][2]string{{"m", "squall.test/m"}, {"n", "squall.test/n"}, {"m", ""}, {"n", ""}} {
			s.apply(path+step[0], `{metadata: {name: gadgets.squall.test, finalizers: [`+step[1]+`]}}`).pick("metadata.finalizers")
		}
	}, alone: true},
	{name: "apply-dry-run", play: func(s *session) {
		s.apply("configmaps/a?fieldManager=m&dryRun=All", named("a", `data: {k: v}`))
		s.get("configmaps/a")
	}},
}})
