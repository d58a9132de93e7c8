package kinds

import (
	"errors"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	resourcev1 "k8s.io/api/resource/v1"
	storagev1 "k8s.io/api/storage/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/squall/squall/sim/trace"
)

var claimRules = rules[*corev1.PersistentVolumeClaim]{
	defaults:       defaultClaim,
	admit:          admitClaim,
	approve:        claimWithinLimits,
	prepareCreate:  prepareClaim,
	prepareUpdate:  func(claim, _ *corev1.PersistentVolumeClaim) { mirrorDataSource(&claim.Spec) },
	validate:       func(c *checker, claim *corev1.PersistentVolumeClaim) { c.claimSpec(specPath, &claim.Spec) },
	validateUpdate: validateClaimUpdate,
	columns: []column[*corev1.PersistentVolumeClaim]{
		{"Status", func(claim *corev1.PersistentVolumeClaim) string {
			if claim.DeletionTimestamp != nil {
				return "Terminating"
			}
			return string(claim.Status.Phase)
		}},
		{"Volume", func(claim *corev1.PersistentVolumeClaim) string { return claim.Spec.VolumeName }},
		{"Capacity", func(claim *corev1.PersistentVolumeClaim) string {
			if claim.Spec.VolumeName == "" {
				return ""
			}
			return claim.Status.Capacity.Storage().String()
		}},
		{"Access Modes", accessModesCell},
		{"StorageClass", func(claim *corev1.PersistentVolumeClaim) string { return valueOf(claim.Spec.StorageClassName) }},
		{"VolumeAttributesClass", func(claim *corev1.PersistentVolumeClaim) string {
			if claim.Spec.VolumeAttributesClassName == nil {
				return "<unset>"
			}
			return *claim.Spec.VolumeAttributesClassName
		}},
	},
}

func accessModesCell(claim *corev1.PersistentVolumeClaim) string {
	short := map[corev1.PersistentVolumeAccessMode]string{
		corev1.ReadWriteOnce: "RWO", corev1.ReadOnlyMany: "ROX", corev1.ReadWriteMany: "RWX", corev1.ReadWriteOncePod: "RWOP",
	}
	var cells []string
	for _, mode := range claim.Status.AccessModes {
		cells = append(cells, short[mode])
	}
	return strings.Join(cells, ",")
}

func defaultClaim(claim *corev1.PersistentVolumeClaim) {
	defaultClaimSpec(&claim.Spec)
	orDefault(&claim.Status.Phase, corev1.ClaimPending)
}

func defaultClaimSpec(spec *corev1.PersistentVolumeClaimSpec) {
	orPoint(&spec.VolumeMode, corev1.PersistentVolumeFilesystem)
	roundResources(spec.Resources.Limits, spec.Resources.Requests)
}

func prepareClaim(claim *corev1.PersistentVolumeClaim) {
	claim.Status.Phase = corev1.ClaimPending
	mirrorDataSource(&claim.Spec)
}

func mirrorDataSource(spec *corev1.PersistentVolumeClaimSpec) {
	if valueOf(valueOf(spec.DataSourceRef).Namespace) != "" {
		spec.DataSourceRef = nil // the feature gate for other namespaces is off
	}
	// On its own, dataSource can name only a claim or a snapshot. Anything else is dropped.
	source := valueOf(spec.DataSource)
	if kind := valueOf(source.APIGroup) + "/" + source.Kind; spec.DataSourceRef == nil && outside("/PersistentVolumeClaim snapshot.storage.k8s.io/VolumeSnapshot", kind) {
		spec.DataSource = nil
	}
	if source := spec.DataSource; source != nil {
		orPoint(&spec.DataSourceRef, corev1.TypedObjectReference{APIGroup: source.APIGroup, Kind: source.Kind, Name: source.Name})
	} else if ref := spec.DataSourceRef; ref != nil {
		spec.DataSource = &corev1.TypedLocalObjectReference{APIGroup: ref.APIGroup, Kind: ref.Kind, Name: ref.Name}
	}
}

func protect(object trace.Object, finalizer string) {
	if !slices.Contains(object.GetFinalizers(), finalizer) {
		object.SetFinalizers(append(object.GetFinalizers(), finalizer))
	}
}

// protectNew is the StorageObjectInUseProtection plugin.
func protectNew[P pointer[T], T any](finalizer string) func(object, old P, _ Reader) error {
	return func(object, old P, _ Reader) error {
		if old == nil {
			protect(object, finalizer)
		}
		return nil
	}
}

var storageClasses = trace.Ref{Group: storagev1.GroupName, Resource: "storageclasses"}

