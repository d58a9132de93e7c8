package netpol

import (
	"strconv"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"
)

func TestBlocking(t *testing.T) {
	pod := func(namespace, app, ip string) *corev1.Pod {
		return &corev1.Pod{
			ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: app, Labels: map[string]string{"app": app}},
			Spec:       corev1.PodSpec{Containers: []corev1.Container{{Ports: []corev1.ContainerPort{{Name: "sql", ContainerPort: 5432}}}}},
			Status:     corev1.PodStatus{PodIP: ip},
		}
	}
	db, web, foreign := pod("shop", "db", "10.0.0.1"), pod("shop", "web", "10.0.0.2"), pod("lab", "web", "10.0.1.2")
	const fromWeb = "ingress: [{from: [{podSelector: {matchLabels: {app: web}}}]}]"
	const fromLab = "ingress: [{from: [{namespaceSelector: {matchLabels: {name: lab}}, podSelector: {matchLabels: {app: web}}}]}]"
	const fromBlock = "ingress: [{from: [{ipBlock: {cidr: 10.0.0.0/16, except: [10.0.1.0/24]}}]}]"
	for name, c := range map[string]struct {
		specs   []string
		from    *corev1.Pod
		port    int
		blocked string
	}{
		"no policy":             {nil, web, 80, ""},
		"deny all":              {[]string{"{}"}, web, 80, "shop/0"},
		"to itself":             {[]string{"{}"}, db, 80, ""},
		"another pod's policy":  {[]string{"podSelector: {matchLabels: {app: web}}"}, web, 80, ""},
		"policies add up":       {[]string{"{}", fromWeb}, web, 80, ""},
		"same namespace only":   {[]string{fromWeb}, foreign, 80, "shop/0"},
		"namespace and pod":     {[]string{fromLab}, foreign, 80, ""},
		"pod but not namespace": {[]string{fromLab}, web, 80, "shop/0"},
		"in the block":          {[]string{fromBlock}, web, 80, ""},
		"excepted":              {[]string{fromBlock}, foreign, 80, "shop/0"},
		"outsider":              {[]string{fromWeb}, nil, 80, "shop/0"},
		"outsider, open rule":   {[]string{"ingress: [{}]"}, nil, 80, ""},
		"port":                  {[]string{"ingress: [{ports: [{port: 80}]}]"}, web, 80, ""},
		"other port":            {[]string{"ingress: [{ports: [{port: 80}]}]"}, web, 81, "shop/0"},
		"other protocol":        {[]string{"ingress: [{ports: [{port: 80, protocol: UDP}]}]"}, web, 80, "shop/0"},
		"named port":            {[]string{"ingress: [{ports: [{port: sql}]}]"}, web, 5432, ""},
		"unknown name":          {[]string{"ingress: [{ports: [{port: http}]}]"}, web, 0, "shop/0"},
		"ephemeral, covered":    {[]string{"ingress: [{ports: [{port: 1024, endPort: 65535}]}]"}, web, 0, ""},
		"ephemeral, in part":    {[]string{"ingress: [{ports: [{port: 1024, endPort: 40000}]}]"}, web, 0, "shop/0"},
		"egress denied":         {[]string{"ingress: [{}]", "policyTypes: [Egress]"}, web, 80, "shop/1"},
		"egress allowed":        {[]string{"{policyTypes: [Egress], egress: [{to: [{podSelector: {matchLabels: {app: db}}}]}]}"}, web, 80, ""},
		"egress, from abroad":   {[]string{"policyTypes: [Egress]"}, foreign, 80, ""},
	} {
		t.Run(name, func(t *testing.T) {
			var policies []*networkingv1.NetworkPolicy
			for i, spec := range c.specs {
				policy := &networkingv1.NetworkPolicy{ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: strconv.Itoa(i)}}
				require.NoError(t, yaml.UnmarshalStrict([]byte(spec), &policy.Spec))
				policies = append(policies, policy)
			}
			namespaceLabels := func(name string) map[string]string { return map[string]string{"name": name} }
			assert.Equal(t, c.blocked, Blocking(policies, namespaceLabels, c.from, db, c.port))
		})
	}
}
