// Package children builds the objects that an application or a cluster needs.
// It sends no request, and leaves owner references to its caller.
package children

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/json"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/squall/squall/operator/api"
	"github.com/squall/squall/operator/internal/kueue"
)

const confImage = "spark.kubernetes.container.image"

// Child is an object to create, with the plural name of its resource.
type Child struct {
	Resource string
	Object   client.Object
}

// decode reads a part of a spec that the API server did not check.
func decode[T any](field string, raw *runtime.RawExtension) (T, error) {
	var value T
	if raw == nil || len(raw.Raw) == 0 {
		return value, nil
	}
	if err := json.Unmarshal(raw.Raw, &value); err != nil {
		return value, fmt.Errorf("spec.%s is malformed: %w", field, err)
	}
	return value, nil
}

// merged returns a new map in which later entries win.
func merged(layers ...map[string]string) map[string]string {
	all := map[string]string{}
	for _, layer := range layers {
		maps.Copy(all, layer)
	}
	return all
}

// resolveImages copies a Spark configuration, with the version put into every image name.
func resolveImages(conf map[string]string, version string) map[string]string {
	resolved := merged(conf)
	resolved[confImage] = cmp.Or(resolved[confImage], "apache/spark:"+version)
	for key, value := range resolved {
		if strings.HasSuffix(key, ".container.image") {
			resolved[key] = strings.ReplaceAll(value, "{{SPARK_VERSION}}", version)
		}
	}
	return resolved
}

func confJSON(conf map[string]string) string {
	encoded, _ := json.Marshal(conf) // A map of strings always encodes.
	return string(encoded)
}

// container returns the named container of a partial pod, and puts it first if it is missing.
func container(pod *corev1.PodSpec, name string) *corev1.Container {
	index := slices.IndexFunc(pod.Containers, func(c corev1.Container) bool { return c.Name == name })
	if index < 0 {
		pod.Containers, index = slices.Insert(pod.Containers, 0, corev1.Container{Name: name}), 0
	}
	return &pod.Containers[index]
}

// setJSONEnv escapes dollar signs, because the kubelet would expand "$(NAME)" and "$$" in the value.
func setJSONEnv(c *corev1.Container, name, value string) {
	c.Env = slices.DeleteFunc(c.Env, func(env corev1.EnvVar) bool { return env.Name == name })
	c.Env = append(c.Env, corev1.EnvVar{Name: name, Value: strings.ReplaceAll(value, "$", `\u0024`)})
}

func headlessService(meta metav1.ObjectMeta, spec corev1.ServiceSpec, selector map[string]string, ports ...corev1.ServicePort) Child {
	spec.ClusterIP, spec.Selector = corev1.ClusterIPNone, selector
	for _, port := range ports {
		if !slices.ContainsFunc(spec.Ports, func(p corev1.ServicePort) bool { return p.Port == port.Port || p.Name == port.Name }) {
			spec.Ports = append(spec.Ports, port)
		}
	}
	return Child{"services", &corev1.Service{ObjectMeta: meta, Spec: spec}}
}

// ingressPolicy leaves all ports open to the peers, since executors listen on ephemeral ones.
func ingressPolicy(meta metav1.ObjectMeta, selector map[string]string, peers ...networkingv1.NetworkPolicyPeer) Child {
	return Child{"networkpolicies", &networkingv1.NetworkPolicy{ObjectMeta: meta, Spec: networkingv1.NetworkPolicySpec{
		PodSelector: metav1.LabelSelector{MatchLabels: selector},
		PolicyTypes: []networkingv1.PolicyType{networkingv1.PolicyTypeIngress},
		Ingress:     []networkingv1.NetworkPolicyIngressRule{{From: peers}},
	}}}
}

// Queued reports whether an application or cluster waits for Kueue.
func Queued(owner client.Object) bool { return owner.GetLabels()[api.LabelQueue] != "" }

type podSet struct {
	name     string
	count    int32
	template corev1.PodTemplateSpec
}

func workload(owner client.Object, meta metav1.ObjectMeta, sets ...podSet) (*Child, error) {
	spec := kueue.WorkloadSpec{QueueName: owner.GetLabels()[api.LabelQueue], Active: new(true)}
	for _, set := range sets {
		template, err := json.Marshal(set.template)
		if err != nil {
			return nil, fmt.Errorf("encoding the %s pod set: %w", set.name, err)
		}
		spec.PodSets = append(spec.PodSets, kueue.PodSet{Name: set.name, Count: set.count, Template: runtime.RawExtension{Raw: template}})
	}
	return &Child{"workloads", &kueue.Workload{ObjectMeta: meta, Spec: spec}}, nil
}
