package kinds

import (
	"net"
	"regexp"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

// This file has the volume drivers that came before CSI.

func defaultOldDriver(source *corev1.VolumeSource) {
	if v := source.ISCSI; v != nil {
		orDefault(&v.ISCSIInterface, "default")
	}
	if v := source.RBD; v != nil {
		orDefault(&v.RBDPool, "rbd")
		orDefault(&v.RadosUser, "admin")
		orDefault(&v.Keyring, "/etc/ceph/keyring")
	}
	if v := source.AzureDisk; v != nil {
		orPoint(&v.CachingMode, corev1.AzureDataDiskCachingReadWrite)
		orPoint(&v.Kind, corev1.AzureSharedBlobDisk)
		orPoint(&v.FSType, "ext4")
		orPoint(&v.ReadOnly, false)
	}
	if v := source.ScaleIO; v != nil {
		orDefault(&v.StorageMode, "ThinProvisioned")
		orDefault(&v.FSType, "xfs")
	}
}

// needs requires the fields that are not set.
func (c *checker) needs(parent *field.Path, fields ...given) {
	for _, f := range fields {
		if !f.set {
			c.required(parent.Child(f.name), "")
		}
	}
}

// unitNumber checks a partition or a LUN.
func (c *checker) unitNumber(at *field.Path, number, least int32) {
	if number < 0 || number > 255 {
		c.invalid(at, number, validation.InclusiveRangeError(int(least), 255))
	}
}

var iscsiName = regexp.MustCompile(`^(iqn.*iqn|iqn)\.\d{4}-\d{2}\.[[:alnum:]-.]+:[^,;*&$|\s]+$|^eui.[[:alnum:]]{16}$|^naa.[[:alnum:]]{32}$`)

func isISCSIName(name string) []string {
	if !iscsiName.MatchString(name) {
		return []string{"must be valid format starting with iqn, eui, or naa"}
	}
	return nil
}

func (c *checker) iscsi(at *field.Path, v *corev1.ISCSIVolumeSource) {
	c.present(at.Child("targetPortal"), v.TargetPortal)
	c.requiredFormat(at.Child("iqn"), v.IQN, isISCSIName)
	c.unitNumber(at.Child("lun"), v.Lun, 0)
	c.needs(at, given{"secretRef", v.SecretRef != nil || !v.DiscoveryCHAPAuth && !v.SessionCHAPAuth})
	c.formatIfSet(at.Child("initiatorname"), v.InitiatorName, isISCSIName)
}

func (c *checker) flocker(at *field.Path, v *corev1.FlockerVolumeSource) {
	switch countSet(v.DatasetName != "", v.DatasetUUID != "") {
	case 0:
		c.required(at, "one of datasetName and datasetUUID is required")
	case 2:
		c.invalid(at, "resource", "datasetName and datasetUUID can not be specified simultaneously")
	}
	if strings.Contains(v.DatasetName, "/") {
		c.invalid(at.Child("datasetName"), v.DatasetName, "must not contain '/'")
	}
}

func (c *checker) quobyte(at *field.Path, v *corev1.QuobyteVolumeSource) {
	const form = "must be a host:port pair or multiple pairs separated by commas"
	switch {
	case v.Registry == "":
		c.required(at.Child("registry"), form)
	case len(v.Tenant) > 64:
		c.required(at.Child("tenant"), "must be a UUID and may not exceed a length of 64 characters")
	default:
		for pair := range strings.SplitSeq(v.Registry, ",") {
			if _, _, err := net.SplitHostPort(pair); err != nil {
				c.invalid(at.Child("registry"), v.Registry, form)
			}
		}
	}
	c.present(at.Child("volume"), v.Volume)
}

func (c *checker) fibreChannel(at *field.Path, v *corev1.FCVolumeSource) {
	switch countSet(len(v.TargetWWNs) > 0, len(v.WWIDs) > 0) {
	case 0:
		c.required(at.Child("targetWWNs"), "must specify either targetWWNs or wwids, but not both")
	case 2:
		c.invalid(at.Child("targetWWNs"), v.TargetWWNs, "targetWWNs and wwids can not be specified simultaneously")
	}
	if len(v.TargetWWNs) > 0 {
		c.needs(at, given{"lun", v.Lun != nil})
		c.unitNumber(at.Child("lun"), valueOf(v.Lun), 0)
	}
}

func (c *checker) azureDisk(at *field.Path, v *corev1.AzureDiskVolumeSource) {
	c.needs(at, given{"diskName", v.DiskName != ""}, given{"diskURI", v.DataDiskURI != ""})
	optionalOneOf(c, at.Child("cachingMode"), v.CachingMode, corev1.AzureDataDiskCachingNone, corev1.AzureDataDiskCachingReadOnly, corev1.AzureDataDiskCachingReadWrite)
	optionalOneOf(c, at.Child("kind"), v.Kind, corev1.AzureDedicatedBlobDisk, corev1.AzureManagedDisk, corev1.AzureSharedBlobDisk)
	start := "https://"
	if valueOf(v.Kind) == corev1.AzureManagedDisk {
		start = "/subscriptions/"
	}
	if !strings.HasPrefix(v.DataDiskURI, start) {
		c.add(field.NotSupported(at.Child("diskURI"), v.DataDiskURI, []string{start + "..."}))
	}
}

func (c *checker) secretName(driver *field.Path, ref *corev1.LocalObjectReference) {
	if ref != nil {
		c.present(driver.Child("secretRef", "name"), ref.Name)
	}
}
