package conformance

import (
	"fmt"
	"maps"
	"net/http"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"sigs.k8s.io/yaml"
)

// TestGenerated changes one field of a valid object at a time, to each value that
// its type suggests. It compares the fields and reasons of a refusal, and what an
// accepted object gained or lost.
func TestGenerated(t *testing.T) {
	if *useReal {
		var live schema
		_, err := play(realAPIServer(t), "generated", testCase{play: func(s *session) { live = s.liveSchema() }})
		require.NoError(t, err)
		if *record {
			require.NoError(t, os.WriteFile(schemaPath, []byte(live.String()), 0o644))
		}
		recorded, err := recordedSchema()
		require.NoError(t, err)
		require.Equal(t, live, recorded, "the recorded schema is out of date; rewrite it with -real -record")
	}
	generatedSuite.run(t)
}

var generatedSuite = register(suite{name: "generated", cases: generatedCases(), squall: lazyAPIServer})

// A specimen is a valid object to make changes to.
type specimen struct {
	name, resource, fields string
	// update changes the stored object. Without it, a specimen with a status is changed through that subresource.
	update bool
	// whole also tries the pod in a template, which others leave to the pod specimens.
	whole bool
	// onlySet leaves absent fields alone, where another specimen has tried them.
	onlySet bool
}

func (p specimen) root() string {
	c := collections()[p.resource]
	return c.apiVersion[strings.LastIndexByte(c.apiVersion, '/')+1:] + "." + c.kind
}

func (p specimen) object(s *session) (object map[string]any) {
	s.must(yaml.Unmarshal([]byte(s.expand(named("$ns", p.fields))), &object))
	c := collections()[p.resource]
	object["apiVersion"], object["kind"] = c.apiVersion, c.kind
	return object
}

func generatedCases() (cases []testCase) {
	for _, p := range specimens {
		cases = append(cases, testCase{name: p.name, play: p.play})
	}
	return cases
}

// untried are the fields that have cases of their own. A dry run checks no node port, a malformed
// runtime class is a server error, and ephemeral containers are not modelled.
var untried = regexp.MustCompile(`^v1\.(ServicePort\.nodePort|PodSpec\.(ephemeralContainers|runtimeClassName))|\.metadata$`)

// A trial is a specimen that is ready to be changed.
type trial struct {
	specimen
	types    schema
	original map[string]any
	ofStatus bool
	// outcome sends a changed object as a dry run.
	outcome func(changed any) string
}

func (p specimen) prepare(s *session) trial {
	types, err := recordedSchema()
	s.must(err)
	object, path := p.object(s), p.resource+"/$ns"
	_, ofStatus := object["status"]
	send := request{method: "POST", path: p.resource + "?dryRun=All", verbatim: true}
	if p.update || ofStatus {
		s.quietly(request{method: "POST", path: p.resource, body: toJSON(object)})
		s.cleanups = append(s.cleanups, func() {
			s.send(request{method: "DELETE", path: path})
			s.send(request{method: "PATCH", path: path, contentType: mergePatch, body: "metadata: {finalizers: null}"})
		})
		if ofStatus {
			s.quietly(request{method: "PATCH", path: path + "/status", contentType: mergePatch, body: toJSON(map[string]any{"status": object["status"]})})
		}
		send.method, send.path = "PUT", path+"?dryRun=All"
		if ofStatus = ofStatus && !p.update; ofStatus {
			send.path = path + "/status?dryRun=All"
		}
		object = replaced(s.peek(path).body, []any{"metadata", "managedFields"}, nil).(map[string]any)
	}
	try := func(changed any) *reply {
		send.body = toJSON(changed)
		return s.send(send)
	}
	plain := try(object)
	if plain.code >= http.StatusMultipleChoices {
		s.failf("the specimen is refused: %s", plain.text("message"))
	}
	usual := alterations("", decode([]byte(toJSON(object))), plain.body)
	return trial{p, types, object, ofStatus, func(changed any) string { return verdict(changed, try(changed), usual) }}
}

