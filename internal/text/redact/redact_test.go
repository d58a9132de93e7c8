package redact_test

import (
	"encoding/base64"
	"fmt"
	"net/url"
	"strconv"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/squall/squall/internal/text/redact"
)

func TestTextFindsEachSpelling(t *testing.T) {
	const value = "p\"ss <w0rd>?\n"
	var s redact.Secrets
	s.Plain(value)
	for _, text := range []string{
		`p"ss <w0rd>?`, `p\"ss <w0rd>?`, `p\"ss \u003cw0rd\u003e?`, url.QueryEscape(`p"ss <w0rd>?`), fmt.Sprintf("%d", []byte(value)),
		base64.StdEncoding.EncodeToString([]byte(value)), base64.RawURLEncoding.EncodeToString([]byte(value)),
	} {
		assert.Equal(t, "xREDACTED0001x", s.Text("x"+text+"x"))
	}
}

func TestTextAndShortOrOverlappingValues(t *testing.T) {
	var s redact.Secrets
	for _, value := range []string{"spark", "1", "true", "abcdefgh", "abcdefghij", "ijklmnopq", "first line of a long key\nsecond line of a long key"} {
		s.Plain(value)
	}
	for text, want := range map[string]string{
		"user=spark;":                   "user=REDACTED0001;",
		`a\nspark`:                      `a\nREDACTED0001`,
		"sparkapplications: 1 is true":  "sparkapplications: 1 is true",
		"MQ==":                          "REDACTED0002",
		"abcdefghij abcdefgh":           "REDACTED0005 REDACTED0004",
		"abcdefghijklmnopq":             "REDACTED0005REDACTED0006",
		"at: second line of a long key": "at: REDACTED0007",
	} {
		assert.Equal(t, want, s.Text(text))
	}
}

func TestPlaceholdersStayBase64AndDistinct(t *testing.T) {
	var s redact.Secrets
	assert.Equal(t, "REDACTED9998", s.Plain("REDACTED9998"))
	for i, want := range []string{"REDACTED9999", "REDACTED00010000"} {
		got := s.Plain(strconv.Itoa(i))
		assert.Equal(t, want, got)
		assert.Equal(t, want, base64.StdEncoding.EncodeToString(redact.Bytes(got)))
	}
}

func TestStringsKeepsEmbeddedJSONValid(t *testing.T) {
	var s redact.Secrets
	s.Plain("12345")
	raw := runtime.RawExtension{Raw: []byte(`{"n":12345,"s":"12345"}`)}
	require.True(t, s.Strings(&raw))
	assert.JSONEq(t, `{"n":12345,"s":"REDACTED0001"}`, string(raw.Raw))
}

func TestDocumentFindsSecretsOfItsOwn(t *testing.T) {
	for name, c := range map[string]struct{ text, want string }{
		"manifest":    {"manifests:\n  - kind: Secret # why\n    data: {a: eA==, b: null}\n", "manifests:\n  - kind: Secret # why\n    data: {a: REDACTED0001, b: null}\n"},
		"number":      {"stringData: {pin: 12}", "stringData: {pin: REDACTED0001}"},
		"edit":        {"- edit: Secret/db\n  patch: {data: {a: eA==}}", "- edit: Secret/db\n  patch: {data: {a: REDACTED0001}}"},
		"JSON patch":  {"- {resource: secrets, ops: [{path: /data/a, value: eA==}]}", "- {resource: secrets, ops: [{path: /data/a, value: REDACTED0001}]}"},
		"in a string": {"note: '{\"kind\": \"Secret\", \"data\": {\"a\": \"eA==\"}}'", "note: '{\"kind\": \"Secret\", \"data\": {\"a\": \"REDACTED0001\"}}'"},
		"alias":       {"a: &v x\nstringData: {a: *v}", "a: &v REDACTED0001\nstringData: {a: *v}"},
		"documents":   {"env: hunter2\n---\nstringData: {a: hunter2}\n", "env: REDACTED0001\n---\nstringData: {a: REDACTED0001}\n"},
		"config map":  {"kind: ConfigMap\nname:   secret\ndata: {a: b}", "kind: ConfigMap\nname:   secret\ndata: {a: b}"},
		"prose":       {"the secret: its data: [changed", "the secret: its data: [changed"},
		"colons":      {"kind: Secret\nimage: a:b\nat: '1: 2'", "kind: Secret\nimage: a:b\nat: '1: 2'"},
		"colons too":  {"kind: Secret\nimage: a:b\ndata: {a: eA==}", "kind: Secret\nimage: a:b\ndata: {a: REDACTED0001}"},
	} {
		assert.Equal(t, c.want, new(redact.Secrets).Document(c.text), name)
	}
}

func TestADocumentKeepsTheNamesOfItsObjects(t *testing.T) {
	var s redact.Secrets
	s.Document("- {kind: Secret, metadata: {name: login}, stringData: {user: rabbitmq}}\n- {kind: RabbitmqCluster, metadata: {name: my-rabbitmq}}")
	assert.Equal(t, "rabbitmqclusters/my-rabbitmq as REDACTED0001", s.Text("rabbitmqclusters/my-rabbitmq as rabbitmq"))
}
