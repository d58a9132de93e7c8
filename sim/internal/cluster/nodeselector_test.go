package cluster

import (
	"testing"

	"github.com/stretchr/testify/assert"
	corev1 "k8s.io/api/core/v1"
)

func TestNodeSelectorTerms(t *testing.T) {
	node := decode[corev1.Node](t, "metadata: {name: a, labels: {pool: gpu, cores: '8'}}")
	for term, want := range map[string]bool{
		"{}": false,
		"matchExpressions: [{key: pool, operator: In, values: [cpu, gpu]}]":                true,
		"matchExpressions: [{key: zone, operator: In, values: ['']}]":                      false,
		"matchExpressions: [{key: pool, operator: NotIn, values: [gpu]}]":                  false,
		"matchExpressions: [{key: zone, operator: NotIn, values: [gpu]}]":                  true,
		"matchExpressions: [{key: pool, operator: Exists}, {key: zone, operator: Exists}]": false,
		"matchExpressions: [{key: zone, operator: DoesNotExist}]":                          true,
		"matchExpressions: [{key: cores, operator: Gt, values: ['7']}]":                    true,
		"matchExpressions: [{key: cores, operator: Lt, values: ['8']}]":                    false,
		"matchExpressions: [{key: pool, operator: Lt, values: ['8']}]":                     false,
		"matchFields: [{key: metadata.name, operator: In, values: [a]}]":                   true,
		"matchFields: [{key: metadata.name, operator: NotIn, values: [a]}]":                false,
	} {
		assert.Equal(t, want, meetsTerm(node, *decode[corev1.NodeSelectorTerm](t, term)), term)
	}
}
