package kinds

import (
	"fmt"
	"net/netip"

	"k8s.io/apimachinery/pkg/api/validation/path"

	"github.com/squall/squall/sim/trace"
)

// pathSegmentName allows whatever can be part of a URL.
func pathSegmentName(name string, prefix bool) []string {
	return path.ValidatePathSegmentName(name, prefix)
}

func isPathSegment(name string) []string { return pathSegmentName(name, false) }

func addressName(name string, _ bool) []string {
	if address, err := netip.ParseAddr(name); err != nil || address.String() != name {
		return []string{"must be an IP address in canonical form"}
	}
	return nil
}

const podNames = "Pod names and hostnames"

// preferLabelName warns of a name that is allowed but makes a poor host name.
func preferLabelName(use string) func(trace.Object) []string {
	return func(object trace.Object) []string {
		details := isDNSLabel(object.GetName())
		if len(details) == 0 {
			return nil
		}
		return []string{fmt.Sprintf("metadata.name: this is used in %s, which can result in surprising behavior; a DNS label is recommended: %v", use, details)}
	}
}
