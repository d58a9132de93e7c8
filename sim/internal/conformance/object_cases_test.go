package conformance

import (
	"strings"
	"testing"
)

func TestObjects(t *testing.T) { objectSuite.run(t) }

var objectSuite = register(suite{name: "objects", cases: []testCase{
	{name: "create-get-update-delete", play: func(s *session) {
		a := s.post("configmaps", named("a", `data: {k: v}`))
		s.get("configmaps/a")
		s.put("configmaps/a", a.with(`data: {k: w}`))
		s.delete("configmaps/a")
		s.get("configmaps/a")
	}},
	{name: "create-twice", play: func(s *session) {
		s.given("configmaps", bare("a"))
		s.post("configmaps", bare("a"))
	}},
	{name: "create-again-gets-new-uid", play: func(s *session) {
		first := s.post("configmaps", bare("a"))
		s.delete("configmaps/a")
		s.post("configmaps", bare("a"))
		s.put("configmaps/a", first.with(`metadata: {resourceVersion: null}`))
	}},
	{name: "create-overrides-system-fields", play: func(s *session) {
		s.post("configmaps", `{metadata: {name: a, uid: mine, generation: 7, selfLink: /x, creationTimestamp: "2020-01-01T00:00:00Z",
			deletionTimestamp: "2020-01-01T00:00:00Z", deletionGracePeriodSeconds: 3}}`)
	}},
	{name: "create-with-resource-version", play: func(s *session) {
		s.post("configmaps", `{metadata: {name: a, resourceVersion: "`+futureVersion+`"}}`)
	}},
	{name: "create-without-name", play: func(s *session) { s.post("configmaps", `{}`) }},
	{name: "create-in-missing-namespace", play: func(s *session) {
		s.post("/api/v1/namespaces/nowhere/configmaps", `{apiVersion: v1, kind: ConfigMap, metadata: {name: a}}`)
		s.get("/api/v1/namespaces/nowhere/configmaps/a")
		s.get("/api/v1/namespaces/nowhere/configmaps")
	}},
	{name: "create-in-terminating-namespace", play: func(s *session) {
		s.given("configmaps", bare("a"))
		s.delete("namespaces/$ns")
		s.post("configmaps", bare("b"))
		s.merge("configmaps/a", `data: {k: v}`)
		s.delete("namespaces/$ns")
	}},
	{name: "namespace-mismatch", play: func(s *session) {
		s.post("configmaps", `{metadata: {name: a, namespace: other}}`)
		s.given("configmaps", bare("a"))
		s.put("configmaps/a", `{metadata: {name: a, namespace: other}}`)
		s.post("clusterroles", `{metadata: {name: $ns, namespace: other}}`)
	}},
	{name: "name-mismatch", play: func(s *session) {
		s.given("configmaps", bare("a"))
		s.put("configmaps/a", bare("b"))
		s.put("configmaps/a", `{}`)
		s.merge("configmaps/a", bare("b"))
	}},
	{name: "generate-name", play: func(s *session) {
		s.post("configmaps", `{metadata: {generateName: a-}}`)
		s.post("configmaps", `{metadata: {generateName: a-}}`)
		s.post("configmaps", `{metadata: {generateName: a-, name: chosen}}`)
		s.post("configmaps", `{metadata: {generateName: `+strings.Repeat("x", 70)+`}}`)
	}},
	{name: "label-rules", play: func(s *session) {
		s.post("configmaps", `{metadata: {name: a, labels: {"bad key": v}}}`)
		s.post("configmaps", `{metadata: {name: a, labels: {k: "bad value"}}}`)
		s.post("configmaps", `{metadata: {name: a, labels: {k: `+strings.Repeat("x", 64)+`}}}`)
		s.post("configmaps", `{metadata: {name: a, labels: {example.com/k: ""}}}`)
	}},
	{name: "label-rules-on-update", play: func(s *session) {
		s.given("configmaps", bare("a"))
		s.merge("configmaps/a", `metadata: {labels: {k: "bad value"}}`)
		s.given("widgets", bare("a"))
		s.merge("widgets/a", `metadata: {labels: {k: "bad value"}}`)
	}},
	{name: "annotation-rules", play: func(s *session) {
		s.post("configmaps", `{metadata: {name: a, annotations: {a/b/c: v}}}`)
		s.post("configmaps", `{metadata: {name: a, annotations: {k: `+strings.Repeat("x", 256<<10)+`}}}`)
	}},
	{name: "owner-reference-rules", play: func(s *session) {
		s.post("configmaps", `{metadata: {name: a, ownerReferences: [{apiVersion: v1, kind: Pod, name: p}]}}`)
		s.post("configmaps", `{metadata: {name: a, ownerReferences: [
			{apiVersion: v1, kind: Pod, name: p, uid: p, controller: true}, {apiVersion: v1, kind: Pod, name: q, uid: q, controller: true}]}}`)
	}},
	{name: "duplicate-owner-references", play: func(s *session) {
		s.post("configmaps", `{metadata: {name: a, ownerReferences: [{apiVersion: v1, kind: Pod, name: p, uid: p}, {apiVersion: v1, kind: Pod, name: p, uid: p}]}}`)
	}},
	{name: "finalizer-names", play: func(s *session) {
		s.post("configmaps", `{metadata: {name: a, finalizers: [plain]}}`)
		s.post("configmaps", `{metadata: {name: a, finalizers: [orphan, foregroundDeletion]}}`)
		s.post("widgets", `{metadata: {name: a, finalizers: [plain]}}`)
	}},
	{name: "update-stale-version", play: func(s *session) {
		a := s.given("configmaps", bare("a"))
		s.put("configmaps/a", a.with(`data: {k: v}`))
		s.put("configmaps/a", a.with(`data: {k: w}`))
		s.put("configmaps/a", a.with(`metadata: {resourceVersion: "`+futureVersion+`"}`))
	}},
	{name: "update-unparsable-version", play: func(s *session) {
		s.put("configmaps/a", s.given("configmaps", bare("a")).with(`metadata: {resourceVersion: x}`))
	}},
	{name: "update-without-version", play: func(s *session) {
		for _, resource := range []string{"configmaps", "leases", "widgets"} {
			s.given(resource, bare("a"))
			s.put(resource+"/a", `{metadata: {name: a, labels: {k: v}}}`)
		}
	}},
	{name: "update-missing", play: func(s *session) {
		s.put("configmaps/a", bare("a"))
		s.put("leases/a", bare("a"))
		s.put("widgets/a", `{metadata: {name: a, resourceVersion: "`+futureVersion+`"}}`)
	}},
	{name: "update-after-delete", play: func(s *session) {
		a := s.given("configmaps", bare("a"))
		s.delete("configmaps/a")
		s.put("configmaps/a", a.with(`data: {k: v}`))
	}},
	{name: "update-keeps-system-fields", play: func(s *session) {
		a := s.post("configmaps", bare("a"))
		s.put("configmaps/a", a.with(`metadata: {generation: 5, creationTimestamp: "2020-01-01T00:00:00Z"}`))
		s.put("configmaps/a", a.with(`metadata: {deletionTimestamp: "2020-01-01T00:00:00Z"}`))
		s.merge("configmaps/a", `metadata: {uid: other}`)
	}},
	{name: "no-op-writes", play: func(s *session) {
		a := s.post("configmaps", named("a", `data: {k: v}`))
		w := s.watch("configmaps?resourceVersion=" + a.version())
		s.put("configmaps/a", a.with(`{}`))
		s.put("configmaps/a", named("a", `data: {k: v}, binaryData: {}`))
		s.merge("configmaps/a", `data: {k: v}`)
		s.patch(jsonPatch, "configmaps/a", `[]`)
		w.read(0)
	}},
	{name: "no-op-after-defaulting", play: func(s *session) {
		s.post("deployments", withSpec("a", appPods))
		s.put("deployments/a", withSpec("a", appPods))
	}},
	{name: "generation", play: func(s *session) {
		s.given("deployments", withSpec("a", appPods))
		for _, change := range []string{`metadata: {labels: {k: v}}`, `spec: {replicas: 2}`, `metadata: {annotations: {k: v}}`, `metadata: {generation: 9}`} {
			s.merge("deployments/a", change).pick("metadata.generation", "metadata.resourceVersion")
		}
	}},
	{name: "status-is-separate", play: func(s *session) {
		a := s.post("deployments", named("a", `spec: {`+appPods+`}, status: {replicas: 5}`))
		s.put("deployments/a", a.with(`status: {replicas: 5}`))
		s.put("deployments/a/status", a.with(`{metadata: {labels: {k: v}, annotations: {k: v}}, spec: {replicas: 3}, status: {replicas: 2}}`))
		s.put("deployments/a/status", a.with(`status: {replicas: 1}`))
		s.get("deployments/a/status")
	}},
	{name: "scale", play: func(s *session) {
		s.given("deployments", withSpec("a", appPods))
		scale := s.get("deployments/a/scale")
		s.put("deployments/a/scale", scale.with(`spec: {replicas: 3}`))
		s.put("deployments/a/scale", scale.with(`spec: {replicas: 4}`))
		s.merge("deployments/a/scale", `spec: {replicas: 0}`)
		s.merge("deployments/a/scale", `spec: {replicas: -1}`)
		s.get("deployments/a")
	}},
	{name: "dry-run", play: func(s *session) {
		s.post("configmaps?dryRun=All", bare("a"))
		s.get("configmaps/a")
		a := s.given("configmaps", bare("a"))
		s.post("configmaps?dryRun=All", bare("a"))
		s.put("configmaps/a?dryRun=All", a.with(`data: {k: v}`))
		s.merge("configmaps/a?dryRun=All", `data: {k: v}`)
		s.delete("configmaps/a?dryRun=All")
		s.delete("configmaps/a", `dryRun: [All]`)
		s.get("configmaps/a")
	}},
	{name: "dry-run-with-a-stale-uid", play: func(s *session) {
		s.given("configmaps", bare("a"))
		s.put("configmaps/a?dryRun=All", `{metadata: {name: a, uid: other}}`)
		s.put("configmaps/b?dryRun=All", `{metadata: {name: b, uid: other}}`)
		s.put("leases/b?dryRun=All", `{metadata: {name: b, uid: other}}`)
	}},
	{name: "dry-run-bad-value", play: func(s *session) { s.post("configmaps?dryRun=Some", bare("a")) }},
	{name: "delete-missing", play: func(s *session) {
		s.delete("configmaps/a")
		s.delete("deployments/a")
		s.delete("widgets/a")
	}},
	{name: "delete-preconditions", play: func(s *session) {
		old := s.given("configmaps", bare("a"))
		a := s.merge("configmaps/a", `data: {k: v}`)
		s.delete("configmaps/a", `preconditions: {uid: other}`)
		s.delete("configmaps/a", `preconditions: {resourceVersion: "`+old.version()+`"}`)
		s.delete("configmaps/a", `preconditions: {uid: `+a.uid()+`, resourceVersion: "`+a.version()+`"}`)
	}},
	{name: "delete-waits-for-finalizers", play: func(s *session) {
		a := s.given("configmaps", `{metadata: {name: a, finalizers: [a.test/x, a.test/y]}}`)
		w := s.watch("configmaps?resourceVersion=" + a.version())
		s.delete("configmaps/a")
		s.delete("configmaps/a")
		s.post("configmaps", bare("a"))
		s.merge("configmaps/a", `metadata: {finalizers: [a.test/x, a.test/z]}`)
		s.merge("configmaps/a", `metadata: {finalizers: [a.test/x], deletionTimestamp: null}`)
		s.merge("configmaps/a", `metadata: {finalizers: null}`)
		s.get("configmaps/a")
		w.read(3)
	}},
	{name: "delete-bumps-generation", play: func(s *session) {
		s.given("widgets", `{metadata: {name: a, finalizers: [a.test/x]}}`)
		marked := s.delete("widgets/a")
		s.put("widgets/a", marked.with(`metadata: {finalizers: []}`))
		s.get("widgets/a")
	}},
	{name: "delete-propagation", play: func(s *session) {
		for _, policy := range []string{"Foreground", "Orphan", "Background", "Sideways"} {
			name := strings.ToLower(policy)
			s.given("configmaps", bare(name))
			s.delete("configmaps/"+name, `propagationPolicy: `+policy)
		}
		s.delete("configmaps/foreground?propagationPolicy=Orphan")
		s.delete("configmaps/orphan", `propagationPolicy: Background`)
		s.delete("configmaps/sideways", `orphanDependents: false`)
	}},
	{name: "delete-job-orphans-by-default", play: func(s *session) {
		s.given("jobs", withSpec("a", jobTemplate))
		s.delete("jobs/a").pick("metadata.finalizers", "metadata.generation")
	}},
	{name: "delete-collection", play: func(s *session) {
		s.given("configmaps", `{metadata: {name: a, labels: {k: v}}}`)
		s.given("configmaps", `{metadata: {name: b, labels: {k: v}, finalizers: [a.test/x]}}`)
		s.given("configmaps", bare("c"))
		s.delete("configmaps?labelSelector=k%3Dv&dryRun=All").pick("items.*.metadata.name")
		s.delete("configmaps?labelSelector=k%3Dv")
		s.get("configmaps").pick("items.*.metadata.name", "items.*.metadata.deletionTimestamp")
		s.delete("secrets")
		s.delete("namespaces?labelSelector=no%3Dsuch")
	}},
	{name: "protobuf", play: func(s *session) {
		send := func(method, path, body string) {
			s.do(request{method: method, path: path, body: body, contentType: asProtobuf, accept: asProtobuf})
		}
		send("POST", "configmaps", named("a", `data: {k: v}`))
		send("POST", "configmaps", bare("a"))
		send("PUT", "configmaps/a", named("a", `data: {k: w}`))
		send("GET", "configmaps", "")
		send("DELETE", "configmaps/a", `{apiVersion: v1, kind: DeleteOptions, preconditions: {uid: other}}`)
		send("DELETE", "configmaps/a", `{apiVersion: v1, kind: DeleteOptions}`)
	}},
	{name: "protobuf-no-op", play: func(s *session) {
		a := s.post("pods", withSpec("a", oneContainer))
		s.do(request{method: "PUT", path: "pods/a", body: a.with(`{}`), contentType: asProtobuf, accept: asProtobuf})
	}},
	{name: "protobuf-is-not-for-custom-resources", play: func(s *session) {
		s.given("widgets", bare("a"))
		s.do(request{method: "GET", path: "widgets/a", accept: asProtobuf + "," + asJSON})
		s.do(request{method: "GET", path: "widgets/a", accept: asProtobuf})
	}},
	{name: "yaml", play: func(s *session) {
		s.do(request{method: "POST", path: "configmaps", body: "metadata:\n  name: a\n", verbatim: true, contentType: asYAML, accept: asYAML})
	}},
	{name: "malformed-body", play: func(s *session) {
		for _, body := range []string{`{"metadata":`, `[]`, `{"metadata":{"name":"a"},"data":{"k":1}}`} {
			s.do(request{method: "POST", path: "configmaps", body: body, verbatim: true})
		}
	}},
	{name: "empty-body", play: func(s *session) { s.do(request{method: "POST", path: "configmaps", contentType: asJSON}) }},
	{name: "wrong-kind", play: func(s *session) {
		s.post("configmaps", `{apiVersion: v1, kind: Secret, metadata: {name: a}}`)
		s.post("configmaps", `{apiVersion: v9, kind: ConfigMap, metadata: {name: a}}`)
	}},
	{name: "unsupported-media-types", play: func(s *session) {
		s.do(request{method: "POST", path: "configmaps", body: bare("a"), contentType: "text/plain"})
		s.do(request{method: "GET", path: "configmaps", accept: "text/html"})
	}},
	{name: "unknown-paths", play: func(s *session) {
		s.given("configmaps", bare("a"))
		s.get("/api/v1/namespaces/$ns/nothings")
		s.get("configmaps/a/status")
		s.get("/apis/nothing.test/v1/things")
	}},
	{name: "wrong-method", play: func(s *session) {
		s.post("configmaps/a", bare("a"))
		s.put("configmaps", bare("a"))
	}},
	{name: "request-too-large", play: func(s *session) {
		s.do(request{method: "POST", path: "configmaps", verbatim: true, body: `{"data":{"k":"` + strings.Repeat("x", 3<<20) + `"}}`})
	}},
	{name: "object-too-large-to-store", play: func(s *session) {
		s.do(request{method: "POST", path: "gadgets", verbatim: true,
			body: `{"apiVersion":"squall.test/v1","kind":"Gadget","metadata":{"name":"$ns"},"k":"` + strings.Repeat("x", 1700<<10) + `"}`})
	}},
	{name: "unknown-fields", play: func(s *session) {
		s.post("configmaps", named("a", `extra: 1`))
		s.post("configmaps?fieldValidation=Ignore", named("b", `extra: 1`))
		s.post("configmaps?fieldValidation=Strict", named("c", `extra: 1, other: 2`))
		s.post("configmaps?fieldValidation=Loose", bare("d"))
	}},
	{name: "unknown-fields-in-patches", play: func(s *session) {
		s.given("configmaps", bare("a"))
		s.merge("configmaps/a", `extra: 1`)
		s.patch(strategic, "configmaps/a?fieldValidation=Strict", `extra: 1`)
	}},
	{name: "duplicate-fields", play: func(s *session) {
		const body = `{"metadata":{"name":"a"},"data":{"k":"1","k":"2"}}`
		s.do(request{method: "POST", path: "configmaps?fieldValidation=Strict", body: body, verbatim: true})
		s.do(request{method: "POST", path: "configmaps", body: body, verbatim: true})
	}},
}})
