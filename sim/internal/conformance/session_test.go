package conformance

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"hash/crc32"
	"io"
	"net/http"
	"regexp"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apiserver/pkg/authentication/serviceaccount"
	"k8s.io/client-go/kubernetes/scheme"
	"sigs.k8s.io/yaml"
)

// A session is one case being played at one server, in a namespace of its own.
//
// Paths are short: "pods/a/status?dryRun=All" is in that namespace, unless the
// kind has none. A path that starts with a slash is sent as it is. Bodies are
// YAML, sent as JSON, and a created object needs no apiVersion or kind. In both,
// $ns stands for the namespace, which also makes cluster-wide names unique.
type session struct {
	server    *backend
	namespace string
	replies   []*reply
	aliases   []string
	cleanups  []func()
}

// abort ends a case that cannot go on.
type abort struct{ error }

func play(server *backend, suite string, c testCase) (answers transcript, err error) {
	s := &session{server: server, namespace: fmt.Sprintf("ns-%08x", crc32.ChecksumIEEE([]byte(suite+"/"+c.name)))}
	defer func() {
		switch stop := recover().(type) {
		case nil:
		case abort:
			err = stop.error
		default:
			panic(stop)
		}
		answers = normalise(s.replies, s.aliases)
	}()
	defer func() {
		for _, cleanup := range s.cleanups {
			cleanup()
		}
	}()
	s.given("namespaces", `{metadata: {name: $ns}}`)
	c.play(s)
	return nil, nil
}

func (s *session) failf(format string, args ...any) { panic(abort{fmt.Errorf(format, args...)}) }

func (s *session) must(err error) {
	if err != nil {
		s.failf("%w", err)
	}
}

const (
	asJSON     = "application/json"
	asYAML     = "application/yaml"
	asProtobuf = runtime.ContentTypeProtobuf
	mergePatch = "application/merge-patch+json"
	jsonPatch  = "application/json-patch+json"
	strategic  = "application/strategic-merge-patch+json"
	applyPatch = "application/apply-patch+yaml"
)

// A request is the long form of the methods below.
type request struct {
	method, path, body  string
	contentType, accept string
	// account is a service account in the namespace to send it as. The default is an administrator.
	account string
	// verbatim sends the body untouched.
	verbatim bool
}

func (s *session) get(path string) *reply { return s.do(request{method: "GET", path: path}) }

func (s *session) post(path, body string) *reply {
	return s.do(request{method: "POST", path: path, body: body})
}

func (s *session) put(path, body string) *reply {
	return s.do(request{method: "PUT", path: path, body: body})
}

func (s *session) patch(kind, path, body string) *reply {
	return s.do(request{method: "PATCH", path: path, body: body, contentType: kind})
}

func (s *session) merge(path, body string) *reply { return s.patch(mergePatch, path, body) }

func (s *session) apply(path, body string) *reply { return s.patch(applyPatch, path, body) }

// delete takes DeleteOptions, or nothing.
func (s *session) delete(path string, options ...string) *reply {
	return s.do(request{method: "DELETE", path: path, body: strings.Join(options, "")})
}

// given creates an object that the case needs. Only success is checked.
func (s *session) given(path, body string) *reply {
	return s.succeed(request{method: "POST", path: path, body: body})
}

// arrange is given for a merge patch.
func (s *session) arrange(path, body string) *reply {
	return s.succeed(request{method: "PATCH", path: path, body: body, contentType: mergePatch})
}

func (s *session) succeed(r request) *reply {
	answer := s.do(r)
	if answer.code >= http.StatusMultipleChoices {
		s.failf("%s: %d %s", answer.step, answer.code, answer.text("message"))
	}
	answer.hidden = true
	return answer
}

// peek reads without recording.
func (s *session) peek(path string) *reply { return s.send(request{method: "GET", path: path}) }

// note records a value that the case has worked out.
func (s *session) note(step string, value any) {
	var body any
	s.must(json.Unmarshal([]byte(toJSON(value)), &body))
	s.replies = append(s.replies, &reply{step: step, body: body, at: time.Now()})
}

