package conformance

import "testing"

func TestEdges(t *testing.T) { edgeSuite.run(t) }

// ruledDefinition defines Things with this schema for their spec.
func ruledDefinition(spec string) string { return thingDefinition("spec: " + spec) }

// These are the corners in which two features of the API server meet.
var edgeSuite = register(suite{name: "edges", cases: []testCase{
	{name: "namespace-finalize", play: func(s *session) {
		w := s.watch("namespaces?fieldSelector=metadata.name%3D$ns")
		w.read(1)
		s.merge("namespaces/$ns", `metadata: {finalizers: [a.test/hold]}`)
		s.delete("namespaces/$ns", `preconditions: {uid: other}`)
		deleted := s.delete("namespaces/$ns")
		s.put("namespaces/$ns/finalize", deleted.with(`spec: {finalizers: []}`))
		s.delete("namespaces/$ns")
		s.merge("namespaces/$ns", `metadata: {finalizers: null}`)
		s.get("namespaces/$ns")
		w.read(5)
	}},
	{name: "protected-namespaces", play: func(s *session) {
		s.delete("namespaces/default?dryRun=All")
		s.delete("namespaces?dryRun=All")
	}},
	{name: "create-while-being-deleted", play: func(s *session) {
		s.given("configmaps", `{metadata: {name: a, finalizers: [a.test/hold]}}`)
		s.delete("configmaps/a", `orphanDependents: false`)
		s.post("configmaps", bare("a"))
	}},
	{name: "second-delete-changes-the-policy", play: func(s *session) {
		s.given("widgets", bare("a"))
		s.delete("widgets/a?propagationPolicy=Foreground")
		s.delete("widgets/a", `propagationPolicy: Orphan`)
		s.delete("widgets/a")
		s.delete("widgets/a", `propagationPolicy: Background`)
		s.get("widgets/a")
	}},
	{name: "last-finalizer-goes-with-other-changes", play: func(s *session) {
		s.given("widgets", `{metadata: {name: a, finalizers: [a.test/hold]}}`)
		w := s.watch("widgets?resourceVersion=" + s.delete("widgets/a").version())
		s.merge("widgets/a?dryRun=All", `metadata: {finalizers: null}`)
		s.merge("widgets/a", `{metadata: {finalizers: null}, spec: {size: 4}}`)
		w.read(1)
	}},
	{name: "dry-run-deletes", play: func(s *session) {
		s.givenRunningPod("a")
		s.delete("pods/a?dryRun=All")
		s.delete("pods/a", `{dryRun: [All], gracePeriodSeconds: 0}`)
		s.delete("pods?dryRun=All").pick("items.*.metadata")
		s.get("pods/a").pick("metadata")
	}},
	{name: "dry-run-with-another-uid", play: func(s *session) {
		for _, resource := range []string{"configmaps", "widgets"} {
			s.put(resource+"/a?dryRun=All", s.given(resource, bare("a")).with(`metadata: {uid: other}`))
		}
	}},
	{name: "create-by-update", play: func(s *session) {
		s.put("leases/a", `{metadata: {name: a, resourceVersion: "1"}}`)
		s.put("leases/b", `{metadata: {name: b, uid: gone}}`)
		s.put("services/c/status", bare("c"))
	}},
	{name: "patch-of-a-missing-object", play: func(s *session) {
		s.merge("leases/a", `{}`)
		s.apply("widgets/a/status?fieldManager=m", bare("a"))
		s.apply("deployments/a/status?fieldManager=m", bare("a"))
		s.apply("configmaps/a?fieldManager=m", `{}`)
		s.apply("configmaps/a?fieldManager=m", `{metadata: {name: a, resourceVersion: "1"}}`)
	}},
	{name: "patch-drops-the-version", play: func(s *session) {
		s.given("widgets", bare("a"))
		s.given("configmaps", bare("a"))
		s.merge("widgets/a", `{metadata: {resourceVersion: null}, spec: {size: 2}}`)
		s.merge("configmaps/a", `{metadata: {resourceVersion: null}, data: {k: v}}`)
	}},
	{name: "patch-changes-the-kind", play: func(s *session) {
		s.given("widgets", bare("a"))
		s.merge("widgets/a", `kind: Gadget`).pick("code", "reason")
		s.merge("widgets/a", `apiVersion: squall.test/v1beta1`).pick("code", "reason")
		s.merge("widgets/a", `metadata: null`).pick("code", "reason")
		s.merge("widgets/a", `metadata: {labels: {k: 1}}`).pick("code", "reason")
	}},
	{name: "whole-numbers-as-floats", play: func(s *session) {
		s.given("widgets", withSpec("a", `size: 2, ratio: 1`))
		s.do(request{method: "PATCH", path: "widgets/a", contentType: mergePatch, body: `{"spec":{"ratio":1.0}}`, verbatim: true}).pick("metadata.generation", "spec")
		s.do(request{method: "PATCH", path: "widgets/a", contentType: mergePatch, body: `{"spec":{"limit":7.0}}`, verbatim: true})
	}},
	{name: "empty-values-are-no-change", play: func(s *session) {
		a := s.post("deployments", withSpec("a", appPods))
		s.put("deployments/a", a.with(`{metadata: {labels: {}, finalizers: []}, spec: {template: {spec: {volumes: [], nodeSelector: {}}}}}`))
		b := s.post("widgets", bare("b"))
		s.put("widgets/b", b.with(`metadata: {labels: {}, finalizers: []}`))
	}},
	{name: "status-write-with-metadata", play: func(s *session) {
		for _, made := range [][2]string{{"pods", oneContainer}, {"statefulsets", appPods}, {"jobs", jobTemplate}, {"services", `clusterIP: None`}, {"widgets", ``}} {
			s.given(made[0], withSpec("a", made[1]))
			s.merge(made[0]+"/a/status", `metadata: {labels: {k: v}, annotations: {k: v}, finalizers: [a.test/hold]}`).
				pick("metadata.labels.k", "metadata.annotations", "metadata.finalizers", "metadata.generation")
		}
	}},
	{name: "apply-to-scale", play: func(s *session) {
		s.given("deployments", withSpec("a", appPods))
		const scale = `{apiVersion: autoscaling/v1, kind: Scale, metadata: {name: a}, spec: {replicas: 3}}`
		s.apply("deployments/a/scale?fieldManager=m", scale).pick("code", "reason")
		s.apply("deployments/a/scale?fieldManager=m&force=true", scale).pick("spec")
		s.get("deployments/a").pick("spec.replicas", "metadata.managedFields.0")
	}},
	{name: "scale-with-another-uid", play: func(s *session) {
		s.given("deployments", withSpec("a", appPods))
		s.put("deployments/a/scale", s.peek("deployments/a/scale").with(`metadata: {uid: other}`)).pick("code", "reason")
	}},
	{name: "apply-across-versions", play: func(s *session) {
		s.apply("widgets/a?fieldManager=new", withSpec("a", `size: 2`))
		const old = `{apiVersion: squall.test/v1beta1, kind: Widget, metadata: {name: a}, spec: {size: 3}}`
		s.apply(betaWidgets+"/a?fieldManager=old", old)
		s.apply(betaWidgets+"/a?fieldManager=old&force=true", old)
	}},
	{name: "apply-metadata-lists", play: func(s *session) {
		for _, name := range []string{"m", "n"} {
			s.apply("widgets/a?fieldManager="+name+name, `{metadata: {name: a, creationTimestamp: null, finalizers: [a.test/`+name+`],
				ownerReferences: [{apiVersion: v1, kind: Pod, name: p, uid: u`+name+`}]}, spec: {embedded: {apiVersion: v1, kind: Pod, metadata: {name: e}}}}`)
		}
		s.apply("widgets/a?fieldManager=mm", bare("a"))
	}},
	{name: "apply-a-definition", play: func(s *session) {
		const path = thingsCRD + "?fieldManager=m"
		s.apply(path, ruledDefinition(`{type: object}`)).pick("spec", "metadata.generation")
		s.await(thingsCRD, has("status.conditions.1.status", "True")).pick("status.acceptedNames")
		s.apply(path, ruledDefinition(`{type: object}`)).pick("metadata.generation")
		s.apply(path, ruledDefinition(`{type: string}`)).pick("metadata.generation")
	}},
	{name: "new-default-shows-on-old-objects", play: func(s *session) {
		s.define(ruledDefinition(`{type: object, properties: {gone: {type: string}}}`))
		s.given(things, thing("a", `spec: {gone: x}`))
		s.succeed(request{method: "PATCH", path: thingsCRD, contentType: mergePatch,
			body: ruledDefinition(`{type: object, properties: {size: {type: integer, default: 4}}}`)})
		s.await(things+"/a", has("spec.size", "4")).pick("spec", "metadata.generation")
	}},
	{name: "unchanged-values-may-stay-invalid", play: func(s *session) {
		const properties = `{type: object, properties: {other: {type: string}, size: {type: integer`
		s.define(ruledDefinition(properties + `}}}`))
		s.given(things, thing("a", `spec: {size: 9}`))
		s.succeed(request{method: "PATCH", path: thingsCRD, contentType: mergePatch, body: ruledDefinition(properties + `, maximum: 5}}}`)})
		s.eventually("the new schema", func() bool {
			return s.send(request{method: "POST", path: things + "?dryRun=All", body: thing("b", `spec: {size: 9}`)}).code == 422
		})
		s.merge(things+"/a", `spec: {other: x}`).pick("spec")
		s.merge(things+"/a", `spec: {size: 8}`)
	}},
	{name: "definitions-that-are-refused", play: func(s *session) {
		for _, spec := range []string{
			`{type: object, x-kubernetes-validations: [{rule: self.nothing}]}`,
			`{type: array, x-kubernetes-list-type: map, items: {type: object}}`,
			`{type: array, x-kubernetes-list-type: map, x-kubernetes-list-map-keys: [k], items: {type: object, properties: {k: {type: string}}}}`,
			`{type: array, uniqueItems: true, items: {type: string}}`,
			`{type: object, properties: {k: {type: string}}, additionalProperties: {type: string}}`,
			`{type: string, pattern: "("}`, `{type: text}`, `{type: string, default: 1}`, `{$ref: other}`,
		} {
			s.post("customresourcedefinitions?dryRun=All", ruledDefinition(spec)).pick("code", "reason")
		}
	}},
	{name: "legacy-watch-with-bookmarks", play: func(s *session) {
		s.given("configmaps", bare("a"))
		s.watch("configmaps?allowWatchBookmarks=true").read(1)
	}},
	{name: "watch-as-a-table", play: func(s *session) {
		s.given("widgets", withSpec("a", ""))
		s.given("widgets", withSpec("b", ""))
		for _, event := range s.watchAs("application/json;as=Table;g=meta.k8s.io;v=v1", "widgets").read(2) {
			event.pick("kind", "columnDefinitions.*.name", "rows.*.cells")
		}
	}},
	{name: "reviews", play: func(s *session) {
		s.post("/apis/authorization.k8s.io/v1/selfsubjectaccessreviews",
			`{apiVersion: authorization.k8s.io/v1, kind: SelfSubjectAccessReview, spec: {resourceAttributes: {verb: get, resource: pods}}}`).pick("spec", "status")
		s.get("/apis/authorization.k8s.io/v1/selfsubjectaccessreviews")
	}},
	{name: "eviction-in-the-beta-version", play: func(s *session) {
		s.given("pods", withSpec("a", oneContainer))
		s.post("pods/a/eviction", `{apiVersion: policy/v1beta1, kind: Eviction, metadata: {name: a}}`)
		s.get("pods/a")
	}},
	{name: "eviction-in-a-terminating-namespace", play: func(s *session) {
		s.givenRunningPod("a")
		s.delete("namespaces/$ns").pick("status")
		s.evict("a", "")
	}},
	{name: "paths-that-do-not-fit", play: func(s *session) {
		s.get("/api/v1/configmaps/a")
		s.get("/api/v1/namespaces/$ns/nodes")
		s.get("/apis/squall.test/v1/widgets/a")
		s.get("/apis/apps/v9/deployments")
		s.get("/apis/apps/v9")
		s.get("widgets/a/other")
		s.post("/api/v1/configmaps", `{apiVersion: v1, kind: ConfigMap, metadata: {name: a}}`)
		s.get("configmaps/a?resourceVersion=x")
	}},
}})
