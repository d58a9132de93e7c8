package kinds

import (
	"cmp"
	"fmt"
	"hash/crc32"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	utilrand "k8s.io/apimachinery/pkg/util/rand"

	"github.com/squall/squall/sim/internal/podspec"
	"github.com/squall/squall/sim/trace"
)

const (
	tokenVolumePrefix = "kube-api-access-"
	tokenMountPath    = "/var/run/secrets/kubernetes.io/serviceaccount"
)

// AdmitServiceAccount is the ServiceAccount plugin, for a new pod. It stands apart
// from the Pod's other admission, because a server may have it off. presumed says
// whether an account that is missing should count as being there.
func AdmitServiceAccount(pod *corev1.Pod, cluster Reader, presumed func(name string) bool) error {
	spec := &pod.Spec
	orDefault(&spec.ServiceAccountName, "default")
	spec.DeprecatedServiceAccount = spec.ServiceAccountName
	account, found := cluster.Get(trace.Ref{Resource: "serviceaccounts", Namespace: pod.Namespace, Name: spec.ServiceAccountName}).(*corev1.ServiceAccount)
	if !found {
		// For the default one, the real plugin waits until the controller has made it.
		if spec.ServiceAccountName != "default" && !presumed(spec.ServiceAccountName) {
			return fmt.Errorf("error looking up service account %s/%s: serviceaccount %[2]q not found", pod.Namespace, spec.ServiceAccountName)
		}
		account = &corev1.ServiceAccount{}
	}
	if mount := cmp.Or(spec.AutomountServiceAccountToken, account.AutomountServiceAccountToken); mount == nil || *mount {
		mountToken(pod)
	}
	if len(spec.ImagePullSecrets) == 0 {
		spec.ImagePullSecrets = slices.Clone(account.ImagePullSecrets)
	}
	return nil
}

func mountToken(pod *corev1.Pod) {
	// The suffix is not random, so that a pod is the same in two runs that are compared.
	name := tokenVolumePrefix + utilrand.SafeEncodeString(fmt.Sprintf("%05d", crc32.ChecksumIEEE([]byte(cmp.Or(pod.GenerateName, pod.Name)))%100_000))
	existing := slices.IndexFunc(pod.Spec.Volumes, func(v corev1.Volume) bool { return strings.HasPrefix(v.Name, tokenVolumePrefix) })
	if existing >= 0 {
		name = pod.Spec.Volumes[existing].Name
	}
	mounted := false
	for container := range podspec.Containers(&pod.Spec) {
		if !slices.ContainsFunc(container.VolumeMounts, func(m corev1.VolumeMount) bool { return m.MountPath == tokenMountPath }) {
			container.VolumeMounts, mounted = append(container.VolumeMounts, corev1.VolumeMount{Name: name, ReadOnly: true, MountPath: tokenMountPath}), true
		}
	}
	if !mounted || existing >= 0 {
		return
	}
	pod.Spec.Volumes = append(pod.Spec.Volumes, corev1.Volume{Name: name, VolumeSource: corev1.VolumeSource{Projected: &corev1.ProjectedVolumeSource{
		DefaultMode: new(corev1.ProjectedVolumeSourceDefaultMode),
		Sources: []corev1.VolumeProjection{
			{ServiceAccountToken: &corev1.ServiceAccountTokenProjection{Path: "token", ExpirationSeconds: new(int64(3607))}},
			{ConfigMap: &corev1.ConfigMapProjection{
				LocalObjectReference: corev1.LocalObjectReference{Name: "kube-root-ca.crt"}, Items: []corev1.KeyToPath{{Key: "ca.crt", Path: "ca.crt"}},
			}},
			{DownwardAPI: &corev1.DownwardAPIProjection{Items: []corev1.DownwardAPIVolumeFile{
				{Path: "namespace", FieldRef: &corev1.ObjectFieldSelector{APIVersion: "v1", FieldPath: "metadata.namespace"}},
			}}},
		},
	}}})
}
