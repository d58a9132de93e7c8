package cluster

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	corev1 "k8s.io/api/core/v1"
)

func TestResolve(t *testing.T) {
	w := newWorld(t, Options{})
	w.addPod("ready", "{hostname: first, subdomain: peers, containers: [{name: main, image: web, ports: [{name: http, containerPort: 8080}]}]}")
	w.addPod("unready", "{hostname: second, subdomain: peers, readinessGates: [{conditionType: example.com/never}]}")
	addService := func(name, spec string) *corev1.Service {
		return w.add(serviceKind, &corev1.Service{ObjectMeta: named(name), Spec: *decode[corev1.ServiceSpec](t, spec)}).(*corev1.Service)
	}
	web := addService("web", "{selector: {app: web}, ports: [{port: 80, targetPort: http}]}")
	addService("peers", "{selector: {app: web}, clusterIP: None}")
	addService("alias", "{type: ExternalName, externalName: web.default.svc.cluster.local}")
	addService("loop", "{type: ExternalName, externalName: loop.default.svc.cluster.local}")
	w.settle()
	ip := w.pod("unready").Status.PodIP
	for _, c := range []struct {
		from, host string
		port       int
		want       string
	}{
		{"default", "web", 80, "ready:8080"},
		{"default", "web", 81, ""},
		{"other", "web", 80, ""},
		{"other", "web.default", 80, "ready:8080"},
		{"other", "web.default.svc", 80, "ready:8080"},
		{"other", "WEB.default.svc.cluster.local.", 80, "ready:8080"},
		{"other", web.Spec.ClusterIP, 80, "ready:8080"},
		{"default", "alias", 80, "ready:8080"},
		{"default", "loop", 80, ""},
		{"default", "peers", 7, "ready:7"},
		{"default", "first.peers", 7, "ready:7"},
		{"default", "second.peers", 7, ""},
		{"other", ip, 7, "unready:7"},
		{"other", strings.ReplaceAll(ip, ".", "-") + ".default.pod.cluster.local", 7, "unready:7"},
		{"default", "example.com", 80, ""},
		{"default", "", 80, ""},
	} {
		got := ""
		if pod, port, ok := w.Resolve(c.from, c.host, c.port); ok {
			got = fmt.Sprint(pod.Name, ":", port)
		}
		assert.Equal(t, c.want, got, "%+v", c)
	}
}
