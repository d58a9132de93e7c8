package kinds

import (
	"fmt"
	"math"
	"path"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

func (c *checker) podTemplate(at *field.Path, template *corev1.PodTemplateSpec) {
	c.labels(at.Child("labels"), template.Labels)
	c.annotations(at.Child("annotations"), template.Annotations)
	c.podSpec(at.Child("spec"), &template.Spec)
	if len(template.Spec.EphemeralContainers) > 0 {
		c.forbidden(at.Child("spec", "ephemeralContainers"), "ephemeral containers not allowed in pod template")
	}
}

func (c *checker) podSpec(at *field.Path, spec *corev1.PodSpec) {
	volumes := c.volumes(at.Child("volumes"), spec.Volumes)
	c.containers(at, spec, volumes)
	oneOf(c, at.Child("restartPolicy"), spec.RestartPolicy, corev1.RestartPolicyAlways, corev1.RestartPolicyOnFailure, corev1.RestartPolicyNever)
	oneOf(c, at.Child("dnsPolicy"), spec.DNSPolicy, corev1.DNSClusterFirstWithHostNet, corev1.DNSClusterFirst, corev1.DNSDefault, corev1.DNSNone)
	c.labels(at.Child("nodeSelector"), spec.NodeSelector)
	if security := spec.SecurityContext; security != nil {
		c.id(at.Child("securityContext", "fsGroup"), security.FSGroup)
		c.id(at.Child("securityContext", "runAsUser"), security.RunAsUser)
		c.id(at.Child("securityContext", "runAsGroup"), security.RunAsGroup)
	}
	if spec.Affinity != nil {
		c.affinity(at.Child("affinity"), spec.Affinity)
	}
	if spec.DNSPolicy == corev1.DNSNone && spec.DNSConfig == nil {
		c.required(at.Child("dnsConfig"), "must provide `dnsConfig` when `dnsPolicy` is None")
	}
	c.spreadConstraints(at.Child("topologySpreadConstraints"), spec.TopologySpreadConstraints)
	c.optionalFormat(at.Child("serviceAccountName"), spec.ServiceAccountName, isDNSSubdomain)
	c.optionalFormat(at.Child("nodeName"), spec.NodeName, isDNSSubdomain)
	if seconds := spec.ActiveDeadlineSeconds; seconds != nil && (*seconds < 1 || *seconds > math.MaxInt32) {
		c.invalid(at.Child("activeDeadlineSeconds"), *seconds, validation.InclusiveRangeError(1, math.MaxInt32))
	}
	c.optionalFormat(at.Child("hostname"), spec.Hostname, isDNSLabel)
	c.optionalFormat(at.Child("subdomain"), spec.Subdomain, isDNSLabel)
	for i := range spec.Tolerations {
		c.toleration(at.Child("tolerations").Index(i), &spec.Tolerations[i])
	}
	c.optionalFormat(at.Child("priorityClassName"), spec.PriorityClassName, isDNSSubdomain)
}

// id checks a user or group number.
func (c *checker) id(at *field.Path, id *int64) {
	if id != nil {
		c.invalid(at, *id, validation.IsValidUserID(*id)...)
	}
}

// volumes returns the names of the valid ones: only those can be mounted.
func (c *checker) volumes(list *field.Path, volumes []corev1.Volume) (valid []string) {
	for i := range volumes {
		volume, at, before := &volumes[i], list.Index(i), len(c.errs)
		c.volumeSource(at, &volume.VolumeSource)
		c.requiredFormat(at.Child("name"), volume.Name, isDNSLabel)
		if slices.Contains(valid, volume.Name) {
			c.duplicate(at.Child("name"), volume.Name)
		}
		if len(c.errs) == before {
			valid = append(valid, volume.Name)
		}
	}
	return valid
}

func (c *checker) volumeSource(at *field.Path, source *corev1.VolumeSource) {
	taken := false
	chosen := func(name string, set bool) bool {
		if set && taken {
			c.forbidden(at.Child(name), "may not specify more than 1 volume type")
			return false
		}
		taken = taken || set
		return set
	}
	chosen("emptyDir", source.EmptyDir != nil)
	if chosen("hostPath", source.HostPath != nil) {
		c.present(at.Child("hostPath", "path"), source.HostPath.Path)
	}
	if chosen("secret", source.Secret != nil) {
		c.present(at.Child("secret", "secretName"), source.Secret.SecretName)
		c.files(at.Child("secret"), source.Secret.DefaultMode, source.Secret.Items)
	}
	if chosen("persistentVolumeClaim", source.PersistentVolumeClaim != nil) {
		c.present(at.Child("persistentVolumeClaim", "claimName"), source.PersistentVolumeClaim.ClaimName)
	}
	chosen("downwardAPI", source.DownwardAPI != nil)
	if chosen("configMap", source.ConfigMap != nil) {
		c.present(at.Child("configMap", "name"), source.ConfigMap.Name)
		c.files(at.Child("configMap"), source.ConfigMap.DefaultMode, source.ConfigMap.Items)
	}
	chosen("projected", source.Projected != nil)
	if chosen("ephemeral", source.Ephemeral != nil) {
		if template := source.Ephemeral.VolumeClaimTemplate; template == nil {
			c.required(at.Child("ephemeral", "volumeClaimTemplate"), "")
		} else {
			c.claimSpec(at.Child("ephemeral", "volumeClaimTemplate", "spec"), &template.Spec)
		}
	}
}

func (c *checker) files(at *field.Path, mode *int32, items []corev1.KeyToPath) {
	if mode != nil && (*mode < 0 || *mode > 0o777) {
		c.invalid(at.Child("defaultMode"), *mode, "must be a number between 0 and 0777 (octal), both inclusive")
	}
	for i, item := range items {
		itemAt := at.Child("items").Index(i)
		c.present(itemAt.Child("key"), item.Key)
		c.requiredFormat(itemAt.Child("path"), item.Path, isDescendingPath)
	}
}

func isDescendingPath(text string) (details []string) {
	if path.IsAbs(text) {
		details = append(details, "must be a relative path")
	}
	if slices.Contains(strings.Split(text, "/"), "..") {
		details = append(details, "must not contain '..'")
	}
	return details
}

func (c *checker) toleration(at *field.Path, t *corev1.Toleration) {
	c.optionalFormat(at.Child("key"), t.Key, isQualifiedName)
	if t.Key == "" && t.Operator != corev1.TolerationOpExists {
		c.invalid(at.Child("operator"), t.Operator, "operator must be Exists when `key` is empty, which means \"match all values and all keys\"")
	}
	if t.TolerationSeconds != nil && t.Effect != corev1.TaintEffectNoExecute {
		c.invalid(at.Child("effect"), t.Effect, "effect must be 'NoExecute' when `tolerationSeconds` is set")
	}
	switch t.Operator {
	case corev1.TolerationOpEqual, "":
		if details := isLabelValue(t.Value); len(details) > 0 {
			c.invalid(at.Child("operator"), t.Value, strings.Join(details, ";"))
		}
	case corev1.TolerationOpExists:
		if t.Value != "" {
			c.invalid(at.Child("operator"), t.Value, "value must be empty when `operator` is 'Exists'")
		}
	default:
		oneOf(c, at.Child("operator"), t.Operator, corev1.TolerationOpEqual, corev1.TolerationOpExists)
	}
	if t.Effect != "" {
		oneOf(c, at.Child("effect"), t.Effect, corev1.TaintEffectNoSchedule, corev1.TaintEffectPreferNoSchedule, corev1.TaintEffectNoExecute)
	}
}

func (c *checker) affinity(at *field.Path, affinity *corev1.Affinity) {
	const hard, soft = "requiredDuringSchedulingIgnoredDuringExecution", "preferredDuringSchedulingIgnoredDuringExecution"
	if selector := valueOf(affinity.NodeAffinity).RequiredDuringSchedulingIgnoredDuringExecution; selector != nil {
		c.nodeSelector(at.Child("nodeAffinity", hard, "nodeSelectorTerms"), selector.NodeSelectorTerms)
	}
	terms := func(at *field.Path, required []corev1.PodAffinityTerm, preferred []corev1.WeightedPodAffinityTerm) {
		for i := range required {
			c.affinityTerm(at.Child(hard).Index(i), &required[i])
		}
		for i, term := range preferred {
			if term.Weight < 1 || term.Weight > 100 {
				c.invalid(at.Child(soft).Index(i).Child("weight"), term.Weight, "must be in the range 1-100")
			}
			c.affinityTerm(at.Child(soft).Index(i).Child("podAffinityTerm"), &term.PodAffinityTerm)
		}
	}
	if a := affinity.PodAffinity; a != nil {
		terms(at.Child("podAffinity"), a.RequiredDuringSchedulingIgnoredDuringExecution, a.PreferredDuringSchedulingIgnoredDuringExecution)
	}
	if a := affinity.PodAntiAffinity; a != nil {
		terms(at.Child("podAntiAffinity"), a.RequiredDuringSchedulingIgnoredDuringExecution, a.PreferredDuringSchedulingIgnoredDuringExecution)
	}
}

func (c *checker) nodeSelector(list *field.Path, terms []corev1.NodeSelectorTerm) {
	if len(terms) == 0 {
		c.required(list, "must have at least one node selector term")
	}
	for i, term := range terms {
		for j, rule := range term.MatchExpressions {
			at := list.Index(i).Child("matchExpressions").Index(j)
			switch rule.Operator {
			case corev1.NodeSelectorOpIn, corev1.NodeSelectorOpNotIn:
				if len(rule.Values) == 0 {
					c.required(at.Child("values"), "must be specified when `operator` is 'In' or 'NotIn'")
				}
			case corev1.NodeSelectorOpExists, corev1.NodeSelectorOpDoesNotExist:
				if len(rule.Values) > 0 {
					c.forbidden(at.Child("values"), "may not be specified when `operator` is 'Exists' or 'DoesNotExist'")
				}
			case corev1.NodeSelectorOpGt, corev1.NodeSelectorOpLt:
				if len(rule.Values) != 1 {
					c.required(at.Child("values"), "must be specified single value when `operator` is 'Lt' or 'Gt'")
				}
			default:
				c.invalid(at.Child("operator"), rule.Operator, "not a valid selector operator")
			}
			c.format(at.Child("key"), rule.Key, isQualifiedName)
		}
	}
}

func (c *checker) affinityTerm(at *field.Path, term *corev1.PodAffinityTerm) {
	c.selector(at.Child("labelSelector"), term.LabelSelector)
	c.selector(at.Child("namespaceSelector"), term.NamespaceSelector)
	if term.TopologyKey == "" {
		c.required(at.Child("topologyKey"), "can not be empty")
	}
	c.format(at.Child("topologyKey"), term.TopologyKey, isQualifiedName)
}

func (c *checker) spreadConstraints(list *field.Path, constraints []corev1.TopologySpreadConstraint) {
	for i, rule := range constraints {
		at := list.Index(i)
		if rule.MaxSkew <= 0 {
			c.invalid(at.Child("maxSkew"), rule.MaxSkew, "must be greater than zero")
		}
		if rule.TopologyKey == "" {
			c.required(at.Child("topologyKey"), "can not be empty")
		}
		oneOf(c, at.Child("whenUnsatisfiable"), rule.WhenUnsatisfiable, corev1.DoNotSchedule, corev1.ScheduleAnyway)
		if slices.ContainsFunc(constraints[i+1:], func(later corev1.TopologySpreadConstraint) bool {
			return later.TopologyKey == rule.TopologyKey && later.WhenUnsatisfiable == rule.WhenUnsatisfiable
		}) {
			c.duplicate(at.Child("{topologyKey, whenUnsatisfiable}"), fmt.Sprintf("{%v, %v}", rule.TopologyKey, rule.WhenUnsatisfiable))
		}
	}
}
