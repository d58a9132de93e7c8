package kinds

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

func (c *checker) mounts(list *field.Path, container *corev1.Container, volumes []*corev1.Volume) {
	var paths []string
	for i := range container.VolumeMounts {
		mount, at := &container.VolumeMounts[i], list.Index(i)
		c.present(at.Child("name"), mount.Name)
		if volumeNamed(volumes, mount.Name) == nil {
			c.add(field.NotFound(at.Child("name"), mount.Name))
		}
		c.present(at.Child("mountPath"), mount.MountPath)
		if seenBefore(&paths, mount.MountPath) {
			c.invalid(at.Child("mountPath"), mount.MountPath, "must be unique")
		}
		if slices.ContainsFunc(container.VolumeDevices, func(d corev1.VolumeDevice) bool { return d.Name == mount.Name }) {
			c.invalid(at.Child("name"), mount.Name, "must not already exist in volumeDevices")
		}
		if slices.ContainsFunc(container.VolumeDevices, func(d corev1.VolumeDevice) bool { return d.DevicePath == mount.MountPath }) {
			c.invalid(at.Child("mountPath"), mount.MountPath, "must not already exist as a path in volumeDevices")
		}
		c.optionalFormat(list.Child("subPath"), mount.SubPath, isDescendingPath)
		if mount.SubPathExpr != "" && mount.SubPath != "" {
			c.invalid(at.Child("subPathExpr"), mount.SubPathExpr, "subPathExpr and subPath are mutually exclusive")
		}
		c.optionalFormat(list.Child("subPathExpr"), mount.SubPathExpr, isDescendingPath)
		c.mountModes(list, mount, valueOf(valueOf(container.SecurityContext).Privileged))
	}
}

func (c *checker) mountModes(list *field.Path, mount *corev1.VolumeMount, privileged bool) {
	if mode := mount.MountPropagation; mode != nil {
		at := list.Child("mountPropagation")
		oneOf(c, at, *mode, corev1.MountPropagationBidirectional, corev1.MountPropagationHostToContainer, corev1.MountPropagationNone)
		if *mode == corev1.MountPropagationBidirectional && !privileged {
			c.forbidden(at, "Bidirectional mount propagation is available only to privileged containers")
		}
	}
	mode := mount.RecursiveReadOnly
	if mode == nil {
		return
	}
	at := list.Child("recursiveReadOnly")
	oneOf(c, at, *mode, corev1.RecursiveReadOnlyDisabled, corev1.RecursiveReadOnlyEnabled, corev1.RecursiveReadOnlyIfPossible)
	if *mode != corev1.RecursiveReadOnlyEnabled && *mode != corev1.RecursiveReadOnlyIfPossible {
		return
	}
	if !mount.ReadOnly {
		c.forbidden(at, "may only be specified when readOnly is true")
	}
	if mount.MountPropagation != nil && *mount.MountPropagation != corev1.MountPropagationNone {
		c.forbidden(at, "may only be specified when mountPropagation is None or not specified")
	}
}

func (c *checker) devices(list *field.Path, container *corev1.Container, volumes []*corev1.Volume) {
	var names, paths []string
	for i, device := range container.VolumeDevices {
		nameAt, pathAt := list.Index(i).Child("name"), list.Index(i).Child("devicePath")
		if c.present(nameAt, device.Name) && seenBefore(&names, device.Name) {
			c.invalid(nameAt, device.Name, "must be unique")
		}
		if volume := volumeNamed(volumes, device.Name); volume == nil {
			c.add(field.NotFound(nameAt, device.Name))
		} else if volume.PersistentVolumeClaim == nil && volume.Ephemeral == nil {
			c.invalid(nameAt, device.Name, "can only use volume source type of PersistentVolumeClaim or Ephemeral for block mode")
		}
		if c.present(pathAt, device.DevicePath); len(hasNoBacksteps(device.DevicePath)) > 0 {
			c.invalid(pathAt, device.DevicePath, "can not contain backsteps ('..')")
		} else if seenBefore(&paths, device.DevicePath) {
			c.invalid(pathAt, device.DevicePath, "must be unique")
		}
		if slices.ContainsFunc(container.VolumeMounts, func(m corev1.VolumeMount) bool { return m.Name == device.Name }) {
			c.invalid(nameAt, device.Name, "must not already exist in volumeMounts")
		}
		if slices.ContainsFunc(container.VolumeMounts, func(m corev1.VolumeMount) bool { return m.MountPath == device.DevicePath }) {
			c.invalid(pathAt, device.DevicePath, "must not already exist as a path in volumeMounts")
		}
	}
}