// admitClaim is the StorageObjectInUseProtection, DefaultStorageClass and
// PersistentVolumeClaimResize plugins.
func admitClaim(claim, old *corev1.PersistentVolumeClaim, cluster Reader) error {
	if old == nil {
		protect(claim, "kubernetes.io/pvc-protection")
		_, annotated := claim.Annotations[corev1.BetaStorageClassAnnotation]
		if class := newestDefault(cluster.List(storageClasses), "storageclass.kubernetes.io/is-default-class", "storageclass.beta.kubernetes.io/is-default-class"); class != nil && !annotated {
			orPoint(&claim.Spec.StorageClassName, class.GetName())
		}
		return nil
	}
	if old.Status.Phase != corev1.ClaimBound || claim.Spec.Resources.Requests.Storage().Cmp(*old.Spec.Resources.Requests.Storage()) <= 0 {
		return nil
	}
	for _, object := range cluster.List(storageClasses) {
		if class := object.(*storagev1.StorageClass); class.Name == classOf(old) && valueOf(class.AllowVolumeExpansion) {
			return nil
		}
	}
	return errors.New("only dynamically provisioned pvc can be resized and the storageclass that provisions the pvc must support resize")
}

func classOf(claim *corev1.PersistentVolumeClaim) string {
	if name, ok := claim.Annotations[corev1.BetaStorageClassAnnotation]; ok {
		return name
	}
	return valueOf(claim.Spec.StorageClassName)
}

// newestDefault picks among the classes that have one of the annotations set to true.
func newestDefault(classes []trace.Object, marks ...string) (newest trace.Object) {
	for _, class := range classes {
		if !slices.ContainsFunc(marks, func(mark string) bool { return class.GetAnnotations()[mark] == "true" }) {
			continue
		}
		if newest == nil || class.GetCreationTimestamp().After(newest.GetCreationTimestamp().Time) {
			newest = class
		}
	}
	return newest
}

func (c *checker) claimSpec(at *field.Path, spec *corev1.PersistentVolumeClaimSpec) {
	if len(spec.AccessModes) == 0 {
		c.required(at.Child("accessModes"), "at least 1 access mode is required")
	}
	c.selector(at.Child("selector"), spec.Selector)
	c.accessModes(at.Child("accessModes"), spec.AccessModes)
	if size, ok := spec.Resources.Requests[corev1.ResourceStorage]; !ok {
		c.required(at.Child("resources").Key("storage"), "")
	} else if size.Sign() <= 0 {
		c.invalid(at.Child("resources").Key("storage"), size.String(), "must be greater than zero")
	}
	c.optionalFormat(at.Child("storageClassName"), valueOf(spec.StorageClassName), isDNSSubdomain)
	optionalOneOf(c, at.Child("volumeMode"), spec.VolumeMode, corev1.PersistentVolumeBlock, corev1.PersistentVolumeFilesystem)
	source, ref := spec.DataSource, spec.DataSourceRef
	if source != nil {
		c.dataSource(at.Child("dataSource"), valueOf(source.APIGroup), source.Kind, source.Name)
	}
	if ref != nil {
		c.dataSource(at.Child("dataSourceRef"), valueOf(ref.APIGroup), ref.Kind, ref.Name)
		c.optionalFormat(at.Child("dataSourceRef", "namespace"), valueOf(ref.Namespace), isDNSLabel)
	}
	if source != nil && ref != nil && (!same(source.APIGroup, ref.APIGroup) || source.Kind != ref.Kind || source.Name != ref.Name) {
		c.invalid(at, "dataSource", "must match dataSourceRef")
	}
	c.optionalFormat(at.Child("volumeAttributesClassName"), valueOf(spec.VolumeAttributesClassName), isDNSSubdomain)
}

func (c *checker) dataSource(at *field.Path, group, kind, name string) {
	c.present(at.Child("name"), name)
	c.present(at.Child("kind"), kind)
	if group == "" && kind != "PersistentVolumeClaim" {
		c.invalid(at, kind, "must be 'PersistentVolumeClaim' when referencing the default apiGroup")
	}
	c.optionalFormat(at.Child("apiGroup"), group, isDNSSubdomain)
}

func validateClaimUpdate(c *checker, claim, old *corev1.PersistentVolumeClaim) {
	c.claimSpec(specPath, &claim.Spec)
	rest := claim.Spec.DeepCopy()
	if old.Spec.VolumeName == "" {
		rest.VolumeName = ""
	}
	if old.Spec.StorageClassName == nil {
		rest.StorageClassName = nil
	}
	size, was := claim.Spec.Resources.Requests.Storage(), old.Spec.Resources.Requests.Storage()
	if claim.Status.Phase == corev1.ClaimBound {
		rest.VolumeAttributesClassName = old.Spec.VolumeAttributesClassName
		if rest.Resources.Requests != nil {
			rest.Resources.Requests[corev1.ResourceStorage] = *was
		}
	}
	if !same(rest, &old.Spec) {
		c.forbidden(specPath, "spec is immutable after creation except resources.requests and volumeAttributesClassName for bound claims")
	}
	if size.Cmp(*was) < 0 && size.Cmp(*old.Status.Capacity.Storage()) <= 0 {
		c.forbidden(specPath.Child("resources", "requests", "storage"), "field can not be less than status.capacity")
	}
	c.immutable(field.NewPath("volumeMode"), claim.Spec.VolumeMode, old.Spec.VolumeMode)
	if valueOf(claim.Spec.VolumeAttributesClassName) == "" && old.Status.CurrentVolumeAttributesClassName != nil && valueOf(old.Spec.VolumeAttributesClassName) != "" {
		c.forbidden(specPath.Child("volumeAttributesClassName"), "update to nil is forbidden when status.currentVolumeAttributesClassName is not nil")
	}
}