// alias names a text that rightly differs between servers, such as a hash.
func (s *session) alias(text, name string) {
	if text != "" {
		s.aliases = append(s.aliases, text, name)
	}
}

const (
	patience     = time.Minute
	pollInterval = 100 * time.Millisecond
)

// eventually polls until done. Squall's side waits in virtual time.
func (s *session) eventually(what string, done func() bool) {
	for deadline := time.Now().Add(patience); !done(); time.Sleep(pollInterval) {
		if time.Now().After(deadline) {
			s.failf("waited %s for %s", patience, what)
		}
	}
}

// pause lets the real server's caches catch up, and takes the clock into another second.
func (s *session) pause() { time.Sleep(1500 * time.Millisecond) }

// await reads path until the reply satisfies done, and records that reply.
func (s *session) await(path string, done func(*reply) bool) *reply {
	var last *reply
	s.eventually(path, func() bool { last = s.peek(path); return done(last) })
	s.replies = append(s.replies, last)
	return last
}

// has is a condition for await.
func has(path, want string) func(*reply) bool {
	return func(r *reply) bool { return r.text(path) == want }
}

// gone is a condition for await.
func gone(r *reply) bool { return r.code == http.StatusNotFound }

func (s *session) do(r request) *reply {
	answer := s.send(r)
	s.replies = append(s.replies, answer)
	return answer
}

func (s *session) send(r request) *reply {
	response := s.open(r)
	return s.finish(r, response)
}

func (s *session) finish(r request, response *http.Response) *reply {
	body, err := io.ReadAll(response.Body)
	s.must(cmp.Or(err, response.Body.Close()))
	answer := newReply(r, response)
	answer.body = decode(body)
	return answer
}

func (s *session) open(r request) *http.Response {
	url, kind := locate(s.expand(r.path), s.namespace)
	wire, err := http.NewRequest(r.method, s.server.url+url, bytes.NewReader(s.encode(r, kind)))
	s.must(err)
	wire.Header.Set("User-Agent", "conformance/1")
	if r.account != "" {
		wire.Header.Set("Impersonate-User", serviceaccount.MakeUsername(s.namespace, r.account))
	}
	wire.Header.Set("Accept", cmp.Or(r.accept, asJSON))
	if r.body != "" || r.contentType != "" {
		wire.Header.Set("Content-Type", cmp.Or(r.contentType, asJSON))
	}
	response, err := s.server.transport.RoundTrip(wire)
	s.must(err)
	return response
}

func (s *session) expand(text string) string { return strings.ReplaceAll(text, "$ns", s.namespace) }

func (s *session) encode(r request, kind map[string]any) []byte {
	text := []byte(s.expand(r.body))
	if r.verbatim || len(text) == 0 {
		return text
	}
	var body any
	if err := yaml.Unmarshal(text, &body); err != nil {
		s.failf("the body of %s %s: %w", r.method, r.path, err)
	}
	whole := r.method == "POST" || r.method == "PUT" || r.contentType == applyPatch
	if object, ok := body.(map[string]any); ok && whole && object["kind"] == nil {
		object["apiVersion"], object["kind"] = kind["apiVersion"], kind["kind"]
	}
	if r.contentType != asProtobuf {
		return []byte(toJSON(body))
	}
	object, _, err := scheme.Codecs.UniversalDeserializer().Decode([]byte(toJSON(body)), nil, nil)
	s.must(err)
	info, _ := runtime.SerializerInfoForMediaType(scheme.Codecs.SupportedMediaTypes(), asProtobuf)
	encoded, err := runtime.Encode(info.Serializer, object)
	s.must(err)
	return encoded
}

// varyingParameters differ between servers, so the name of a step omits their values.
var varyingParameters = regexp.MustCompile(`\b(resourceVersion|continue)=[^&]*`)

func newReply(r request, response *http.Response) *reply {
	answer := &reply{step: r.method + " " + varyingParameters.ReplaceAllString(r.path, "$1"), code: response.StatusCode, at: time.Now()}
	for _, name := range []string{"Content-Type", "Warning", "Retry-After"} {
		for _, value := range response.Header.Values(name) {
			if value != asJSON {
				answer.headers = append(answer.headers, name+": "+value)
			}
		}
	}
	return answer
}
