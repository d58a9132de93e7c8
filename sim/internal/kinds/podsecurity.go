package kinds

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/squall/squall/sim/internal/podspec"
	"github.com/squall/squall/sim/trace"
)

const enforceLabel = "pod-security.kubernetes.io/enforce"

// meetsPodSecurity is the PodSecurity plugin's enforce mode, with the standards of 1.34.
func meetsPodSecurity(pod *corev1.Pod, cluster Reader) error {
	namespace := cluster.Get(trace.Ref{Resource: "namespaces", Name: pod.Namespace})
	if namespace == nil {
		return nil
	}
	level := namespace.GetLabels()[enforceLabel]
	if level != "baseline" && level != "restricted" {
		return nil
	}
	var broken []string
	for _, s := range standards {
		if (s.only == "" || s.only == level) && (!s.linuxOnly || !runsOn(&pod.Spec, corev1.Windows)) && s.brokenBy(&pod.Spec) {
			broken = append(broken, s.name)
		}
	}
	if len(broken) == 0 {
		return nil
	}
	version := cmp.Or(namespace.GetLabels()[enforceLabel+"-version"], "latest")
	return fmt.Errorf("violates PodSecurity %q: %s", level+":"+version, strings.Join(broken, ", "))
}

// A standard is one rule. It has a test for the pod, for each container, or both.
type standard struct {
	name string
	// only is the one level that has the rule, since restricted replaces some of baseline's.
	only      string
	linuxOnly bool
	pod       func(spec *corev1.PodSpec, shared corev1.PodSecurityContext) bool
	container func(container *corev1.Container, effective corev1.SecurityContext) bool
}

func (s standard) brokenBy(spec *corev1.PodSpec) bool {
	shared := valueOf(spec.SecurityContext)
	if s.pod != nil && s.pod(spec, shared) {
		return true
	}
	for container := range podspec.Containers(spec) {
		own := valueOf(container.SecurityContext)
		own.RunAsNonRoot, own.SeccompProfile = cmp.Or(own.RunAsNonRoot, shared.RunAsNonRoot), cmp.Or(own.SeccompProfile, shared.SeccompProfile)
		if s.container != nil && s.container(container, own) {
			return true
		}
	}
	return false
}

// outside reports whether any item is not one of the words in allowed.
func outside[S ~string](allowed string, items ...S) bool {
	return slices.ContainsFunc(items, func(item S) bool { return item != "" && !slices.Contains(strings.Fields(allowed), string(item)) })
}

const (
	defaultCapabilities = "AUDIT_WRITE CHOWN DAC_OVERRIDE FOWNER FSETID KILL MKNOD NET_BIND_SERVICE SETFCAP SETGID SETPCAP SETUID SYS_CHROOT"
	safeSysctls         = `kernel.shm_rmid_forced net.ipv4.ip_local_port_range net.ipv4.tcp_syncookies net.ipv4.ping_group_range
		net.ipv4.ip_unprivileged_port_start net.ipv4.ip_local_reserved_ports net.ipv4.tcp_keepalive_time net.ipv4.tcp_fin_timeout
		net.ipv4.tcp_keepalive_intvl net.ipv4.tcp_keepalive_probes net.ipv4.tcp_rmem net.ipv4.tcp_wmem`
	confinedProfiles = "RuntimeDefault Localhost"
)

func customSELinux(options *corev1.SELinuxOptions) bool {
	return options != nil && (options.User+options.Role != "" || outside("container_t container_init_t container_kvm_t container_engine_t", options.Type))
}

func probesAnotherHost(c *corev1.Container) bool {
	var hosts string
	for _, probe := range []*corev1.Probe{c.LivenessProbe, c.ReadinessProbe, c.StartupProbe} {
		hosts += valueOf(valueOf(probe).HTTPGet).Host + valueOf(valueOf(probe).TCPSocket).Host
	}
	for _, hook := range []*corev1.LifecycleHandler{valueOf(c.Lifecycle).PostStart, valueOf(c.Lifecycle).PreStop} {
		hosts += valueOf(valueOf(hook).HTTPGet).Host + valueOf(valueOf(hook).TCPSocket).Host
	}
	return hosts != ""
}

type (
	podContext       = corev1.PodSecurityContext
	containerContext = corev1.SecurityContext
)