var volumeRules = rules[*corev1.PersistentVolume]{
	defaults: func(volume *corev1.PersistentVolume) {
		orDefault(&volume.Status.Phase, corev1.VolumePending)
		orDefault(&volume.Spec.PersistentVolumeReclaimPolicy, corev1.PersistentVolumeReclaimRetain)
		orPoint(&volume.Spec.VolumeMode, corev1.PersistentVolumeFilesystem)
		roundResources(volume.Spec.Capacity)
		if source := volume.Spec.HostPath; source != nil {
			orEmpty(&source.Type)
		}
	},
	validate:       validateVolume,
	validateUpdate: validateVolumeUpdate,
	admit:          protectNew[*corev1.PersistentVolume]("kubernetes.io/pv-protection"),
	prepareCreate: func(volume *corev1.PersistentVolume) {
		volume.Status = corev1.PersistentVolumeStatus{Phase: corev1.VolumePending, LastPhaseTransitionTime: new(volume.CreationTimestamp)}
	},
}

var storageClassRules = rules[*storagev1.StorageClass]{
	defaults: func(class *storagev1.StorageClass) {
		orPoint(&class.ReclaimPolicy, corev1.PersistentVolumeReclaimDelete)
		orPoint(&class.VolumeBindingMode, storagev1.VolumeBindingImmediate)
	},
	validate: validateStorageClass,
	validateUpdate: func(c *checker, class, old *storagev1.StorageClass) {
		fixed := func(name string, kept bool) {
			if !kept {
				c.forbidden(field.NewPath(name), "updates to "+name+" are forbidden.")
			}
		}
		fixed("parameters", same(class.Parameters, old.Parameters))
		fixed("provisioner", class.Provisioner == old.Provisioner)
		fixed("reclaimPolicy", same(class.ReclaimPolicy, old.ReclaimPolicy))
		c.immutable(field.NewPath("volumeBindingMode"), class.VolumeBindingMode, old.VolumeBindingMode)
	},
}

var attributesClassRules = rules[*storagev1.VolumeAttributesClass]{
	admit: protectNew[*storagev1.VolumeAttributesClass]("kubernetes.io/vac-protection"),
}

var csiDriverRules = rules[*storagev1.CSIDriver]{
	defaults: func(driver *storagev1.CSIDriver) {
		spec := &driver.Spec
		orPoint(&spec.AttachRequired, true)
		orPoint(&spec.PodInfoOnMount, false)
		orPoint(&spec.StorageCapacity, false)
		orPoint(&spec.RequiresRepublish, false)
		orPoint(&spec.SELinuxMount, false)
		orPoint(&spec.FSGroupPolicy, storagev1.ReadWriteOnceWithFSTypeFSGroupPolicy)
		if len(spec.VolumeLifecycleModes) == 0 {
			spec.VolumeLifecycleModes = []storagev1.VolumeLifecycleMode{storagev1.VolumeLifecyclePersistent}
		}
	},
}

var resourceClaimRules = rules[*resourcev1.ResourceClaim]{
	defaults: func(claim *resourcev1.ResourceClaim) { defaultDeviceRequests(claim.Spec.Devices.Requests) },
}

var resourceClaimTemplateRules = rules[*resourcev1.ResourceClaimTemplate]{
	defaults: func(t *resourcev1.ResourceClaimTemplate) { defaultDeviceRequests(t.Spec.Spec.Devices.Requests) },
}

func defaultDeviceRequests(requests []resourcev1.DeviceRequest) {
	one := func(mode *resourcev1.DeviceAllocationMode, count *int64) {
		if orDefault(mode, resourcev1.DeviceAllocationModeExactCount); *mode == resourcev1.DeviceAllocationModeExactCount {
			orDefault(count, 1)
		}
	}
	for _, request := range requests {
		if exact := request.Exactly; exact != nil {
			one(&exact.AllocationMode, &exact.Count)
		}
		for i := range request.FirstAvailable {
			one(&request.FirstAvailable[i].AllocationMode, &request.FirstAvailable[i].Count)
		}
	}
}
