package conformance

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

const recordedSequences = 12

var (
	sequenceSeed   = flag.Int("sequence", 0, "with -real, the first seed of the fresh sequences; by default a random one")
	freshSequences = flag.Int("sequences", 40, "with -real, how many fresh sequences to play")
)

// A move is one generated request. Few names and values are used, so that moves collide.
type move struct {
	verb, name, change, query string
	// age picks which version of the object a request is based on: 0 is the last one seen.
	age int
}

var (
	moveVerbs       = []string{"create", "update", "merge", "apply", "delete", "status", "get", "guarded delete", "list", "delete all"}
	metadataChanges = []string{
		`metadata: {labels: {k: v}}`, `metadata: {labels: {k: w}}`, `metadata: {annotations: {k: v}}`,
		`metadata: {finalizers: [a.test/x]}`, `metadata: {finalizers: null}`,
	}
	ownChanges = map[string][]string{
		"configmaps":           {`data: {k: v}`, `data: {k: w}`, `data: {l: v}`, `immutable: true`},
		"widgets":              {`spec: {size: 2}`, `spec: {limit: 1}`, `spec: {tags: [a]}`, `spec: {fixed: a}`, `spec: {fixed: b}`, `status: {phase: Up}`},
		"poddisruptionbudgets": {`spec: {minAvailable: 1}`, `spec: {minAvailable: 2}`, `spec: {selector: {matchLabels: {k: v}}}`, `status: {currentHealthy: 1}`},
	}
	sequenceResources = []string{"configmaps", "widgets", "poddisruptionbudgets"}
)

func moves(resource string) *rapid.Generator[[]move] {
	return rapid.SliceOfN(rapid.Custom(func(t *rapid.T) move {
		return move{
			verb:   rapid.SampledFrom(moveVerbs).Draw(t, "verb"),
			name:   rapid.SampledFrom([]string{"a", "b"}).Draw(t, "name"),
			change: rapid.OneOf(rapid.SampledFrom(ownChanges[resource]), rapid.SampledFrom(metadataChanges)).Draw(t, "change"),
			query:  rapid.SampledFrom([]string{"fieldManager=one", "fieldManager=two", "fieldManager=one", "fieldManager=two&dryRun=All"}).Draw(t, "query"),
			age:    rapid.SampledFrom([]int{0, 0, 0, 1, 2}).Draw(t, "age"),
		}
	}), 20, 25)
}

func sequenceCase(seed int) testCase {
	resource := sequenceResources[seed%len(sequenceResources)]
	return testCase{name: fmt.Sprint("seed-", seed), play: func(s *session) {
		w := s.watch(resource + "?labelSelector=k!%3Dw&resourceVersion=" + s.peek(resource).version())
		seen := map[string][]*reply{}
		for _, m := range moves(resource).Example(seed) {
			if r := m.play(s, resource, seen[m.name]); r.uid() != "" {
				seen[m.name] = append(seen[m.name], r)
			}
		}
		s.given(resource, bare("last"))
		w.readUntil(func(events []*reply) bool {
			return len(events) > 0 && events[len(events)-1].text("metadata.name") == "last"
		})
	}}
}

func (m move) play(s *session, resource string, seen []*reply) *reply {
	path := resource + "/" + m.name
	fresh := &reply{body: map[string]any{"metadata": map[string]any{"name": m.name}}}
	base := fresh
	if len(seen) > 0 {
		base = seen[max(0, len(seen)-1-m.age)]
	}
	switch m.verb {
	case "create":
		return s.post(resource+"?"+m.query, fresh.with(m.change))
	case "update":
		return s.put(path+"?"+m.query, base.with(m.change))
	case "status":
		return s.put(path+"/status?"+m.query, base.with(m.change))
	case "merge":
		return s.merge(path+"?"+m.query, m.change)
	case "apply":
		return s.apply(fmt.Sprintf("%s?%s&force=%t", path, m.query, m.age > 0), fresh.with(m.change))
	case "delete":
		return s.delete(path)
	case "guarded delete":
		return s.delete(path, fmt.Sprintf(`preconditions: {uid: %q, resourceVersion: %q}`, base.uid(), base.version()))
	case "delete all":
		return s.delete(resource + "?labelSelector=k%3Dv").names()
	case "list":
		return s.get(resource + "?limit=1").names()
	}
	return s.get(path)
}

func sequenceCases(first, count int) (cases []testCase) {
	for seed := range count {
		cases = append(cases, sequenceCase(first+seed))
	}
	return cases
}

var sequenceSuite = register(suite{name: "sequences", cases: sequenceCases(1, recordedSequences)})

func TestSequences(t *testing.T) { sequenceSuite.run(t) }

func TestFreshSequences(t *testing.T) {
	if !*useReal {
		t.Skip("needs -real")
	}
	first := *sequenceSeed
	if first == 0 {
		first = 1000 + rand.IntN(1e9)
	}
	fresh := *sequenceSuite
	fresh.name, fresh.cases = "fresh", sequenceCases(first, *freshSequences)
	live := fresh.playReal(t)
	for _, c := range fresh.cases {
		if want, ok := live[c.name]; ok && !t.Run(c.name, func(t *testing.T) { fresh.judge(t, fresh.squall, c, want) }) {
			t.Logf("the real answers:\n%s", formatCase(c.name, want))
			t.Logf("repeat with: -real -run TestFreshSequences/%s -sequence %s", c.name, strings.TrimPrefix(c.name, "seed-"))
		}
	}
}
