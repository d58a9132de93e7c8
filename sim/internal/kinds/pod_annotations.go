package kinds

import (
	"encoding/json"
	"fmt"
	"maps"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/squall/squall/sim/internal/podspec"
)

// These annotations came before the fields of a security context.
const (
	appArmorAnnotationPrefix = "container.apparmor.security.beta.kubernetes.io/"
	seccompAnnotationPrefix  = "container.seccomp.security.alpha.kubernetes.io/"
	podSeccompAnnotation     = "seccomp.security.alpha.kubernetes.io/pod"
)

// podAnnotations checks those that Kubernetes itself reads.
func (c *checker) podAnnotations(at *field.Path, annotations map[string]string, spec *corev1.PodSpec) {
	if value, ok := annotations[corev1.MirrorPodAnnotationKey]; ok && spec.NodeName == "" {
		c.invalid(at.Key(corev1.MirrorPodAnnotationKey), value, "must set spec.nodeName if mirror pod annotation is set")
	}
	if text := annotations[corev1.TolerationsAnnotationKey]; text != "" {
		if err := json.Unmarshal([]byte(text), new([]corev1.Toleration)); err != nil {
			c.invalid(at, corev1.TolerationsAnnotationKey, err.Error())
		}
	}
	if cost, ok := annotations[corev1.PodDeletionCost]; ok {
		if _, err := strconv.ParseInt(cost, 10, 32); err != nil || cost != "0" && strings.ContainsAny(cost[:1], "+0") {
			c.invalid(at.Key(corev1.PodDeletionCost), cost, "must be a 32bit integer")
		}
	}
	for _, key := range sortedKeys(annotations) {
		text := annotations[key]
		kind, file := profileIn(text)
		if key == podSeccompAnnotation || strings.HasPrefix(key, seccompAnnotationPrefix) {
			if c.optionalFormat(at.Child(key), valueOf(file), isDescendingPath); kind == "" {
				c.invalid(at.Child(key), text, "must be a valid seccomp profile")
			}
		}
		if name, ok := strings.CutPrefix(key, appArmorAnnotationPrefix); ok {
			if !hasContainer(spec, name) {
				c.invalid(at.Key(key), name, "container not found")
			}
			if text != "" && kind == "" || text == "docker/default" {
				c.invalid(at.Key(key), text, fmt.Sprintf("invalid AppArmor profile name: %q", text))
			}
		}
	}
}

// profileIn reads an annotation as the type and file of a profile. The type is empty if it names none.
func profileIn(text string) (kind string, file *string) {
	if name, ok := strings.CutPrefix(text, "localhost/"); ok {
		return "Localhost", &name
	}
	return map[string]string{"unconfined": "Unconfined", "runtime/default": "RuntimeDefault", "docker/default": "RuntimeDefault"}[text], nil
}

// profilesAgree requires a profile that is given both ways to be the same.
func (c *checker) profilesAgree(pod *field.Path, annotations map[string]string, spec *corev1.PodSpec) {
	if len(annotations) == 0 {
		return
	}
	agree := func(at *field.Path, noun, key, kind string, file *string) {
		text, annotated := annotations[key]
		switch annotatedKind, annotatedFile := profileIn(text); {
		case !annotated || kind == "":
		case annotatedKind != kind:
			c.forbidden(at.Child("type"), noun+" type in annotation and field must match")
		case !same(annotatedFile, file):
			c.forbidden(at.Child("localhostProfile"), noun+" profile in annotation and field must match")
		}
	}
	shared := valueOf(spec.SecurityContext)
	seccomp := valueOf(shared.SeccompProfile)
	agree(pod.Child("securityContext", "seccompProfile"), "seccomp", podSeccompAnnotation, string(seccomp.Type), seccomp.LocalhostProfile)
	for at, container := range containersAt(pod, spec) {
		own := valueOf(container.SecurityContext)
		orDefault(&own.AppArmorProfile, shared.AppArmorProfile)
		seccomp, armor := valueOf(own.SeccompProfile), valueOf(own.AppArmorProfile)
		agree(at.Child("securityContext", "seccompProfile"), "seccomp", seccompAnnotationPrefix+container.Name, string(seccomp.Type), seccomp.LocalhostProfile)
		if !runsOn(spec, corev1.Windows) {
			agree(at.Child("securityContext", "appArmorProfile"), "apparmor", appArmorAnnotationPrefix+container.Name, string(armor.Type), armor.LocalhostProfile)
		}
	}
}

// adoptAppArmorAnnotations gives a new pod's containers the profiles that its annotations name.
func adoptAppArmorAnnotations(pod *corev1.Pod) {
	if len(pod.Annotations) == 0 || runsOn(&pod.Spec, corev1.Windows) {
		return
	}
	for container := range podspec.Containers(&pod.Spec) {
		kind, file := profileIn(pod.Annotations[appArmorAnnotationPrefix+container.Name])
		profile := corev1.AppArmorProfile{Type: corev1.AppArmorProfileType(kind), LocalhostProfile: file}
		if kind != "" && !same(&profile, valueOf(pod.Spec.SecurityContext).AppArmorProfile) {
			orPoint(&orEmpty(&container.SecurityContext).AppArmorProfile, profile)
		}
	}
}

// fixedAnnotations refuses a change to those that a running pod could not follow.
func (c *checker) fixedAnnotations(annotations, old map[string]string) {
	if maps.Equal(annotations, old) {
		return
	}
	kept := func(from, in map[string]string, change string, byValue bool) {
		for _, key := range sortedKeys(from) {
			if value, ok := in[key]; ok && (!byValue || value == from[key]) {
				continue
			}
			if strings.HasPrefix(key, appArmorAnnotationPrefix) {
				c.forbidden(annotationsPath.Key(key), "may not "+change+" AppArmor annotations")
			} else if key == corev1.MirrorPodAnnotationKey {
				c.forbidden(annotationsPath.Key(key), "may not "+change+" mirror pod annotation")
			}
		}
	}
	kept(old, annotations, "remove or update", true)
	kept(annotations, old, "add", false)
}
