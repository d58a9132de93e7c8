package conformance

import (
	"flag"
	"fmt"
	"hash/crc32"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

var mixes = flag.Int("mixes", 40, "with -real, how many objects with several changes to make of each specimen; a quarter as many are applied")

// TestMixedChanges looks for the rules that one change cannot reach. It makes up to three at
// once, with more kinds of value and with parts of other specimens. It compares whether the
// object is refused and, if not, what it gained or lost.
func TestMixedChanges(t *testing.T) {
	var cases []testCase
	for _, p := range specimens {
		cases = append(cases, testCase{name: p.name, play: p.mix})
	}
	playUnrecorded(t, "mixed", cases)
}

// playUnrecorded is for cases with too many answers to keep. They run only beside the real server.
func playUnrecorded(t *testing.T, name string, cases []testCase) {
	if !*useReal {
		t.Skip("needs -real")
	}
	s := &suite{name: name, cases: cases, real: realAPIServer}
	live := s.playReal(t)
	for _, c := range cases {
		t.Run(c.name, func(t *testing.T) {
			require.NotEmpty(t, live[c.name])
			s.judge(t, lazyAPIServer, c, live[c.name])
		})
	}
}

// oddValues are tried beside the probes, by type.
var oddValues = map[string][]any{
	"string": {
		"a", "c", "a.b", "A", "a_b", "a/b", "/", "a/", "-a", "1", "0-1", "*", "*.a.b", " a", "..", "None", "cpu", "TCP", "example.com/a",
		"10.1.1.2", "10.1.0.0/16", "2001:db8::1", strings.Repeat("x", 16), strings.Repeat("x", 64), strings.Repeat("x", 254),
	},
	"integer":            {1, 3, 80, 101, 256, 4000, 65536},
	"intstr.IntOrString": {1, "0%", "100%", "1", "web"},
	"resource.Quantity":  {"1", "1m", "0.0001", "5Gi"},
	"map resource.Quantity": {
		map[string]any{"cpu": "3"}, map[string]any{"cpu": "0.0001", "memory": "1Mi"}, map[string]any{"storage": "2Gi"},
		map[string]any{"example.com/key": "1"}, map[string]any{"hugepages-2Mi": "2Mi"}, map[string]any{"pods": "1"},
	},
	"map string": {map[string]any{"app": "a"}, map[string]any{"app": "b"}, map[string]any{"app": "Bad value!"}},
}

// partsOfSpecimens has every struct that a specimen holds, by type.
func partsOfSpecimens(s *session, types schema) map[string][]any {
	parts := map[string][]any{}
	for _, p := range specimens {
		types.walk(p.root(), p.object(s), nil, func(kind string, object map[string]any, _ []any) bool {
			parts[kind] = append(parts[kind], object)
			return true
		})
	}
	return parts
}

func pick[T any](random *rand.Rand, items []T) T { return items[random.IntN(len(items))] }

func (p specimen) mix(s *session) {
	t := p.prepare(s)
	parts := partsOfSpecimens(s, t.types)
	delete(parts, "v1.PodSpec") // it may name a class or an account
	random := rand.New(rand.NewPCG(uint64(crc32.ChecksumIEEE([]byte(p.name))), 0))
	for range *mixes {
		var changes []string
		changed := any(t.original)
		for range 1 + random.IntN(3) {
			path, value := t.drawChange(random, changed, parts)
			if path != nil {
				changed = replaced(changed, path, value)
				changes = append(changes, fmt.Sprintf("%s=%.300s", strings.TrimSuffix(dotted(path), "."), shown(value)))
			}
		}
		outcome := t.outcome(changed)
		if !strings.HasPrefix(outcome, "ok") {
			outcome = "refused"
		}
		s.note(strings.Join(changes, " "), outcome)
	}
}

// shown leaves out a value that may hold what a server chose.
func shown(value any) string {
	if list, _ := value.([]any); len(list) > 1 {
		return "and " + toJSON(list[len(list)-1])
	}
	return toJSON(value)
}

func (t trial) drawChange(random *rand.Rand, object any, parts map[string][]any) (path []any, value any) {
	var draws []func()
	t.structs(object, func(kind string, parent map[string]any, at []any, fields []string) {
		for _, field := range fields {
			draws = append(draws, func() {
				path, kind = append(slices.Clone(at), field), t.types[kind][field]
				item, isList := strings.CutPrefix(kind, "list ")
				others := slices.Concat(oddValues[item], parts[item])
				if len(others) == 0 || random.IntN(3) == 0 {
					value = pick(random, append(probes(kind, nil), nil))
				} else if value = pick(random, others); isList {
					earlier, _ := parent[field].([]any)
					value = append(slices.Clone(earlier), value)
				}
			})
		}
	})
	if len(draws) > 0 {
		pick(random, draws)()
	}
	return path, value
}
