package kinds

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

func (c *checker) accessModes(at *field.Path, modes []corev1.PersistentVolumeAccessMode) {
	for _, mode := range modes {
		oneOf(c, at, mode, corev1.ReadOnlyMany, corev1.ReadWriteMany, corev1.ReadWriteOnce, corev1.ReadWriteOncePod)
	}
	if slices.Contains(modes, corev1.ReadWriteOncePod) && slices.ContainsFunc(modes, func(mode corev1.PersistentVolumeAccessMode) bool {
		return mode == corev1.ReadOnlyMany || mode == corev1.ReadWriteMany || mode == corev1.ReadWriteOnce
	}) {
		c.forbidden(at, "may not use ReadWriteOncePod with other access modes")
	}
}

func validateVolume(c *checker, volume *corev1.PersistentVolume) {
	spec := &volume.Spec
	c.needs(specPath, given{"accessModes", len(spec.AccessModes) > 0}, given{"capacity", len(spec.Capacity) > 0})
	c.accessModes(specPath.Child("accessModes"), spec.AccessModes)
	if _, ok := spec.Capacity[corev1.ResourceStorage]; !ok || len(spec.Capacity) > 1 {
		c.add(field.NotSupported(specPath.Child("capacity"), spec.Capacity, []corev1.ResourceName{corev1.ResourceStorage}))
	}
	for _, name := range sortedKeys(spec.Capacity) {
		if size := spec.Capacity[name]; size.Sign() <= 0 {
			c.invalid(specPath.Child("capacity").Key(string(name)), text(size), "must be greater than zero")
		}
	}
	oneOf(c, specPath.Child("persistentVolumeReclaimPolicy"), spec.PersistentVolumeReclaimPolicy,
		corev1.PersistentVolumeReclaimDelete, corev1.PersistentVolumeReclaimRecycle, corev1.PersistentVolumeReclaimRetain)
	if at := specPath.Child("nodeAffinity", "required"); valueOf(spec.NodeAffinity).Required != nil {
		c.nodeSelector(at, spec.NodeAffinity.Required)
	} else if spec.NodeAffinity != nil {
		c.required(at, "must specify required node constraints")
	} else if spec.Local != nil {
		c.required(specPath.Child("nodeAffinity"), "Local volume requires node affinity")
	}
	c.persistentSource(&spec.PersistentVolumeSource)
	c.optionalFormat(specPath.Child("storageClassName"), spec.StorageClassName, isDNSSubdomain)
	optionalOneOf(c, specPath.Child("volumeMode"), spec.VolumeMode, corev1.PersistentVolumeBlock, corev1.PersistentVolumeFilesystem)
	if class := spec.VolumeAttributesClassName; class != nil {
		c.requiredFormat(specPath.Child("volumeAttributesClassName"), *class, isDNSSubdomain)
		c.needs(specPath, given{"csi", spec.CSI != nil})
	}
}

// persistentSource requires one source. It does not look into the drivers that came before CSI.
func (c *checker) persistentSource(source *corev1.PersistentVolumeSource) {
	sources := slices.DeleteFunc(fieldsSet(*source), func(f given) bool { return !f.set })
	switch {
	case len(sources) == 0:
		c.required(specPath, "must specify a volume type")
	case len(sources) > 1:
		c.refuse(specPath, "may not specify more than 1 volume type", sources[1:]...)
	case source.HostPath != nil || source.NFS != nil:
		c.volumeSource(specPath, &corev1.VolumeSource{HostPath: source.HostPath, NFS: source.NFS})
	case source.Local != nil:
		c.requiredFormat(specPath.Child("local", "path"), source.Local.Path, hasNoBacksteps)
	case source.CSI != nil:
		at, csi := specPath.Child("csi"), source.CSI
		c.csiVolume(at, &corev1.CSIVolumeSource{Driver: csi.Driver})
		c.present(at.Child("volumeHandle"), csi.VolumeHandle)
		secret := func(name string, ref *corev1.SecretReference) {
			if ref != nil {
				c.requiredFormat(at.Child(name, "name"), ref.Name, isDNSSubdomain)
				c.requiredFormat(at.Child(name, "namespace"), ref.Namespace, isDNSLabel)
			}
		}
		secret("controllerPublishSecretRef", csi.ControllerPublishSecretRef)
		secret("controllerExpandSecretRef", csi.ControllerExpandSecretRef)
		secret("nodePublishSecretRef", csi.NodePublishSecretRef)
		secret("nodeExpandSecretRef", csi.NodeExpandSecretRef)
	}
}

func validateVolumeUpdate(c *checker, volume, old *corev1.PersistentVolume) {
	validateVolume(c, volume)
	source := volume.Spec.PersistentVolumeSource.DeepCopy()
	if was := old.Spec.CSI; source.CSI != nil && was != nil && was.ControllerExpandSecretRef == nil {
		source.CSI.ControllerExpandSecretRef = nil
	}
	if !same(source, &old.Spec.PersistentVolumeSource) {
		c.forbidden(specPath.Child("persistentvolumesource"), "spec.persistentvolumesource is immutable after creation")
	}
	c.immutable(field.NewPath("volumeMode"), volume.Spec.VolumeMode, old.Spec.VolumeMode)
	if old.Spec.NodeAffinity != nil {
		c.immutable(field.NewPath("nodeAffinity"), volume.Spec.NodeAffinity, old.Spec.NodeAffinity)
	}
}

func validateStorageClass(c *checker, class *storagev1.StorageClass) {
	c.requiredFormat(field.NewPath("provisioner"), strings.ToLower(class.Provisioner), isQualifiedName)
	if policy := valueOf(class.ReclaimPolicy); policy != "" {
		oneOf(c, field.NewPath("reclaimPolicy"), policy, corev1.PersistentVolumeReclaimDelete, corev1.PersistentVolumeReclaimRetain)
	}
	optionalOneOf(c, field.NewPath("volumeBindingMode"), class.VolumeBindingMode, storagev1.VolumeBindingImmediate, storagev1.VolumeBindingWaitForFirstConsumer)
	for i, term := range class.AllowedTopologies {
		list := field.NewPath("allowedTopologies").Index(i).Child("matchLabelExpressions")
		var keys []string
		for j, rule := range term.MatchLabelExpressions {
			at := list.Index(j)
			c.needs(at, given{"values", len(rule.Values) > 0})
			for k, value := range rule.Values {
				if slices.Contains(rule.Values[:k], value) {
					c.duplicate(at.Child("values").Index(k), value)
				}
			}
			if c.format(at.Child("key"), rule.Key, isQualifiedName); seenBefore(&keys, rule.Key) {
				c.duplicate(at.Child("key"), rule.Key)
			}
		}
		if len(keys) == 0 || slices.ContainsFunc(class.AllowedTopologies[:i], func(earlier corev1.TopologySelectorTerm) bool { return same(earlier, term) }) {
			c.duplicate(list, "")
		}
	}
}