// standards are in the order in which the real server lists them.
var standards = []standard{
	{
		name: "forbidden AppArmor profile",
		pod: func(_ *corev1.PodSpec, s podContext) bool {
			return outside(confinedProfiles, valueOf(s.AppArmorProfile).Type)
		},
		container: func(_ *corev1.Container, s containerContext) bool {
			return outside(confinedProfiles, valueOf(s.AppArmorProfile).Type)
		},
	},
	{name: "non-default capabilities", only: "baseline", container: func(_ *corev1.Container, s containerContext) bool {
		return outside(defaultCapabilities, valueOf(s.Capabilities).Add...)
	}},
	{name: "host namespaces", pod: func(spec *corev1.PodSpec, _ podContext) bool { return spec.HostNetwork || spec.HostPID || spec.HostIPC }},
	{name: "hostPath volumes", only: "baseline", pod: func(spec *corev1.PodSpec, _ podContext) bool {
		return slices.ContainsFunc(spec.Volumes, func(v corev1.Volume) bool { return v.HostPath != nil })
	}},
	{name: "hostPort", container: func(c *corev1.Container, _ containerContext) bool {
		return slices.ContainsFunc(c.Ports, func(port corev1.ContainerPort) bool { return port.HostPort != 0 })
	}},
	{name: "probe or lifecycle host", container: func(c *corev1.Container, _ containerContext) bool { return probesAnotherHost(c) }},
	{name: "privileged", container: func(_ *corev1.Container, s containerContext) bool { return valueOf(s.Privileged) }},
	{name: "procMount", container: func(_ *corev1.Container, s containerContext) bool { return outside("Default", valueOf(s.ProcMount)) }},
	{
		name:      "seLinuxOptions",
		pod:       func(_ *corev1.PodSpec, s podContext) bool { return customSELinux(s.SELinuxOptions) },
		container: func(_ *corev1.Container, s containerContext) bool { return customSELinux(s.SELinuxOptions) },
	},
	{
		name: "seccompProfile", only: "baseline",
		pod: func(_ *corev1.PodSpec, s podContext) bool {
			return outside(confinedProfiles, valueOf(s.SeccompProfile).Type)
		},
		container: func(_ *corev1.Container, s containerContext) bool {
			return outside(confinedProfiles, valueOf(s.SeccompProfile).Type)
		},
	},
	{name: "forbidden sysctls", pod: func(_ *corev1.PodSpec, s podContext) bool {
		return slices.ContainsFunc(s.Sysctls, func(sysctl corev1.Sysctl) bool { return outside(safeSysctls, sysctl.Name) })
	}},
	{
		name: "hostProcess",
		pod:  func(_ *corev1.PodSpec, s podContext) bool { return valueOf(valueOf(s.WindowsOptions).HostProcess) },
		container: func(_ *corev1.Container, s containerContext) bool {
			return valueOf(valueOf(s.WindowsOptions).HostProcess)
		},
	},
	{name: "allowPrivilegeEscalation != false", only: "restricted", linuxOnly: true, container: func(_ *corev1.Container, s containerContext) bool {
		return s.AllowPrivilegeEscalation == nil || *s.AllowPrivilegeEscalation
	}},
	{name: "unrestricted capabilities", only: "restricted", linuxOnly: true, container: func(_ *corev1.Container, s containerContext) bool {
		return !slices.Contains(valueOf(s.Capabilities).Drop, "ALL") || outside("NET_BIND_SERVICE", s.Capabilities.Add...)
	}},
	{name: "restricted volume types", only: "restricted", pod: func(spec *corev1.PodSpec, _ podContext) bool {
		return slices.ContainsFunc(spec.Volumes, func(v corev1.Volume) bool {
			return countSet(v.ConfigMap != nil, v.CSI != nil, v.DownwardAPI != nil, v.EmptyDir != nil, v.Ephemeral != nil,
				v.PersistentVolumeClaim != nil, v.Projected != nil, v.Secret != nil) == 0
		})
	}},
	{
		name: "runAsNonRoot != true", only: "restricted",
		pod:       func(_ *corev1.PodSpec, s podContext) bool { return same(s.RunAsNonRoot, new(false)) },
		container: func(_ *corev1.Container, s containerContext) bool { return !valueOf(s.RunAsNonRoot) },
	},
	{
		name: "runAsUser=0", only: "restricted",
		pod:       func(_ *corev1.PodSpec, s podContext) bool { return same(s.RunAsUser, new(int64(0))) },
		container: func(_ *corev1.Container, s containerContext) bool { return same(s.RunAsUser, new(int64(0))) },
	},
	{
		name: "seccompProfile", only: "restricted", linuxOnly: true,
		pod: func(_ *corev1.PodSpec, s podContext) bool {
			return outside(confinedProfiles, valueOf(s.SeccompProfile).Type)
		},
		container: func(_ *corev1.Container, s containerContext) bool {
			return s.SeccompProfile == nil || outside(confinedProfiles, s.SeccompProfile.Type)
		},
	},
}

var standardsVersion = regexp.MustCompile(`^(latest|v1\.(0|[1-9]\d*))$`)

// podSecurityLabels checks those of a namespace.
func (c *checker) podSecurityLabels(labels map[string]string) {
	for _, key := range sortedKeys(labels) {
		name, ours := strings.CutPrefix(key, "pod-security.kubernetes.io/")
		mode, isVersion := strings.CutSuffix(name, "-version")
		switch at, value := field.NewPath("metadata", "labels").Key(key), labels[key]; {
		case !ours || outside("enforce audit warn", mode):
		case isVersion && !standardsVersion.MatchString(value):
			c.invalid(at, value, `must be "latest" or "v1.x"`)
		case !isVersion && (value == "" || outside("privileged baseline restricted", value)):
			c.invalid(at, value, "must be one of privileged, baseline, restricted")
		}
	}
}
