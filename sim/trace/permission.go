package trace

import "strings"

// Permission is one thing that a role may allow.
type Permission struct {
	Verb  string `json:"verb"`
	Group string `json:"group,omitempty"`
	// Resource has its subresource, as in pods/status. With a leading slash it is a URL, such as /metrics.
	Resource string `json:"resource"`
	// Namespace is empty for the whole cluster, and Name for any object.
	Namespace string `json:"namespace,omitempty"`
	Name      string `json:"name,omitempty"`
}

// String gives the form used in stories: update deployments.apps/status.
func (p Permission) String() string {
	resource := p.Resource
	if p.Group != "" {
		name, _, _ := strings.Cut(resource, "/")
		resource = name + "." + p.Group + resource[len(name):]
	}
	return strings.TrimSpace(p.Verb + " " + resource + " " + p.Name)
}
