package kinds

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

func sharesHostUsers(spec *corev1.PodSpec) bool { return spec.HostUsers == nil || *spec.HostUsers }

func runsOn(spec *corev1.PodSpec, os corev1.OSName) bool { return spec.OS != nil && spec.OS.Name == os }

// id checks a user or group number.
func (c *checker) id(at *field.Path, id *int64) {
	if id != nil {
		c.invalid(at, *id, validation.IsValidUserID(*id)...)
	}
}

func (c *checker) podSecurity(at *field.Path, spec *corev1.PodSpec) {
	s := valueOf(spec.SecurityContext)
	c.id(at.Child("fsGroup"), s.FSGroup)
	c.id(at.Child("runAsUser"), s.RunAsUser)
	c.id(at.Child("runAsGroup"), s.RunAsGroup)
	for i := range s.SupplementalGroups {
		c.id(at.Child("supplementalGroups").Index(i), &s.SupplementalGroups[i])
	}
	if spec.HostPID && valueOf(spec.ShareProcessNamespace) {
		c.invalid(at.Child("shareProcessNamespace"), true, "ShareProcessNamespace and HostPID cannot both be enabled")
	}
	c.sysctls(at.Child("sysctls"), s.Sysctls, spec)
	optionalOneOf(c, at.Child("fsGroupChangePolicy"), s.FSGroupChangePolicy, corev1.FSGroupChangeAlways, corev1.FSGroupChangeOnRootMismatch)
	c.seccomp(at, s.SeccompProfile)
	c.windowsOptions(at, s.WindowsOptions)
	c.appArmor(at, s.AppArmorProfile)
	optionalOneOf(c, at.Child("supplementalGroupsPolicy"), s.SupplementalGroupsPolicy, corev1.SupplementalGroupsPolicyMerge, corev1.SupplementalGroupsPolicyStrict)
	optionalOneOf(c, at.Child("seLinuxChangePolicy"), s.SELinuxChangePolicy, corev1.SELinuxChangePolicyRecursive)
}

var (
	sysctlName = regexp.MustCompile(`^([a-z0-9]([-_a-z0-9]*[a-z0-9])?[\./])*[a-z0-9]([-_a-z0-9]*[a-z0-9])?$`)
	netSysctl  = regexp.MustCompile(`^net[./]`)
	ipcSysctl  = regexp.MustCompile(`^(kernel[./](sem$|shm|msg)|fs[./]mqueue[./])`)
)

func (c *checker) sysctls(list *field.Path, sysctls []corev1.Sysctl, spec *corev1.PodSpec) {
	const maxLength = 253
	var names []string
	for i, s := range sysctls {
		at := list.Index(i).Child("name")
		switch {
		case !c.present(at, s.Name):
		case len(s.Name) > maxLength || !sysctlName.MatchString(s.Name):
			c.invalid(at, s.Name, fmt.Sprintf("must have at most %d characters and match regex %s", maxLength, sysctlName))
		case seenBefore(&names, s.Name):
			c.duplicate(at, s.Name)
		}
		if spec.HostNetwork && netSysctl.MatchString(s.Name) {
			c.invalid(at, s.Name, "may not be specified when 'hostNetwork' is true")
		}
		if spec.HostIPC && ipcSysctl.MatchString(s.Name) {
			c.invalid(at, s.Name, "may not be specified when 'hostIPC' is true")
		}
	}
}

func (c *checker) containerSecurity(at *field.Path, s *corev1.SecurityContext, spec *corev1.PodSpec) {
	c.id(at.Child("runAsUser"), s.RunAsUser)
	c.id(at.Child("runAsGroup"), s.RunAsGroup)
	optionalOneOf(c, at.Child("procMount"), s.ProcMount, corev1.DefaultProcMount, corev1.UnmaskedProcMount)
	if valueOf(s.ProcMount) == corev1.UnmaskedProcMount && sharesHostUsers(spec) {
		c.invalid(at.Child("procMount"), *s.ProcMount, "`hostUsers` must be false to use `Unmasked`")
	}
	c.seccomp(at, s.SeccompProfile)
	c.windowsOptions(at, s.WindowsOptions)
	if s.AllowPrivilegeEscalation != nil && !*s.AllowPrivilegeEscalation {
		if valueOf(s.Privileged) {
			c.invalid(at, s, "cannot set `allowPrivilegeEscalation` to false and `privileged` to true")
		}
		if slices.Contains(valueOf(s.Capabilities).Add, "CAP_SYS_ADMIN") {
			c.invalid(at, s, "cannot set `allowPrivilegeEscalation` to false and `capabilities.Add` CAP_SYS_ADMIN")
		}
	}
	c.appArmor(at, s.AppArmorProfile)
}

