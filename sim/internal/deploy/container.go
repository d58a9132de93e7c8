package deploy

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"github.com/squall/squall/sim/trace"
)

// Container is what a kubelet would start an operator with.
type Container struct {
	// Args begin with the command.
	Args   []string
	Env    map[string]string
	Mounts []Mount
}

// Mount is a volume at a path. Files are named from the volume's root.
type Mount struct {
	Path, SubPath string
	Files         map[string][]byte
}

// resolver reads what a pod refers to, and keeps the names of what it could not.
type resolver struct {
	*Deployment
	pod    string
	get    func(trace.Ref) trace.Object
	absent []string
}

// Resolve reads ConfigMaps and Secrets as they are now. What is absent, such as a Secret
// that cert-manager would make, is left out and named.
func (d *Deployment) Resolve(pod string, get func(trace.Ref) trace.Object) (c Container, absent []string) {
	r, spec := &resolver{Deployment: d, pod: pod, get: get}, d.container()
	c.Env = r.environment(spec)
	if len(spec.Command) == 0 {
		c.Args = []string{spec.Name} // in place of the image's entry point
	}
	for _, arg := range slices.Concat(spec.Command, spec.Args) {
		c.Args = append(c.Args, expand(arg, c.Env))
	}
	for _, mount := range spec.VolumeMounts {
		for _, volume := range d.Template.Spec.Volumes {
			if volume.Name == mount.Name {
				c.Mounts = append(c.Mounts, Mount{strings.TrimSuffix(mount.MountPath, "/"), mount.SubPath, r.files(volume)})
			}
		}
	}
	return c, r.absent
}

func (r *resolver) environment(spec *corev1.Container) map[string]string {
	env := map[string]string{}
	for _, from := range spec.EnvFrom {
		var data map[string][]byte
		if ref := from.ConfigMapRef; ref != nil {
			data = r.data("ConfigMap", ref.Name, ref.Optional)
		} else if ref := from.SecretRef; ref != nil {
			data = r.data("Secret", ref.Name, ref.Optional)
		}
		for key, value := range data {
			env[from.Prefix+key] = string(value)
		}
	}
	for _, variable := range spec.Env {
		if variable.ValueFrom == nil {
			env[variable.Name] = expand(variable.Value, env)
		} else if value, found := r.value(spec, variable); found {
			env[variable.Name] = value
		}
	}
	return env
}

func (r *resolver) value(spec *corev1.Container, variable corev1.EnvVar) (string, bool) {
	switch from := variable.ValueFrom; {
	case from.ConfigMapKeyRef != nil:
		value, found := r.data("ConfigMap", from.ConfigMapKeyRef.Name, from.ConfigMapKeyRef.Optional)[from.ConfigMapKeyRef.Key]
		return string(value), found
	case from.SecretKeyRef != nil:
		value, found := r.data("Secret", from.SecretKeyRef.Name, from.SecretKeyRef.Optional)[from.SecretKeyRef.Key]
		return string(value), found
	case from.FieldRef != nil:
		return r.field(from.FieldRef.FieldPath)
	case from.ResourceFieldRef != nil:
		bound, name, _ := strings.Cut(from.ResourceFieldRef.Resource, ".")
		lists := map[string]corev1.ResourceList{"limits": spec.Resources.Limits, "requests": spec.Resources.Requests}
		if amount, set := lists[bound][corev1.ResourceName(name)]; set {
			divisor := cmp.Or(from.ResourceFieldRef.Divisor.MilliValue(), 1000)
			return strconv.FormatInt((amount.MilliValue()+divisor-1)/divisor, 10), true
		}
	}
	r.absent = append(r.absent, "the value of "+variable.Name)
	return "", false
}

var keyedField = regexp.MustCompile(`^metadata\.(labels|annotations)\['(.*)'\]$`)

func (r *resolver) field(path string) (string, bool) {
	if keyed := keyedField.FindStringSubmatch(path); keyed != nil {
		return map[string]map[string]string{"labels": r.Template.Labels, "annotations": r.Template.Annotations}[keyed[1]][keyed[2]], true
	}
	value, known := map[string]string{
		"metadata.name": r.pod, "metadata.namespace": r.Namespace, "spec.serviceAccountName": cmp.Or(r.Template.Spec.ServiceAccountName, "default"),
	}[path]
	if !known {
		r.absent = append(r.absent, "the pod's "+path)
	}
	return value, known
}

func (r *resolver) data(kind, name string, optional *bool) map[string][]byte {
	data := map[string][]byte{}
	switch object := r.get(trace.Ref{Resource: strings.ToLower(kind) + "s", Namespace: r.Namespace, Name: name}).(type) {
	case *corev1.Secret:
		maps.Copy(data, object.Data)
	case *corev1.ConfigMap:
		maps.Copy(data, object.BinaryData)
		for key, value := range object.Data {
			data[key] = []byte(value)
		}
	default:
		if !ptr.Deref(optional, false) {
			r.absent = append(r.absent, fmt.Sprintf("the %s %s", kind, name))
		}
	}
	return data
}

// files leaves any other kind of volume empty, as an emptyDir or a new claim would be.
func (r *resolver) files(volume corev1.Volume) map[string][]byte {
	files := map[string][]byte{}
	add := func(data map[string][]byte, items []corev1.KeyToPath) {
		if len(items) == 0 {
			maps.Copy(files, data)
		}
		for _, item := range items {
			if value, found := data[item.Key]; found {
				files[item.Path] = value
			}
		}
	}
	switch {
	case volume.ConfigMap != nil:
		add(r.data("ConfigMap", volume.ConfigMap.Name, volume.ConfigMap.Optional), volume.ConfigMap.Items)
	case volume.Secret != nil:
		add(r.data("Secret", volume.Secret.SecretName, volume.Secret.Optional), volume.Secret.Items)
	case volume.DownwardAPI != nil:
		r.absent = append(r.absent, "the content of the volume "+volume.Name)
	case volume.Projected != nil:
		for _, source := range volume.Projected.Sources {
			if from := source.ConfigMap; from != nil {
				add(r.data("ConfigMap", from.Name, from.Optional), from.Items)
			} else if from := source.Secret; from != nil {
				add(r.data("Secret", from.Name, from.Optional), from.Items)
			} else {
				r.absent = append(r.absent, "part of the volume "+volume.Name)
			}
		}
	}
	return files
}

var reference = regexp.MustCompile(`\$\$|\$\([^)]*\)`)

// expand replaces $(NAME) where NAME is set. $$ is one dollar sign.
func expand(text string, env map[string]string) string {
	return reference.ReplaceAllStringFunc(text, func(match string) string {
		if match == "$$" {
			return "$"
		}
		if value, set := env[match[2:len(match)-1]]; set {
			return value
		}
		return match
	})
}