// structs visits those of an object whose fields may be changed, with the fields.
func (t trial) structs(object any, visit func(kind string, parent map[string]any, path []any, fields []string)) {
	t.types.walk(t.root(), object, nil, func(kind string, parent map[string]any, path []any) bool {
		if kind == "v1.ObjectMeta" || len(path) > 0 && (path[0] == "status") != t.ofStatus || kind == "v1.PodSpec" && len(path) > 1 && !t.whole {
			return false
		}
		visit(kind, parent, path, slices.DeleteFunc(slices.Sorted(maps.Keys(t.types[kind])), func(field string) bool {
			return untried.MatchString(kind+"."+field) || len(path) == 0 && (t.ofStatus || slices.Contains([]string{"apiVersion", "kind", "status"}, field))
		}))
		return true
	})
}

func (p specimen) play(s *session) {
	t, tried := p.prepare(s), map[string]bool{}
	t.structs(t.original, func(kind string, parent map[string]any, path []any, fields []string) {
		outcomes := map[string]map[string]string{}
		for _, field := range fields {
			// A field is tried where it is first absent, and wherever it is set.
			first := !tried[kind+"."+field] && !p.onlySet
			if tried[kind+"."+field] = true; !first && parent[field] == nil {
				continue
			}
			outcomes[field] = map[string]string{}
			for _, value := range probes(t.types[kind][field], parent[field]) {
				changed := replaced(t.original, append(slices.Clone(path), field), value)
				outcomes[field][label(value)] = strings.ReplaceAll(t.outcome(changed), dotted(path), "")
			}
		}
		s.note(dotted(path), outcomes)
	})
}

func label(value any) string {
	if list, _ := value.([]any); len(list) == 2 {
		return "twice"
	}
	return strings.ReplaceAll(toJSON(value), `"`, "'")
}

// dotted writes a path as an error's field does, with a dot at its end.
func dotted(path []any) string {
	var text string
	for _, step := range path {
		if i, ok := step.(int); ok {
			text = fmt.Sprintf("%s[%d].", strings.TrimSuffix(text, "."), i)
		} else {
			text += fmt.Sprint(step, ".")
		}
	}
	return text
}

func verdict(sent any, r *reply, usual []string) string {
	var words []string
	if r.code < http.StatusMultipleChoices {
		words = slices.DeleteFunc(alterations("", decode([]byte(toJSON(sent))), r.body), func(a string) bool { return slices.Contains(usual, a) })
		return strings.TrimSpace("ok " + strings.Join(words, " "))
	}
	for i := range r.count("details.causes") {
		cause := fmt.Sprintf("details.causes.%d.", i)
		words = append(words, strings.TrimPrefix(r.text(cause+"reason"), "FieldValue")+":"+r.text(cause+"field"))
	}
	if len(words) == 0 {
		return fmt.Sprint(r.code)
	}
	slices.Sort(words)
	return strings.Join(slices.Compact(words), " ")
}

// chosenByServer are not compared: a dry run of the real server shows placeholders for them.
var chosenByServer = regexp.MustCompile(`^metadata$|^spec\.clusterIPs?$|[nN]odePort$`)

// alterations lists what the server added to an object, changed in it or dropped from it.
func alterations(path string, sent, got any) (found []string) {
	before, wasObject := sent.(map[string]any)
	after, isObject := got.(map[string]any)
	sentList, _ := sent.([]any)
	gotList, _ := got.([]any)
	switch {
	case chosenByServer.MatchString(path):
	case isObject && (wasObject || sent == nil):
		both := map[string]any{}
		maps.Copy(both, before)
		maps.Copy(both, after)
		for _, key := range slices.Sorted(maps.Keys(both)) {
			found = append(found, alterations(strings.TrimPrefix(path+"."+key, "."), before[key], after[key])...)
		}
	case len(gotList) > 0 && len(sentList) <= len(gotList):
		sentList = append(slices.Clone(sentList), make([]any, len(gotList)-len(sentList))...)
		for i := range gotList {
			found = append(found, alterations(fmt.Sprintf("%s[%d]", path, i), sentList[i], gotList[i])...)
		}
	case got == nil && slices.Contains([]string{"null", `""`, "0", "false", "[]", "{}"}, toJSON(sent)):
	case strings.HasSuffix(path, "Time") && sent == nil:
		found = append(found, path)
	case toJSON(sent) != toJSON(got):
		found = append(found, path+"="+uids.ReplaceAllString(strings.ReplaceAll(toJSON(got), `"`, "'"), "uid"))
	}
	return found
}