func (c *checker) seccomp(context *field.Path, profile *corev1.SeccompProfile) {
	if profile == nil {
		return
	}
	if file := c.profile(context.Child("seccompProfile"), "seccomp", string(profile.Type), profile.LocalhostProfile); file != nil {
		c.format(context.Child("seccompProfile", "localhostProfile"), *file, isDescendingPath)
	}
}

func (c *checker) appArmor(context *field.Path, profile *corev1.AppArmorProfile) {
	if profile == nil {
		return
	}
	at := context.Child("appArmorProfile")
	switch file := c.profile(at, "AppArmor", string(profile.Type), profile.LocalhostProfile); {
	case file == nil:
	case *file == "":
		c.required(at.Child("localhostProfile"), "must be set when AppArmor type is Localhost")
	case *file != strings.TrimSpace(*file):
		c.invalid(at.Child("localhostProfile"), *file, "must not be padded with whitespace")
	}
}

// profile checks what seccomp and AppArmor profiles share. It returns the file, if one is in use.
func (c *checker) profile(at *field.Path, noun, kind string, file *string) *string {
	before := len(c.errs)
	requiredOneOf(c, at.Child("type"), kind, fmt.Sprintf("type is required when %sProfile is set", strings.ToLower(noun[:1])+noun[1:]), "Localhost", "RuntimeDefault", "Unconfined")
	switch {
	case kind == "Localhost" && file == nil:
		c.required(at.Child("localhostProfile"), fmt.Sprintf("must be set when %s type is Localhost", noun))
	case kind == "Localhost":
		return file
	case file != nil && (len(c.errs) == before || noun == "seccomp"):
		c.invalid(at.Child("localhostProfile"), *file, fmt.Sprintf("can only be set when %s type is Localhost", noun))
	}
	return nil
}

// userNamespace checks a pod that has users of its own.
func (c *checker) userNamespace(at *field.Path, spec *corev1.PodSpec) {
	const why = "when `hostUsers` is false"
	c.refuse(at, why, given{"hostNetwork", spec.HostNetwork}, given{"HostPID", spec.HostPID}, given{"HostIPC", spec.HostIPC})
	for at, container := range containersAt(at, spec) {
		c.refuse(at, why, given{"volumeDevices", len(container.VolumeDevices) > 0})
	}
}

func (c *checker) operatingSystem(at *field.Path, spec *corev1.PodSpec) {
	pod := valueOf(spec.SecurityContext)
	switch spec.OS.Name {
	case "":
		c.required(at.Child("os", "name"), "")
	case corev1.Linux:
		const why = "windows options cannot be set for a linux pod"
		c.refuse(at.Child("securityContext"), why, given{"windowsOptions", pod.WindowsOptions != nil})
		for at, container := range containersAt(at, spec) {
			c.refuse(at.Child("securityContext"), why, given{"windowsOptions", valueOf(container.SecurityContext).WindowsOptions != nil})
		}
	case corev1.Windows:
		const why = "cannot be set for a windows pod"
		c.refuse(at, why, given{"hostUsers", spec.HostUsers != nil}, given{"hostPID", spec.HostPID}, given{"hostIPC", spec.HostIPC},
			given{"shareProcessNamespace", spec.ShareProcessNamespace != nil})
		c.refuse(at.Child("securityContext"), why, append(fieldsSet(pod, "windowsOptions", "runAsNonRoot", "sysctls"), given{"sysctls", len(pod.Sysctls) > 0})...)
		for at, container := range containersAt(at, spec) {
			c.refuse(at.Child("securityContext"), why, fieldsSet(valueOf(container.SecurityContext), "windowsOptions", "runAsNonRoot")...)
		}
	default:
		oneOf(c, at.Child("os"), spec.OS.Name, corev1.Linux, corev1.Windows)
	}
}
