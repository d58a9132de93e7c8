package kinds

import (
	"fmt"
	"strings"

	networkingv1 "k8s.io/api/networking/v1"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
	utilnet "k8s.io/utils/net"

	"github.com/squall/squall/sim/trace"
)

const ingressClassAnnotation = "kubernetes.io/ingress.class"

var ingressClassRules = rules[*networkingv1.IngressClass]{
	defaults: func(class *networkingv1.IngressClass) {
		if parameters := class.Spec.Parameters; parameters != nil {
			orPoint(&parameters.Scope, networkingv1.IngressClassParametersReferenceScopeCluster)
		}
	},
	validate: validateIngressClass,
	validateUpdate: func(c *checker, class, old *networkingv1.IngressClass) {
		validateIngressClass(c, class)
		c.immutable(specPath.Child("controller"), class.Spec.Controller, old.Spec.Controller)
	},
}

func validateIngressClass(c *checker, class *networkingv1.IngressClass) {
	c.atMostLong(specPath.Child("controller"), class.Spec.Controller, 250)
	c.add(validation.IsDomainPrefixedPath(specPath.Child("controller"), class.Spec.Controller)...)
	at, ref := specPath.Child("parameters"), class.Spec.Parameters
	if ref == nil {
		return
	}
	c.formatIfSet(at.Child("apiGroup"), ref.APIGroup, isDNSSubdomain)
	c.requiredFormat(at.Child("kind"), ref.Kind, isPathSegment)
	c.requiredFormat(at.Child("name"), ref.Name, isPathSegment)
	switch scope := valueOf(ref.Scope); scope {
	case networkingv1.IngressClassParametersReferenceScopeNamespace:
		c.needs(at, given{"namespace", ref.Namespace != nil})
		c.formatIfSet(at.Child("namespace"), ref.Namespace, isDNSLabel)
	case networkingv1.IngressClassParametersReferenceScopeCluster:
		c.refuse(at, "`parameters.scope` is set to 'Cluster'", given{"namespace", ref.Namespace != nil})
	default:
		oneOf(c, at.Child("scope"), scope, "Cluster", "Namespace")
	}
}

var ingressRules = rules[*networkingv1.Ingress]{
	admit: admitIngress,
	validate: func(c *checker, ingress *networkingv1.Ingress) {
		c.ingressSpec(&ingress.Spec)
		if class, ok := ingress.Annotations[ingressClassAnnotation]; ok && ingress.Spec.IngressClassName != nil && class != *ingress.Spec.IngressClassName {
			c.invalid(field.NewPath("annotations", ingressClassAnnotation), class, "must match `ingressClassName` when both are specified")
		}
	},
	validateUpdate: func(c *checker, ingress, _ *networkingv1.Ingress) { c.ingressSpec(&ingress.Spec) },
	validateStatus: func(c *checker, ingress, _ *networkingv1.Ingress) {
		for i, point := range ingress.Status.LoadBalancer.Ingress {
			c.balancerAddress(balancerPath.Index(i), point.IP, point.Hostname)
		}
	},
}

// admitIngress is the DefaultIngressClass plugin.
func admitIngress(ingress, old *networkingv1.Ingress, cluster Reader) error {
	if _, annotated := ingress.Annotations[ingressClassAnnotation]; old != nil || annotated {
		return nil
	}
	classes := cluster.List(trace.Ref{Group: networkingv1.GroupName, Resource: "ingressclasses"})
	if class := newestDefault(classes, networkingv1.AnnotationIsDefaultIngressClass); class != nil {
		orPoint(&ingress.Spec.IngressClassName, class.GetName())
	}
	return nil
}

var balancerPath = statusPath.Child("loadBalancer", "ingress")

func (c *checker) balancerAddress(at *field.Path, ip, hostname string) {
	if ip != "" {
		c.ip(at.Child("ip"), ip)
	}
	c.optionalFormat(at.Child("hostname"), hostname, isDNSSubdomain)
	c.format(at.Child("hostname"), hostname, isNoIP)
}

func isNoIP(host string) []string {
	if utilnet.ParseIPSloppy(host) != nil {
		return []string{"must be a DNS name, not an IP address"}
	}
	return nil
}

