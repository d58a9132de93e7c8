package faults

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.yaml.in/yaml/v3"

	"github.com/squall/squall/sim/trace"
)

func TestValidate(t *testing.T) {
	for text, want := range map[string]string{
		`{}`:                                                      `kind: a fault needs a kind`,
		`{kind: watch-expiri}`:                                    `kind: unknown fault "watch-expiri" (did you mean "watch-expiry"?)`,
		`{kind: drain, retryAfter: 5s}`:                           `retryAfter: drain does not take it`,
		`{kind: pause, match: {verb: get}}`:                       `match.verb: pause does not take it`,
		`{kind: throttle, for: -1s}`:                              `for: -1s is not between`,
		`{kind: throttle, delay: 99999h}`:                         `delay: `,
		`{kind: throttle, times: -1}`:                             `times: -1 is not between`,
		`{kind: throttle, retryAfter: 1500ms}`:                    `retryAfter: 1.5s is not a whole number`,
		`{kind: throttle, hint: heder}`:                           `hint: "heder" is not both, header or body (did you mean "header"?)`,
		`{kind: throttle, nth: 2}`:                                `nth: `,
		`{kind: throttle, match: {verb: craete}}`:                 `match.verb: "craete" is not one of`,
		`{kind: throttle, match: {resource: Pod}}`:                `match.resource: "Pod" is not a lower-case plural`,
		`{kind: throttle, match: {namespace: "a*"}}`:              `match.namespace: `,
		`{kind: throttle, match: {name: "web-["}}`:                `match.name: "web-[": the only wildcard is *`,
		`{kind: throttle, match: {labels: {"a b": c}}}`:           `match.labels: `,
		`{kind: throttle, after: {process: "["}}`:                 `after.process: `,
		`{kind: throttle, after: {verb: get}}`:                    `after.verb: "get" is not one of`,
		`{kind: server-error, code: 404}`:                         `code: 404 is not 500, 503 or 504`,
		`{kind: server-error, hint: body}`:                        `hint: `,
		`{kind: conflict, match: {verb: get}}`:                    `match.verb: conflict cannot hit get`,
		`{kind: reply-lost, match: {verb: list}}`:                 `match.verb: reply-lost cannot hit list`,
		`{kind: watch-lag, match: {resource: pods/status}}`:       `match.resource: `,
		`{kind: pod-churn, every: 1ms}`:                           `every: 1ms is less than`,
		`{kind: init-crash, match: {resource: nodes}}`:            `match.resource: init-crash cannot hit nodes`,
		`{kind: container-crash, code: 300}`:                      `code: `,
		`{kind: crash, before: true}`:                             `before: `,
		`{kind: crash, skip: 1}`:                                  `skip: `,
		`{kind: crash, every: 1s, match: {verb: write}}`:          `every: `,
		`{kind: clock-skew}`:                                      `offset: clock-skew needs one`,
		`{kind: namespace-deletion, match: {namespace: default}}`: `match.namespace: "default" is one of the cluster's own`,
	} {
		var f Fault
		require.NoError(t, yaml.Unmarshal([]byte(text), &f))
		var wrong *FieldError
		if assert.ErrorAs(t, f.Validate(), &wrong, text) {
			assert.True(t, strings.HasPrefix(wrong.Error(), want), "%s gives %s", text, wrong)
		}
	}
}

func TestString(t *testing.T) {
	f := Fault{
		Kind: Throttle, Match: trace.Match{Verb: "create", Resource: "pods"}, RetryAfter: 5 * time.Second, Hint: HintBody, Times: 2,
		After: &trace.Match{Process: trace.User}, Nth: 2, Delay: time.Minute,
	}
	assert.Equal(t, "throttle: create pods, retry after 5s, hint in the body only, 2 times, 1m after user (number 2)", f.String())
}

func TestVisible(t *testing.T) {
	for kind, want := range map[string]bool{Throttle: false, WatchLag: false, Crash: false, InitCrash: true, Drain: true, Edit: true, "unknown": false} {
		assert.Equal(t, want, Fault{Kind: kind}.Visible(), kind)
	}
}
