package conformance

import (
	"fmt"
	"testing"
)

func TestCustomResources(t *testing.T) { customSuite.run(t) }

const (
	things      = "/apis/$ns.test/v1/namespaces/$ns/things"
	thingsCRD   = "customresourcedefinitions/things.$ns.test"
	betaWidgets = "/apis/squall.test/v1beta1/namespaces/$ns/widgets"
)

func thingVersions(properties string) string {
	return `versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object, properties: {` + properties + `}}}}]`
}

func thingDefinition(properties string) string {
	return withSpec("things.$ns.test", `group: $ns.test, scope: Namespaced, names: {kind: Thing, plural: things}, `+thingVersions(properties))
}

func thing(name, fields string) string {
	return named(name, `apiVersion: $ns.test/v1, kind: Thing, `+fields)
}

// each tries specs in turn, under names that differ.
func (s *session) each(resource string, specs ...string) (replies []*reply) {
	for _, spec := range specs {
		replies = append(replies, s.post(resource, withSpec(fmt.Sprint("n", len(s.replies)), spec)))
	}
	return replies
}

var customSuite = register(suite{name: "custom", cases: []testCase{
	{name: "custom-lifecycle", play: func(s *session) {
		a := s.post("widgets", withSpec("a", `size: 2`))
		s.put("widgets/a", a.with(`{}`))
		s.put("widgets/a", a.with(`spec: {size: 3}`))
		s.put("widgets/a", a.with(`spec: {size: 4}`))
		s.merge("widgets/a", `metadata: {annotations: {k: v}}`)
		s.delete("widgets/a")
	}},
	{name: "custom-cluster-scope", play: func(s *session) {
		s.post("gadgets", named("$ns", `anything: {goes: [1, 2.5, null]}, status: {k: v}`))
		s.merge("gadgets/$ns", `status: {k: w}`)
		s.get("gadgets/$ns/status")
		s.get("/apis/squall.test/v1/namespaces/$ns/gadgets")
	}},
	{name: "pruning", play: func(s *session) {
		s.post("widgets", `{metadata: {name: a, extra: 1}, extra: 1, spec: {extra: 1, free: {kept: 1}, parts: [{name: a, extra: 1}]}}`)
		s.merge("widgets/a", `spec: {extra: 2}`)
		s.post("widgets?fieldValidation=Strict", withSpec("b", `extra: 1`))
	}},
	{name: "custom-defaulting", play: func(s *session) {
		s.post("widgets", bare("a"))
		s.post("widgets", withSpec("b", `size: null, colour: null, note: null, parts: [{name: a}]`))
		s.merge("widgets/b", `spec: {size: null}`)
	}},
	{name: "schema-types", play: func(s *session) {
		s.each("widgets", `code: 1`, `ratio: x`, `port: true`, `port: http, ratio: 1`, `since: yesterday`)
	}},
	{name: "schema-limits", play: func(s *session) {
		s.each("widgets", `size: -1`, `colour: blue`, `code: A`, `code: abcdef`, `parts: [{count: 1}]`)
	}},
	{name: "schema-list-types", play: func(s *session) {
		s.each("widgets", `tags: [a, a]`, `parts: [{name: a}, {name: a}]`, `args: [a, a]`)
	}},
	{name: "embedded-resources", play: func(s *session) {
		s.each("widgets", `embedded: {apiVersion: v1, kind: Pod, metadata: {name: p, extra: 1}}`, `embedded: {apiVersion: v1}`)
	}},
	{name: "cel-rules", play: func(s *session) { s.each("widgets", `size: 3, limit: 2`, `size: 2, limit: 2`) }},
	{name: "cel-transition-rules", play: func(s *session) {
		s.given("widgets", withSpec("a", ""))
		s.merge("widgets/a", `spec: {fixed: a}`)
		s.merge("widgets/a", `spec: {fixed: b}`)
	}},
	{name: "custom-status", play: func(s *session) {
		a := s.post("widgets", named("a", `spec: {}, status: {phase: Up}`))
		s.put("widgets/a", a.with(`status: {phase: Up}`))
		s.put("widgets/a/status", a.with(`{metadata: {labels: {k: v}}, spec: {size: 9}, status: {phase: Up}}`))
		s.put("widgets/a/status", a.with(`status: {phase: Down}`))
		s.merge("widgets/a/status", `status: {phase: Sideways}`)
		s.merge("widgets/a/status", `status: null`)
	}},
	{name: "custom-scale", play: func(s *session) {
		s.given("widgets", withSpec("a", `size: 2`))
		s.arrange("widgets/a/status", `status: {size: 1, selector: k=v}`)
		s.put("widgets/a/scale", s.get("widgets/a/scale").with(`spec: {replicas: 4}`))
		s.merge("widgets/a/scale", `spec: {replicas: 5}`)
		s.get("widgets/a")
	}},
	{name: "custom-wrong-kind", play: func(s *session) {
		s.post("widgets", `{apiVersion: squall.test/v1, kind: Gadget, metadata: {name: a}}`)
		s.post("widgets", `{apiVersion: squall.test/v2, kind: Widget, metadata: {name: a}}`)
		s.do(request{method: "POST", path: "widgets", body: `{"metadata":{"name":"a"}}`, verbatim: true})
	}},
	{name: "served-versions", play: func(s *session) {
		s.given("widgets", withSpec("a", `size: 2, colour: red`))
		s.get(betaWidgets + "/a")
		s.post(betaWidgets, `{apiVersion: squall.test/v1beta1, kind: Widget, metadata: {name: b}, spec: {old: x}}`)
		s.get("widgets/b")
		s.get(betaWidgets).pick("apiVersion", "items.*.apiVersion")
		s.get("/apis/squall.test/v1alpha1/namespaces/$ns/widgets")
	}},
	{name: "watch-another-version", play: func(s *session) {
		s.given("widgets", withSpec("a", `size: 2`))
		s.watch(betaWidgets).read(1)
	}},
	{name: "definition-is-established", play: func(s *session) {
		s.get(things)
		s.post("customresourcedefinitions", thingDefinition(`k: {type: string}`)).pick("spec", "metadata.generation")
		s.await(thingsCRD, has("status.conditions.*.status", `["True","True"]`)).pick("status", "metadata.generation")
		s.eventually(things, func() bool { return !gone(s.peek(things)) })
		s.post(things, thing("a", `k: v`))
	}},
	{name: "definition-is-validated", play: func(s *session) {
		s.post("customresourcedefinitions", thingDefinition(`k: {}`))
		s.post("customresourcedefinitions", withSpec("other.$ns.test", `group: $ns.test, scope: Cluster, names: {kind: Thing, plural: things}, `+thingVersions("")))
	}},
	{name: "definition-changes", play: func(s *session) {
		s.define(thingDefinition(`k: {type: string}, gone: {type: string}`))
		s.given(things, thing("a", `k: long, gone: x`))
		s.arrange(thingsCRD, `spec: {`+thingVersions(`k: {type: string, maxLength: 1}, added: {type: string, default: d}`)+`}`)
		s.await(things+"/a", has("added", "d")).pick("k", "gone", "added", "metadata.resourceVersion")
		// A value that is no longer valid may stay, but may not change.
		s.merge(things+"/a", `added: e`).pick("k", "gone", "added", "metadata.generation")
		s.merge(things+"/a", `k: longer`)
	}},
	{name: "definition-is-deleted", play: func(s *session) {
		s.define(thingDefinition(""))
		s.given(things, `{apiVersion: $ns.test/v1, kind: Thing, metadata: {name: a, finalizers: [a.test/x]}}`)
		s.delete(thingsCRD).pick("metadata.finalizers", "metadata.deletionTimestamp")
		s.await(things+"/a", has("metadata.deletionGracePeriodSeconds", "0")).pick("metadata.deletionTimestamp")
		s.arrange(things+"/a", `metadata: {finalizers: null}`)
		s.await(thingsCRD, gone)
		s.await(things, gone)
	}},
}})
