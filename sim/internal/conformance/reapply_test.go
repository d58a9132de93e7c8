package conformance

import (
	"fmt"
	"hash/crc32"
	"math/rand/v2"
	"net/http"
	"slices"
	"strings"
	"testing"
)

// TestRepeatedApplies applies objects over and over, as an operator does on each reconcile. A
// write that the real server makes each time is a hot loop, and one that it skips is none.
func TestRepeatedApplies(t *testing.T) {
	cases := []testCase{{name: "custom", play: reapplyCustom}}
	for _, p := range specimens {
		if collections()[p.resource].namespaced && !p.update && !strings.Contains(p.fields, "status: {") {
			cases = append(cases, testCase{name: p.name, play: p.reapply})
		}
	}
	playUnrecorded(t, "reapplied", cases)
}

// An application is a series of bodies for one object. The last is repeated.
type application struct {
	what, path string
	bodies     []string
}

// repeat notes the outcome of each application, and whether a later repeat is a write.
// The first repeat is left out: see the case first-no-op-write.
func (s *session) repeat(applications []application, show func(*reply) any) {
	last := make([]*reply, len(applications))
	send := func(a application, body string) *reply {
		return s.send(request{method: "PATCH", path: a.path + "?fieldManager=m", contentType: applyPatch, body: body})
	}
	for i, a := range applications {
		for _, body := range append(a.bodies, a.bodies[len(a.bodies)-1]) {
			last[i] = send(a, body)
		}
	}
	s.pause()
	for i, a := range applications {
		again := send(a, a.bodies[len(a.bodies)-1])
		if again.code >= http.StatusMultipleChoices {
			s.note(a.what, again.code)
			continue
		}
		s.note(a.what, map[string]any{
			"writes": again.version() != last[i].version(), "counts": again.text("metadata.generation") != last[i].text("metadata.generation"), "shows": show(again),
		})
	}
}

// reapply gives each object one field that is empty in a way that JSON allows.
func (p specimen) reapply(s *session) {
	t := p.prepare(s)
	changed := map[string]any{"as it is": t.original}
	var drawn []string
	t.structs(t.original, func(kind string, _ map[string]any, path []any, fields []string) {
		for _, field := range fields {
			form, _, _ := strings.Cut(t.types[kind][field], " ")
			empty, ok := map[string]string{"list": "[]", "string": `""`, "enum": `""`, "integer": "0", "boolean": "false"}[form]
			if !ok {
				empty = "{}"
			}
			for _, value := range []string{empty, "null"} {
				what := dotted(path) + field + "=" + value
				changed[what], drawn = replaced(t.original, append(slices.Clone(path), field), rawJSON(value)), append(drawn, what)
			}
		}
	})
	random := rand.New(rand.NewPCG(uint64(crc32.ChecksumIEEE([]byte(p.name))), 0))
	random.Shuffle(len(drawn), func(i, j int) { drawn[i], drawn[j] = drawn[j], drawn[i] })
	var applications []application
	for i, what := range append(drawn[:min(len(drawn), *mixes/4)], "as it is") {
		name := fmt.Sprint("a", i)
		applications = append(applications, application{what, p.resource + "/" + name, []string{toJSON(replaced(changed[what], []any{"metadata", "name"}, name))}})
	}
	s.repeat(applications, func(*reply) any { return nil })
}

type rawJSON string

func (r rawJSON) MarshalJSON() ([]byte, error) { return []byte(r), nil }

// reapplyCustom follows each of these specs by each other, and the same for statuses.
func reapplyCustom(s *session) {
	var applications []application
	pairs := func(subresource string, parts ...string) {
		for _, first := range parts {
			for _, second := range parts {
				name := fmt.Sprint("a", len(applications))
				if subresource != "" {
					s.given("widgets", bare(name))
				}
				applications = append(applications, application{first + " then " + second, "widgets/" + name + subresource, []string{named(name, first), named(name, second)}})
			}
		}
	}
	pairs("", ``, `spec: null`, `spec: {}`, `spec: {size: null}`, `spec: {size: 2, note: null}`, `spec: {args: [a], tags: [a]}`, `spec: {args: [], tags: []}`, `spec: {tags: null}`,
		`spec: {parts: [{name: a}]}`, `spec: {parts: [{name: a, count: null}]}`, `spec: {free: {k: {l: v}}}`, `spec: {free: {k: {}}}`, `spec: {ratio: 1.0}, status: {}`)
	pairs("/status", ``, `status: null`, `status: {}`, `status: {phase: Up}`, `status: {phase: null, size: 1}`, `spec: {size: 2}, status: {size: 1}`)
	s.repeat(applications, func(r *reply) any {
		return []any{r.value("spec"), r.value("status"), r.value("metadata.generation")}
	})
}
