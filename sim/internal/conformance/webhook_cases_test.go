package conformance

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync"
	"testing"

	"sigs.k8s.io/yaml"
)

func TestWebhooks(t *testing.T) { webhookSuite.run(t) }

// A hook is a webhook on the session's ConfigMaps and Widgets.
type hook struct {
	mutex sync.Mutex
	seen  []any
}

const (
	mutating   = "mutatingwebhookconfigurations"
	validating = "validatingwebhookconfigurations"
	// probeName is that of the object which shows that a webhook is in force.
	probeName = "probe"
)

// webhook installs one whose answer is the YAML that decide returns, or a 500 for none.
func (s *session) webhook(kind, name, fields string, decide func(request any) string) *hook {
	h, probed := &hook{}, make(chan struct{}, 1000)
	path := s.expand("/$ns/" + name)
	s.server.webhooks.HandleFunc(path, func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		asked, verdict := lookup(decode(body), "request"), `allowed: true`
		if lookup(asked, "name") == probeName {
			probed <- struct{}{}
		} else {
			h.mutex.Lock()
			h.seen = append(h.seen, asked)
			h.mutex.Unlock()
			verdict = decide(asked)
		}
		answerReview(w, lookup(asked, "uid"), verdict)
	})
	s.given(kind, named("$ns-"+name, fmt.Sprintf(`webhooks: [{name: %s.squall.test, sideEffects: None, admissionReviewVersions: [v1],
		clientConfig: {url: %q, caBundle: %q}, namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: $ns}},
		rules: [{apiGroups: ["", squall.test], apiVersions: [v1], resources: [configmaps, widgets, widgets/status], operations: ["*"]}], %s}]`,
		name, s.server.webhookURL+path, base64.StdEncoding.EncodeToString(s.server.webhookCA), fields)))
	s.cleanups = append(s.cleanups, func() { s.send(request{method: "DELETE", path: kind + "/$ns-" + name}) })
	s.eventually("the webhook "+name, func() bool {
		s.send(request{method: "POST", path: "configmaps?dryRun=All", body: `{metadata: {name: ` + probeName + `, labels: {k: v}}}`})
		return len(probed) > 0
	})
	return h
}

func answerReview(w http.ResponseWriter, uid any, verdict string) {
	review, err := yaml.YAMLToJSON(fmt.Appendf(nil, `{apiVersion: admission.k8s.io/v1, kind: AdmissionReview, response: {uid: %q, %s}}`, uid, verdict))
	if verdict == "" || err != nil {
		http.Error(w, "broken", http.StatusInternalServerError)
		return
	}
	w.Header().Set("Content-Type", asJSON)
	_ = json.NewEncoder(w).Encode(json.RawMessage(review))
}

// calls records these parts of each request that the webhook got.
func (s *session) calls(h *hook, paths ...string) {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	for _, asked := range h.seen {
		s.note("webhook call", asked)
		s.replies[len(s.replies)-1].pick(paths...)
	}
}

func always(verdict string) func(any) string { return func(any) string { return verdict } }

func patching(operations string) func(any) string {
	patch, _ := yaml.YAMLToJSON([]byte(operations))
	return always(`allowed: true, patchType: JSONPatch, patch: ` + base64.StdEncoding.EncodeToString(patch))
}

var webhookSuite = register(suite{name: "webhooks", cases: []testCase{
	{name: "webhook-sees-each-operation", play: func(s *session) {
		h := s.webhook(validating, "a", ``, always(`allowed: true`))
		s.given("widgets", withSpec("a", ""))
		s.arrange("widgets/a", `spec: {size: 2}`)
		s.arrange("widgets/a/status?dryRun=All", `status: {phase: Up}`)
		s.delete("widgets/a")
		s.given("secrets", bare("a"))
		s.calls(h, "kind", "resource", "subResource", "requestKind", "requestResource", "name", "namespace", "operation", "dryRun", "options", "object", "oldObject")
	}},
	{name: "webhook-denies", play: func(s *session) {
		verdicts := map[any]string{
			"plain":   `allowed: false`,
			"message": `allowed: false, status: {code: 403, reason: Forbidden, message: not today}`,
			"invalid": `allowed: false, status: {code: 422, reason: Invalid, message: bad, details: {causes: [{field: spec}]}}`,
		}
		s.webhook(validating, "a", ``, func(asked any) string { return verdicts[lookup(asked, "name")] })
		for _, name := range []string{"plain", "message", "invalid"} {
			s.post("configmaps", bare(name))
		}
		s.get("configmaps").names()
	}},
	{name: "webhook-denies-deletion", play: func(s *session) {
		s.given("configmaps", bare("a"))
		s.webhook(validating, "a", ``, always(`allowed: false, status: {message: keep it}`))
		s.delete("configmaps/a")
		s.delete("configmaps")
		s.get("configmaps").names()
	}},
	{name: "webhook-warns", play: func(s *session) {
		s.webhook(validating, "a", ``, always(`allowed: true, warnings: [careful]`))
		s.post("configmaps", bare("a"))
	}},
	{name: "webhook-mutates", play: func(s *session) {
		h := s.webhook(mutating, "a", ``, patching(`[{op: add, path: /spec/parts, value: [{name: p, extra: 1}]}]`))
		s.post("widgets", withSpec("a", ""))
		s.merge("widgets/a", `spec: {parts: null}`)
		s.calls(h, "operation", "object.spec", "object.metadata.uid", "object.metadata.generation")
	}},
	{name: "webhook-mutation-is-validated", play: func(s *session) {
		s.webhook(mutating, "a", ``, patching(`[{op: add, path: /spec/size, value: -1}]`))
		h := s.webhook(validating, "b", ``, always(`allowed: true`))
		s.post("widgets", withSpec("a", ""))
		s.calls(h, "name")
	}},
	{name: "webhooks-run-in-order", play: func(s *session) {
		s.webhook(mutating, "b", ``, patching(`[{op: copy, from: /data/first, path: /data/second}]`))
		s.webhook(mutating, "a", ``, patching(`[{op: add, path: /data, value: {first: v}}]`))
		h := s.webhook(validating, "c", ``, always(`allowed: true`))
		s.post("configmaps", bare("a"))
		s.calls(h, "object.data")
	}},
	{name: "webhook-object-selector", play: func(s *session) {
		s.webhook(validating, "a", `objectSelector: {matchLabels: {k: v}}`, always(`allowed: false`))
		s.post("configmaps", bare("a"))
		s.merge("configmaps/a", `metadata: {labels: {k: v}}`)
	}},
	{name: "webhook-failure-is-ignored", play: func(s *session) {
		s.webhook(validating, "a", `failurePolicy: Ignore`, always(""))
		s.post("configmaps", bare("a"))
	}},
	{name: "webhook-failure-refuses", play: func(s *session) {
		s.webhook(validating, "a", ``, always(""))
		// The rest of the message is the transport's own error.
		start, _, _ := strings.Cut(s.post("configmaps", bare("a")).pick("reason", "code").text("message"), "failed to call webhook")
		s.note("message", start)
	}},
}})
