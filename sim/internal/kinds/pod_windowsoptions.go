package kinds

import (
	"regexp"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

// windowsUser is a name, perhaps after a domain and a backslash.
var windowsUser = regexp.MustCompile(`^([^\\/:*?"<>|[:cntrl:]]{1,255}\\)?[^\\"/:;|=,+*?<>@\[\][:cntrl:]]{1,104}$`)

func (c *checker) windowsOptions(context *field.Path, options *corev1.WindowsSecurityContextOptions) {
	if options == nil {
		return
	}
	at := context.Child("windowsOptions")
	c.formatIfSet(at.Child("gmsaCredentialSpecName"), options.GMSACredentialSpecName, isDNSSubdomain)
	if text := options.GMSACredentialSpec; text != nil && *text == "" {
		c.invalid(at.Child("gmsaCredentialSpec"), *text, "gmsaCredentialSpec cannot be an empty string")
	}
	if name := options.RunAsUserName; name != nil && (!windowsUser.MatchString(*name) || strings.Trim(*name, ". ") == "") {
		c.invalid(at.Child("runAsUserName"), *name, "runAsUserName must be a Windows user name, with at most one domain")
	}
}

// hostProcesses checks that all of a pod's containers run on the Windows host, or none.
func (c *checker) hostProcesses(pod *field.Path, spec *corev1.PodSpec) {
	shared := valueOf(valueOf(spec.SecurityContext).WindowsOptions).HostProcess
	onHost := 0
	for i := range len(spec.InitContainers) + len(spec.Containers) {
		list, containers := "initContainers", spec.InitContainers
		if i >= len(containers) {
			list, containers, i = "containers", spec.Containers, i-len(containers)
		}
		own := valueOf(valueOf(containers[i].SecurityContext).WindowsOptions).HostProcess
		if own != nil && shared != nil && *own != *shared {
			c.invalid(pod.Child(list).Index(i).Child("securityContext", "windowsOptions", "hostProcess"), *own,
				"pod hostProcess value must be identical if both are specified")
		}
		orDefault(&own, shared)
		onHost += countSet(valueOf(own))
	}
	if onHost > 0 && onHost < len(spec.InitContainers)+len(spec.Containers) {
		c.invalid(pod, "", "If pod contains any hostProcess containers then all containers must be HostProcess containers")
	}
	if onHost > 0 && !spec.HostNetwork {
		c.invalid(pod.Child("hostNetwork"), false, "hostNetwork must be true if pod contains any hostProcess containers")
	}
}
