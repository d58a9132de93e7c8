package kinds

import (
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

var statefulSetRules = rules[*appsv1.StatefulSet]{
	defaults:       defaultStatefulSet,
	podSpec:        func(set *appsv1.StatefulSet) *corev1.PodSpec { return &set.Spec.Template.Spec },
	prepareCreate:  dropMaxUnavailable,
	prepareUpdate:  func(set, _ *appsv1.StatefulSet) { dropMaxUnavailable(set) },
	validate:       validateStatefulSet,
	validateUpdate: validateStatefulSetUpdate,
	validateStatus: func(c *checker, set, old *appsv1.StatefulSet) {
		s := &set.Status
		c.workloadStatus(s.ObservedGeneration, s.CollisionCount, old.Status.CollisionCount)
		c.counts(count{"replicas", s.Replicas}, count{"readyReplicas", s.ReadyReplicas}, count{"currentReplicas", s.CurrentReplicas},
			count{"updatedReplicas", s.UpdatedReplicas}, count{"availableReplicas", s.AvailableReplicas})
		c.withinReplicas("readyReplicas", s.ReadyReplicas, s.Replicas)
		c.withinReplicas("currentReplicas", s.CurrentReplicas, s.Replicas)
		c.withinReplicas("updatedReplicas", s.UpdatedReplicas, s.Replicas)
		c.withinReplicas("availableReplicas", s.AvailableReplicas, s.Replicas)
		if s.AvailableReplicas > s.ReadyReplicas {
			c.invalid(statusPath.Child("availableReplicas"), s.AvailableReplicas, "cannot be greater than status.readyReplicas")
		}
	},
	columns: []column[*appsv1.StatefulSet]{
		{"Ready", func(set *appsv1.StatefulSet) string {
			return fraction(set.Status.ReadyReplicas, valueOf(set.Spec.Replicas))
		}},
	},
}

func defaultStatefulSet(set *appsv1.StatefulSet) {
	spec, strategy := &set.Spec, &set.Spec.UpdateStrategy
	orPoint(&spec.Replicas, 1)
	orPoint(&spec.RevisionHistoryLimit, 10)
	orDefault(&spec.PodManagementPolicy, appsv1.OrderedReadyPodManagement)
	// A strategy that names its type gets no rollingUpdate of its own.
	if strategy.Type == "" {
		strategy.Type = appsv1.RollingUpdateStatefulSetStrategyType
		orEmpty(&strategy.RollingUpdate)
	}
	if strategy.Type == appsv1.RollingUpdateStatefulSetStrategyType && strategy.RollingUpdate != nil {
		orPoint(&strategy.RollingUpdate.Partition, 0)
	}
	retention := orEmpty(&spec.PersistentVolumeClaimRetentionPolicy)
	orDefault(&retention.WhenDeleted, appsv1.RetainPersistentVolumeClaimRetentionPolicyType)
	orDefault(&retention.WhenScaled, appsv1.RetainPersistentVolumeClaimRetentionPolicyType)
	defaultPodSpec(&spec.Template.Spec)
	for i := range spec.VolumeClaimTemplates {
		spec.VolumeClaimTemplates[i].TypeMeta = metav1.TypeMeta{APIVersion: "v1", Kind: "PersistentVolumeClaim"}
		defaultClaim(&spec.VolumeClaimTemplates[i])
	}
}

// dropMaxUnavailable removes a field whose feature gate is off.
func dropMaxUnavailable(set *appsv1.StatefulSet) {
	if rolling := set.Spec.UpdateStrategy.RollingUpdate; rolling != nil {
		rolling.MaxUnavailable = nil
	}
}

func validateStatefulSet(c *checker, set *appsv1.StatefulSet) { c.statefulSpec(&set.Spec, true) }

// statefulSpec checks some fields only in a new set, since they cannot change.
func (c *checker) statefulSpec(spec *appsv1.StatefulSetSpec, isNew bool) {
	if policy := spec.PodManagementPolicy; policy != appsv1.OrderedReadyPodManagement && policy != appsv1.ParallelPodManagement {
		c.invalid(specPath.Child("podManagementPolicy"), policy, "must be 'OrderedReady' or 'Parallel'")
	}
	c.statefulStrategy(specPath.Child("updateStrategy"), &spec.UpdateStrategy)
	retention, at := valueOf(spec.PersistentVolumeClaimRetentionPolicy), specPath.Child("persistentVolumeClaimRetentionPolicy")
	oneOf(c, at.Child("whenDeleted"), retention.WhenDeleted, "Retain", "Delete")
	oneOf(c, at.Child("whenScaled"), retention.WhenScaled, "Retain", "Delete")
	for i := 0; isNew && i < len(spec.VolumeClaimTemplates); i++ {
		c.claimSpec(specPath.Child("volumeClaimTemplates").Index(i).Child("spec"), &spec.VolumeClaimTemplates[i].Spec)
	}
	notNegative(c, specPath.Child("replicas"), spec.Replicas)
	notNegative(c, specPath.Child("minReadySeconds"), &spec.MinReadySeconds)
	if spec.Ordinals != nil {
		notNegative(c, specPath.Child("ordinals.start"), &spec.Ordinals.Start)
	}
	if isNew {
		c.optionalFormat(specPath.Child("serviceName"), spec.ServiceName, isDNSLabel)
	}
	if c.ownSelector("statefulset", spec.Selector, &spec.Template) {
		c.podTemplate(templatePath, templateWithClaims(spec))
	}
	c.runsForEver("StatefulSet", &spec.Template.Spec)
}

// templateWithClaims is the template as the controller will complete it.
func templateWithClaims(spec *appsv1.StatefulSetSpec) *corev1.PodTemplateSpec {
	template := spec.Template
	template.Spec.Hostname, template.Spec.Subdomain, template.Spec.Volumes = "", "", nil
	claimed := func(name string) bool {
		return slices.ContainsFunc(template.Spec.Volumes, func(v corev1.Volume) bool { return v.Name == name && v.PersistentVolumeClaim != nil })
	}
	for i := range spec.VolumeClaimTemplates {
		if name := spec.VolumeClaimTemplates[i].Name; !claimed(name) {
			source := corev1.VolumeSource{PersistentVolumeClaim: &corev1.PersistentVolumeClaimVolumeSource{ClaimName: name}}
			template.Spec.Volumes = append(template.Spec.Volumes, corev1.Volume{Name: name, VolumeSource: source})
		}
	}
	for _, volume := range spec.Template.Spec.Volumes {
		if !claimed(volume.Name) {
			template.Spec.Volumes = append(template.Spec.Volumes, volume)
		}
	}
	return &template
}

func (c *checker) statefulStrategy(at *field.Path, strategy *appsv1.StatefulSetUpdateStrategy) {
	switch rolling := strategy.RollingUpdate; strategy.Type {
	case appsv1.OnDeleteStatefulSetStrategyType:
		if rolling != nil {
			// The real server prints the value with Go's field names.
			shown := struct{ Partition, MaxUnavailable *int32 }{Partition: new(valueOf(rolling.Partition))}
			c.invalid(at.Child("rollingUpdate"), shown, "only allowed for updateStrategy 'RollingUpdate'")
		}
	case appsv1.RollingUpdateStatefulSetStrategyType:
		notNegative(c, at.Child("rollingUpdate", "partition"), valueOf(rolling).Partition)
	default:
		c.invalid(at, strategy, "must be 'RollingUpdate' or 'OnDelete'")
	}
}

func validateStatefulSetUpdate(c *checker, set, old *appsv1.StatefulSet) {
	spec, was := &set.Spec, &old.Spec
	c.statefulSpec(spec, false)
	if spec.ServiceName != was.ServiceName || spec.PodManagementPolicy != was.PodManagementPolicy ||
		!same(spec.Selector, was.Selector) || !same(spec.VolumeClaimTemplates, was.VolumeClaimTemplates) {
		c.forbidden(specPath, "updates to statefulset spec for fields other than 'replicas', 'ordinals', 'template', 'updateStrategy', "+
			"'revisionHistoryLimit', 'persistentVolumeClaimRetentionPolicy' and 'minReadySeconds' are forbidden")
	}
}

var revisionRules = rules[*appsv1.ControllerRevision]{
	validate: func(c *checker, revision *appsv1.ControllerRevision) {
		if revision.Data.Raw == nil && revision.Data.Object == nil {
			c.required(dataPath, "data is mandatory")
		}
		notNegative(c, field.NewPath("revision"), &revision.Revision)
	},
	validateUpdate: func(c *checker, revision, old *appsv1.ControllerRevision) {
		notNegative(c, field.NewPath("revision"), &revision.Revision)
		c.immutable(dataPath, revision.Data, old.Data)
	},
}