func isHostPattern(host string) []string {
	if strings.Contains(host, "*") {
		return validation.IsWildcardDNS1123Subdomain(host)
	}
	return isDNSSubdomain(host)
}

func (c *checker) ingressSpec(spec *networkingv1.IngressSpec) {
	if spec.DefaultBackend != nil {
		c.backend(specPath.Child("defaultBackend"), spec.DefaultBackend)
	} else if len(spec.Rules) == 0 {
		c.invalid(specPath, spec.Rules, "either `defaultBackend` or `rules` must be specified")
	}
	for i, rule := range spec.Rules {
		at := specPath.Child("rules").Index(i)
		c.format(at.Child("host"), rule.Host, isNoIP)
		c.optionalFormat(at.Child("host"), rule.Host, isHostPattern)
		if rule.HTTP != nil && len(rule.HTTP.Paths) == 0 {
			c.required(at.Child("http", "paths"), "")
		}
		for j, path := range valueOf(rule.HTTP).Paths {
			c.ingressPath(at.Child("http", "paths").Index(j), &path)
		}
	}
	for i, tls := range spec.TLS {
		at := specPath.Child("tls").Index(i)
		c.formats(at.Child("hosts"), tls.Hosts, isHostPattern)
		c.optionalFormat(at.Child("secretName"), tls.SecretName, isDNSSubdomain)
	}
	c.formatIfSet(specPath.Child("ingressClassName"), spec.IngressClassName, isDNSSubdomain)
}

func (c *checker) ingressPath(at *field.Path, path *networkingv1.HTTPIngressPath) {
	if path.PathType == nil {
		c.required(at.Child("pathType"), "pathType must be specified")
		return
	}
	switch *path.PathType {
	case networkingv1.PathTypeExact, networkingv1.PathTypePrefix:
		c.format(at.Child("path"), path.Path, isAbsoluteURLPath)
		c.format(at.Child("path"), path.Path, isCleanURLPath)
	case networkingv1.PathTypeImplementationSpecific:
		c.optionalFormat(at.Child("path"), path.Path, isAbsoluteURLPath)
	default:
		oneOf(c, at.Child("pathType"), *path.PathType, networkingv1.PathTypeExact, networkingv1.PathTypeImplementationSpecific, networkingv1.PathTypePrefix)
	}
	c.backend(at.Child("backend"), &path.Backend)
}

func isAbsoluteURLPath(path string) []string {
	if !strings.HasPrefix(path, "/") {
		return []string{"must be an absolute path"}
	}
	return nil
}

func isCleanURLPath(path string) (details []string) {
	for _, part := range []string{"//", "/./", "/../", "%2f", "%2F"} {
		if strings.Contains(path, part) {
			details = append(details, fmt.Sprintf("must not contain '%s'", part))
		}
	}
	for _, end := range []string{"/..", "/."} {
		if strings.HasSuffix(path, end) {
			details = append(details, fmt.Sprintf("cannot end with '%s'", end))
		}
	}
	return details
}

func (c *checker) backend(at *field.Path, backend *networkingv1.IngressBackend) {
	switch resource, service := backend.Resource, backend.Service; {
	case resource != nil && service != nil:
		c.invalid(at, "", "cannot set both resource and service backends")
	case resource != nil:
		c.formatIfSet(at.Child("resource", "apiGroup"), resource.APIGroup, isDNSSubdomain)
		c.requiredFormat(at.Child("resource", "kind"), resource.Kind, isPathSegment)
		c.requiredFormat(at.Child("resource", "name"), resource.Name, isPathSegment)
	case service == nil:
		c.invalid(at, "", "resource or service backend is required")
	default:
		c.requiredFormat(at.Child("service", "name"), service.Name, validation.IsDNS1035Label)
		switch port := service.Port; {
		case port.Name != "" && port.Number != 0:
			c.invalid(at, "", "cannot set both port name & port number")
		case port.Name != "":
			c.format(at.Child("service", "port", "name"), port.Name, validation.IsValidPortName)
		case port.Number != 0:
			c.portNumber(at.Child("service", "port", "number"), port.Number)
		default:
			c.required(at, "port name or number is required")
		}
	}
}
