package kinds

import (
	"fmt"
	"path"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

// volumes returns the valid ones: only those can be mounted.
func (c *checker) volumes(list *field.Path, volumes []corev1.Volume) (valid []*corev1.Volume) {
	for i := range volumes {
		volume, at, before := &volumes[i], list.Index(i), len(c.errs)
		c.volumeSource(at, &volume.VolumeSource)
		c.requiredFormat(at.Child("name"), volume.Name, isDNSLabel)
		if v := volume.ISCSI; v != nil && v.InitiatorName != nil && len(volume.Name+":"+v.TargetPortal) > 64 {
			c.invalid(at.Child("name"), volume.Name, "Total length of <volume name>:<iscsi.targetPortal> must be under 64 characters if iscsi.initiatorName is specified.")
		}
		if volumeNamed(valid, volume.Name) != nil {
			c.duplicate(at.Child("name"), volume.Name)
		}
		if len(c.errs) == before {
			valid = append(valid, volume)
		}
	}
	return valid
}

// ephemeralClaimName checks the names of the claims that will be made for a pod.
func (c *checker) ephemeralClaimName(at *field.Path, volume *corev1.Volume, pod *corev1.Pod) {
	if volume.Ephemeral != nil && len(isDNSLabel(volume.Name)) == 0 {
		name := pod.Name + "-" + volume.Name
		for _, detail := range isDNSSubdomain(name) {
			c.invalid(at.Child("name"), volume.Name, fmt.Sprintf("PVC name %q: %s", name, detail))
		}
	}
	if claim := volume.PersistentVolumeClaim; claim != nil &&
		slices.ContainsFunc(pod.Spec.Volumes, func(v corev1.Volume) bool { return v.Ephemeral != nil && pod.Name+"-"+v.Name == claim.ClaimName }) {
		c.invalid(at.Child("persistentVolumeClaim", "claimName"), claim.ClaimName, "must not reference a PVC that gets created for an ephemeral volume")
	}
}

func volumeNamed(volumes []*corev1.Volume, name string) *corev1.Volume {
	if i := slices.IndexFunc(volumes, func(v *corev1.Volume) bool { return v.Name == name }); i >= 0 {
		return volumes[i]
	}
	return nil
}

// volumeSource checks the first source that is set, and refuses any other. The order
// and the two odd spellings are the real server's.
func (c *checker) volumeSource(volume *field.Path, s *corev1.VolumeSource) {
	var at *field.Path
	chosen := func(name string, set bool) bool {
		switch {
		case !set:
			return false
		case at != nil:
			c.forbidden(volume.Child(strings.NewReplacer("downwardAPI", "downwarAPI", "cephfs", "cephFS").Replace(name)), "may not specify more than 1 volume type")
			return false
		}
		at = volume.Child(name)
		return true
	}
	if chosen("emptyDir", s.EmptyDir != nil) && s.EmptyDir.SizeLimit != nil && s.EmptyDir.SizeLimit.Sign() < 0 {
		c.forbidden(at.Child("sizeLimit"), "SizeLimit field must be a valid resource quantity")
	}
	if chosen("hostPath", s.HostPath != nil) && c.present(at.Child("path"), s.HostPath.Path) {
		c.format(at.Child("path"), s.HostPath.Path, hasNoBacksteps)
		optionalOneOf(c, at.Child("type"), s.HostPath.Type, corev1.HostPathUnset, corev1.HostPathBlockDev, corev1.HostPathCharDev,
			corev1.HostPathDirectory, corev1.HostPathDirectoryOrCreate, corev1.HostPathFile, corev1.HostPathFileOrCreate, corev1.HostPathSocket)
	}
	if chosen("gitRepo", s.GitRepo != nil) {
		c.present(at.Child("repository"), s.GitRepo.Repository)
		c.format(at.Child("directory"), s.GitRepo.Directory, isDescendingPath)
	}
	if chosen("gcePersistentDisk", s.GCEPersistentDisk != nil) {
		c.present(volume.Child("persistentDisk", "pdName"), s.GCEPersistentDisk.PDName)
		c.unitNumber(volume.Child("persistentDisk", "partition"), s.GCEPersistentDisk.Partition, 1)
	}
	if chosen("awsElasticBlockStore", s.AWSElasticBlockStore != nil) {
		c.present(at.Child("volumeID"), s.AWSElasticBlockStore.VolumeID)
		c.unitNumber(at.Child("partition"), s.AWSElasticBlockStore.Partition, 1)
	}
	if chosen("secret", s.Secret != nil) {
		c.present(at.Child("secretName"), s.Secret.SecretName)
		c.files(at, s.Secret.DefaultMode, s.Secret.Items)
	}
	if chosen("nfs", s.NFS != nil) {
		c.present(at.Child("server"), s.NFS.Server)
		if c.present(at.Child("path"), s.NFS.Path); !path.IsAbs(s.NFS.Path) {
			c.invalid(at.Child("path"), s.NFS.Path, "must be an absolute path")
		}
	}
	if chosen("iscsi", s.ISCSI != nil) {
		c.iscsi(at, s.ISCSI)
	}
	if chosen("glusterfs", s.Glusterfs != nil) {
		c.needs(at, given{"endpoints", s.Glusterfs.EndpointsName != ""}, given{"path", s.Glusterfs.Path != ""})
	}
	if chosen("flocker", s.Flocker != nil) {
		c.flocker(at, s.Flocker)
	}
	if chosen("persistentVolumeClaim", s.PersistentVolumeClaim != nil) {
		c.present(at.Child("claimName"), s.PersistentVolumeClaim.ClaimName)
	}
	if chosen("rbd", s.RBD != nil) {
		c.needs(at, given{"monitors", len(s.RBD.CephMonitors) > 0}, given{"image", s.RBD.RBDImage != ""})
	}
	if chosen("cinder", s.Cinder != nil) {
		c.present(at.Child("volumeID"), s.Cinder.VolumeID)
		c.secretName(at, s.Cinder.SecretRef)
	}
	if chosen("cephfs", s.CephFS != nil) {
		c.needs(at, given{"monitors", len(s.CephFS.Monitors) > 0})
	}
	if chosen("quobyte", s.Quobyte != nil) {
		c.quobyte(at, s.Quobyte)
	}
	if chosen("downwardAPI", s.DownwardAPI != nil) {
		c.fileMode(at.Child("defaultMode"), s.DownwardAPI.DefaultMode)
		for i := range s.DownwardAPI.Items {
			c.downwardFile(at, &s.DownwardAPI.Items[i])
		}
	}
	if chosen("fc", s.FC != nil) {
		c.fibreChannel(at, s.FC)
	}
	if chosen("flexVolume", s.FlexVolume != nil) {
		c.present(at.Child("driver"), s.FlexVolume.Driver)
	}
	if chosen("configMap", s.ConfigMap != nil) {
		c.present(at.Child("name"), s.ConfigMap.Name)
		c.files(at, s.ConfigMap.DefaultMode, s.ConfigMap.Items)
	}
	if chosen("azureFile", s.AzureFile != nil) {
		c.needs(at, given{"secretName", s.AzureFile.SecretName != ""}, given{"shareName", s.AzureFile.ShareName != ""})
	}
	if chosen("vsphereVolume", s.VsphereVolume != nil) {
		c.present(at.Child("volumePath"), s.VsphereVolume.VolumePath)
	}
	if chosen("photonPersistentDisk", s.PhotonPersistentDisk != nil) {
		c.present(at.Child("pdID"), s.PhotonPersistentDisk.PdID)
	}
	if chosen("portworxVolume", s.PortworxVolume != nil) {
		c.present(at.Child("volumeID"), s.PortworxVolume.VolumeID)
	}
	if chosen("azureDisk", s.AzureDisk != nil) {
		c.azureDisk(at, s.AzureDisk)
	}
	if chosen("storageos", s.StorageOS != nil) {
		c.requiredFormat(at.Child("volumeName"), s.StorageOS.VolumeName, isDNSLabel)
		c.optionalFormat(at.Child("volumeNamespace"), s.StorageOS.VolumeNamespace, isDNSLabel)
		c.secretName(at, s.StorageOS.SecretRef)
	}
	if chosen("projected", s.Projected != nil) {
		c.projection(at, s.Projected)
	}
	if chosen("scaleIO", s.ScaleIO != nil) {
		c.needs(at, given{"gateway", s.ScaleIO.Gateway != ""}, given{"system", s.ScaleIO.System != ""}, given{"volumeName", s.ScaleIO.VolumeName != ""})
	}
	if chosen("csi", s.CSI != nil) {
		c.csiVolume(at, s.CSI)
	}
	if chosen("ephemeral", s.Ephemeral != nil) {
		c.claimTemplate(at.Child("volumeClaimTemplate"), s.Ephemeral.VolumeClaimTemplate)
	}
	if at == nil {
		c.required(volume, "must specify a volume type")
	}
}

func (c *checker) fileMode(at *field.Path, mode *int32) {
	if mode != nil && (*mode < 0 || *mode > 0o777) {
		c.invalid(at, *mode, "must be a number between 0 and 0777 (octal), both inclusive")
	}
}

func (c *checker) files(at *field.Path, mode *int32, items []corev1.KeyToPath) {
	c.fileMode(at.Child("defaultMode"), mode)
	for i, item := range items {
		itemAt := at.Child("items").Index(i)
		c.present(itemAt.Child("key"), item.Key)
		c.requiredFormat(itemAt.Child("path"), item.Path, isFilePath)
		c.fileMode(itemAt.Child("mode"), item.Mode)
	}
}

var volumeFields = []string{"metadata.annotations", "metadata.labels", "metadata.name", "metadata.namespace", "metadata.uid"}

// downwardFile reports at the volume, not at the item, as the real server does.
func (c *checker) downwardFile(at *field.Path, file *corev1.DownwardAPIVolumeFile) {
	c.requiredFormat(at.Child("path"), file.Path, isFilePath)
	switch {
	case file.FieldRef != nil:
		if c.fieldRef(at.Child("fieldRef"), file.FieldRef, volumeFields); file.ResourceFieldRef != nil {
			c.invalid(at, "resource", "fieldRef and resourceFieldRef can not be specified simultaneously")
		}
	case file.ResourceFieldRef == nil:
		c.required(at, "one of fieldRef and resourceFieldRef is required")
	case c.present(at.Child("resourceFieldRef", "containerName"), file.ResourceFieldRef.ContainerName):
		c.resourceRef(at.Child("resourceFieldRef"), file.ResourceFieldRef)
	}
	c.fileMode(at.Child("mode"), file.Mode)
}

func (c *checker) projection(volume *field.Path, projected *corev1.ProjectedVolumeSource) {
	c.fileMode(volume.Child("defaultMode"), projected.DefaultMode)
	var paths []string
	take := func(path, shown string) {
		if path != "" && seenBefore(&paths, path) {
			c.invalid(volume, shown, "conflicting duplicate paths")
		}
	}
	keys := func(at *field.Path, name string, items []corev1.KeyToPath) {
		c.present(at.Child("name"), name)
		c.files(at, nil, items)
		for _, item := range items {
			take(item.Path, name)
		}
	}
	for i, source := range projected.Sources {
		at := volume.Child("sources").Index(i)
		if s := source.Secret; s != nil {
			keys(at.Child("secret"), s.Name, s.Items)
		}
		if s := source.ConfigMap; s != nil {
			keys(at.Child("configMap"), s.Name, s.Items)
		}
		for _, file := range valueOf(source.DownwardAPI).Items {
			c.downwardFile(at.Child("downwardAPI"), &file)
			take(file.Path, file.Path)
		}
		if token := source.ServiceAccountToken; token != nil {
			c.tokenLifetime(at.Child("serviceAccountToken", "expirationSeconds"), valueOf(token.ExpirationSeconds))
			c.requiredFormat(volume.Child("path"), token.Path, isFilePath)
		}
		if countSet(source.Secret != nil, source.ConfigMap != nil, source.DownwardAPI != nil, source.ServiceAccountToken != nil) > 1 {
			c.forbidden(at, "may not specify more than 1 volume type per source")
		}
	}
}

func (c *checker) tokenLifetime(at *field.Path, seconds int64) {
	if seconds < 600 {
		c.invalid(at, seconds, "may not specify a duration less than 10 minutes")
	}
	if seconds > 1<<32 {
		c.invalid(at, seconds, "may not specify a duration larger than 2^32 seconds")
	}
}

func (c *checker) csiVolume(at *field.Path, csi *corev1.CSIVolumeSource) {
	c.present(at.Child("driver"), csi.Driver)
	c.atMostLong(at.Child("driver"), csi.Driver, 63)
	c.invalid(at.Child("driver"), csi.Driver, isDNSSubdomain(strings.ToLower(csi.Driver))...)
	if secret := csi.NodePublishSecretRef; secret != nil && c.present(at.Child("nodePublishSecretRef", "name"), secret.Name) {
		c.format(at.Child("name"), secret.Name, isDNSSubdomain)
	}
}

func (c *checker) claimTemplate(at *field.Path, template *corev1.PersistentVolumeClaimTemplate) {
	if template == nil {
		c.required(at, "")
		return
	}
	metadata := at.Child("metadata")
	c.annotations(metadata.Child("annotations"), template.Annotations)
	c.labels(metadata.Child("labels"), template.Labels)
	c.refuse(metadata, "cannot be set", given{"name", template.Name != ""}, given{"generateName", template.GenerateName != ""},
		given{"namespace", template.Namespace != ""}, given{"ownerReferences", len(template.OwnerReferences) > 0}, given{"finalizers", len(template.Finalizers) > 0})
	c.claimSpec(at.Child("spec"), &template.Spec)
}

func hasNoBacksteps(text string) []string {
	if slices.Contains(strings.Split(text, "/"), "..") {
		return []string{"must not contain '..'"}
	}
	return nil
}

func isDescendingPath(text string) (details []string) {
	if path.IsAbs(text) {
		details = append(details, "must be a relative path")
	}
	return append(details, hasNoBacksteps(text)...)
}

// isFilePath also keeps clear of the kubelet's own ..data folders.
func isFilePath(text string) []string {
	details := isDescendingPath(text)
	if strings.HasPrefix(text, "..") && !strings.HasPrefix(text, "../") {
		details = append(details, "must not start with '..'")
	}
	return details
}
