package conformance

import (
	"strconv"
	"testing"
)

func TestLists(t *testing.T) { listSuite.run(t) }

// givenThree makes the ConfigMaps a, b and c out of order, and returns the last.
func (s *session) givenThree() *reply {
	s.given("configmaps", `{metadata: {name: b, labels: {k: "2"}}}`)
	s.given("configmaps", bare("c"))
	return s.given("configmaps", `{metadata: {name: a, labels: {k: "1"}}}`)
}

func (r *reply) names() *reply { return r.pick("items.*.metadata.name", "metadata", "message") }

// compact makes a write and forgets everything before it. Its case must be alone.
func (s *session) compact() {
	revision, err := strconv.ParseInt(s.given("secrets", `{metadata: {generateName: a}}`).version(), 10, 64)
	s.must(err)
	s.must(s.server.compact(revision))
}

func asTheWatchCache(lines string) *difference {
	return &difference{reason: "Squall answers as a server with its watch cache on, and the reference has it off", lines: lines}
}

var listSuite = register(suite{name: "lists", cases: []testCase{
	{name: "list-is-sorted", play: func(s *session) {
		s.get("configmaps")
		s.givenThree()
		s.get("configmaps")
	}},
	{name: "list-custom-resources", play: func(s *session) {
		s.get("widgets")
		s.given("widgets", bare("a"))
		s.get("widgets")
	}},
	{name: "list-across-namespaces", play: func(s *session) {
		s.given("namespaces", bare("$ns-2"))
		const body = `{apiVersion: v1, kind: ConfigMap, metadata: {name: a, labels: {case: $ns}}}`
		s.given("configmaps", body)
		s.given("/api/v1/namespaces/$ns-2/configmaps", body)
		s.get("/api/v1/configmaps?labelSelector=case%3D$ns").pick("items.*.metadata.namespace")
		s.get("/api/v1/configmaps?fieldSelector=metadata.namespace%3D$ns").pick("items.*.metadata.namespace")
	}},
	{name: "label-selectors", play: func(s *session) {
		s.givenThree()
		for _, selector := range []string{"k", "!k", "k%3D1", "k!%3D1", "k+in+(1,2)", "k+notin+(1)", "k>1", "k+in+1"} {
			s.get("configmaps?labelSelector=" + selector).names()
		}
	}},
	{name: "field-selectors", play: func(s *session) {
		s.givenThree()
		for _, selector := range []string{"metadata.name%3Da", "metadata.name!%3Da", "data.k%3Dv", "nonsense"} {
			s.get("configmaps?fieldSelector=" + selector).names()
		}
	}},
	{name: "pod-field-selectors", play: func(s *session) {
		s.given("pods", withSpec("a", `nodeName: one, `+oneContainer))
		s.given("pods", withSpec("b", oneContainer))
		for _, selector := range []string{"spec.nodeName%3Done", "spec.nodeName%3D", "status.phase!%3DPending", "spec.hostNetwork%3Dfalse", "spec.hostname%3Dx"} {
			s.get("pods?fieldSelector=" + selector).names()
		}
	}},
	{name: "custom-field-selectors", play: func(s *session) {
		s.given("widgets", withSpec("a", `colour: red`))
		s.given("widgets", bare("b"))
		s.get("widgets?fieldSelector=spec.colour%3Dred").names()
		s.get("widgets?fieldSelector=spec.size%3D1").names()
	}},
	{name: "pages", play: func(s *session) {
		s.givenThree()
		first := s.get("configmaps?limit=2").names()
		s.get("configmaps?limit=2&continue=" + first.text("metadata.continue")).names()
		s.get("configmaps?limit=3").names()
	}},
	{name: "pages-are-a-snapshot", play: func(s *session) {
		s.givenThree()
		first := s.get("configmaps?limit=1").names()
		s.delete("configmaps/b")
		s.arrange("configmaps/c", `data: {k: v}`)
		s.given("configmaps", bare("d"))
		s.get("configmaps?continue=" + first.text("metadata.continue"))
	}},
	{name: "pages-with-a-selector", play: func(s *session) {
		s.givenThree()
		first := s.get("configmaps?limit=1&labelSelector=k").names()
		s.get("configmaps?limit=5&labelSelector=k&continue=" + first.text("metadata.continue")).names()
	}},
	{name: "bad-continue-tokens", play: func(s *session) {
		last := s.givenThree()
		s.get("configmaps?continue=nonsense!")
		s.get("configmaps?resourceVersion=" + last.version() + "&continue=" + s.peek("configmaps?limit=1").text("metadata.continue"))
	}},
	{name: "continue-token-expires", alone: true, play: func(s *session) {
		s.givenThree()
		first := s.get("configmaps?limit=1").names()
		s.given("configmaps", bare("d"))
		s.compact()
		expired := s.get("configmaps?continue=" + first.text("metadata.continue"))
		s.get("configmaps?continue=" + expired.text("metadata.continue")).names()
	}},
	{name: "list-at-a-version", play: func(s *session) {
		then := s.givenThree().version()
		s.given("configmaps", bare("d"))
		s.get("configmaps?resourceVersionMatch=Exact&resourceVersion=" + then).names()
		s.get("configmaps?resourceVersionMatch=NotOlderThan&resourceVersion=" + then).names()
		s.get("configmaps?limit=9&resourceVersion=" + then).names()
		s.get("configmaps?resourceVersion=0").names()
	}},
	{name: "list-at-an-expired-version", alone: true, play: func(s *session) {
		then := s.givenThree().version()
		s.compact()
		s.get("configmaps?resourceVersionMatch=Exact&resourceVersion=" + then)
		s.get("configmaps?resourceVersion=" + then).names()
	}},
	{name: "read-from-the-future", differs: asTheWatchCache(`Retry-After|retryAfterSeconds`), play: func(s *session) {
		s.given("configmaps", bare("a"))
		s.get("configmaps?resourceVersion=" + futureVersion)
		s.get("configmaps/a?resourceVersion=" + futureVersion)
	}},
	{name: "bad-list-options", play: func(s *session) {
		s.get("configmaps?resourceVersionMatch=Exact")
		s.get("configmaps?resourceVersion=x")
		s.get("configmaps?limit=x")
		s.get("configmaps?sendInitialEvents=true")
	}},
	{name: "watch-from-a-list", play: func(s *session) {
		s.given("configmaps", bare("old"))
		w := s.watch("configmaps?resourceVersion=" + s.peek("configmaps").version())
		s.given("configmaps", bare("a"))
		s.given("secrets", bare("a"))
		s.arrange("configmaps/a", `data: {k: v}`)
		s.delete("configmaps/a")
		w.read(3)
	}},
	{name: "watch-starts-with-what-exists", play: func(s *session) {
		s.givenThree()
		s.arrange("configmaps/b", `data: {k: v}`)
		s.watch("configmaps").read(3)
		s.watch("configmaps?resourceVersion=0").read(3)
	}},
	{name: "watch-replays-history", play: func(s *session) {
		a := s.given("configmaps", bare("a"))
		s.arrange("configmaps/a", `data: {k: v}`)
		s.delete("configmaps/a")
		s.given("configmaps", bare("a"))
		s.watch("configmaps?resourceVersion=" + a.version()).read(3)
	}},
	{name: "watch-selector-entered-and-left", play: func(s *session) {
		w := s.watch("configmaps?labelSelector=k%3Dv&resourceVersion=" + s.given("configmaps", bare("a")).version())
		for _, change := range []string{`metadata: {labels: {k: v}}`, `data: {k: v}`, `metadata: {labels: {k: w}}`, `data: {k: w}`} {
			s.arrange("configmaps/a", change)
		}
		s.delete("configmaps/a")
		w.read(3)
	}},
	{name: "watch-field-selector-left", play: func(s *session) {
		w := s.watch("pods?fieldSelector=status.phase%3DPending&resourceVersion=" + s.given("pods", withSpec("a", oneContainer)).version())
		s.arrange("pods/a/status", `status: {phase: Running}`)
		w.read(1)
	}},
	{name: "watch-one-object", play: func(s *session) {
		w := s.watch("configmaps?fieldSelector=metadata.name%3Da&resourceVersion=" + s.peek("configmaps").version())
		s.givenThree()
		w.read(1)
	}},
	{name: "watch-custom-resources", play: func(s *session) {
		w := s.watch("widgets?resourceVersion=" + s.peek("widgets").version())
		s.given("widgets", withSpec("a", ""))
		s.arrange("widgets/a/status", `status: {phase: Up}`)
		s.delete("widgets/a")
		w.read(3)
	}},
	{name: "watch-in-protobuf", play: func(s *session) {
		w := s.watchAs(asProtobuf, "configmaps?resourceVersion="+s.peek("configmaps").version())
		s.given("configmaps", bare("a"))
		s.delete("configmaps/a")
		w.read(2)
	}},
	{name: "watch-times-out", play: func(s *session) {
		s.given("configmaps", bare("a"))
		s.watch("configmaps?timeoutSeconds=2").readToEnd()
	}},
	{name: "watch-from-an-expired-version", differs: asTheWatchCache(`body\.message: .*Squall "too old resource version`), alone: true, play: func(s *session) {
		old := s.given("configmaps", bare("old"))
		s.givenThree()
		s.compact()
		s.watch("configmaps?resourceVersion=" + old.version()).readToEnd()
	}},
	{name: "streaming-list", play: func(s *session) {
		s.givenThree()
		w := s.watch("configmaps?sendInitialEvents=true&resourceVersionMatch=NotOlderThan&allowWatchBookmarks=true")
		w.read(4)
		s.given("configmaps", bare("d"))
		w.read(1)
	}},
	{name: "bad-watch-options", play: func(s *session) {
		s.watch("configmaps?sendInitialEvents=true")
		s.watch("configmaps?resourceVersion=x")
		s.watch("configmaps?fieldSelector=data.k%3Dv")
	}},
}})
