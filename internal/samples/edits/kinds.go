package edits

import (
	"slices"
	"strings"
)

// kind is one of Kubernetes' own types. A CRD embeds it without its name and without most
// of its rules, so it is known by its shape and edited only in ways known to be valid.
type kind struct {
	is      func(*field) bool
	changes func(*field) []change
	// open lists the properties that are edited in their own right, where the sample has the field.
	open []string
}

// essential are open properties that Kubernetes needs, though the schema may call them optional.
var essential = []string{"spec", "template", "containers", "image", "completions"}

func shape(names ...string) func(*field) bool {
	return func(f *field) bool { return f.has(names...) }
}

func listOf(names ...string) func(*field) bool {
	return func(f *field) bool { return f.item(0).has(names...) }
}

var (
	containerShape = []string{"name", "image", "command", "env", "resources", "volumeMounts", "terminationMessagePath"}
	isClaim        = shape("accessModes", "resources", "storageClassName", "volumeName")
	isMetadata     = func(f *field) bool {
		return strings.HasSuffix(strings.ToLower(f.name), "metadata") && (f.has("labels") || f.has("annotations"))
	}
)

// kinds is filled in by init, because its functions refer back to it.
var kinds []kind

func init() {
	kinds = []kind{
		{is: shape("metadata", "spec"), open: []string{"metadata", "spec"}},
		{is: isMetadata, open: []string{"labels", "annotations"}},
		{is: shape("template", "backoffLimit", "manualSelector"), open: []string{"template", "parallelism", "completions", "backoffLimit"}},
		{is: shape("template", "selector", "minReadySeconds", "revisionHistoryLimit"), open: []string{"template", "replicas"}},
		{is: shape("containers", "restartPolicy", "nodeName"), open: []string{
			"containers", "initContainers", "tolerations", "nodeSelector", "affinity", "securityContext",
			"topologySpreadConstraints", "terminationGracePeriodSeconds", "volumes",
		}},
		{is: listOf(containerShape...), changes: containerChanges},
		{is: shape(containerShape...), open: []string{"image", "env", "resources", "securityContext", "readinessProbe"}},
		{is: isClaim, changes: claimChanges},
		{is: func(f *field) bool { return f.has("limits", "requests") && f.child("limits").entry("") != nil }, changes: resourceChanges},
		{is: listOf("key", "operator", "effect", "tolerationSeconds"), changes: adds(func(marker string) map[string]any {
			return map[string]any{"key": marker, "operator": "Equal", "value": marker, "effect": "NoSchedule"}
		})},
		{is: listOf("name", "value", "valueFrom"), changes: adds(func(marker string) map[string]any {
			return map[string]any{"name": marker, "value": marker}
		})},
		{is: listOf("maxSkew", "topologyKey", "whenUnsatisfiable"), changes: spreadChanges},
		{is: listOf("name", "emptyDir", "configMap", "secret"), changes: adds(func(marker string) map[string]any {
			return map[string]any{"name": marker, "emptyDir": map[string]any{}}
		})},
		{is: listOf("ip", "hostnames"), changes: adds(func(marker string) map[string]any {
			return map[string]any{"ip": "192.0.2.37", "hostnames": []any{marker + ".example"}}
		})},
		{is: func(f *field) bool {
			return strings.HasSuffix(strings.ToLower(f.name), "nodeselector") && f.entry("") != nil
		}, changes: nodeSelectorChanges},
		{is: shape("nodeAffinity", "podAffinity", "podAntiAffinity"), changes: func(f *field) []change {
			return []change{f.addEntry("nodeAffinity", withPreference(f.child("nodeAffinity")))}
		}},
		{is: shape(preferred), changes: func(f *field) []change { return []change{f.set(withPreference(f))} }},
		{is: shape("runAsUser", "fsGroup", "supplementalGroups"), changes: setsNumber("fsGroup", 20100, 20900)},
		{is: shape("runAsUser", "runAsGroup", "capabilities"), changes: setsNumber("runAsGroup", 21100, 21900)},
		{is: shape("httpGet", "tcpSocket", "periodSeconds"), changes: func(f *field) []change {
			if f.value == nil {
				return nil // it needs a handler, which only the author knows
			}
			return setsNumber("periodSeconds", 10, 28)(f)
		}},
		{is: shape("nameservers", "searches", "options"), changes: func(f *field) []change {
			return []change{f.addEntry("searches", []any{f.marker() + ".example"})}
		}},
		{is: shape("ports", "clusterIP", "sessionAffinity"), changes: func(f *field) []change {
			if f.value == nil {
				return nil
			}
			return []change{f.addEntry("sessionAffinity", "ClientIP")}
		}},

		// These name other things, and are only ever dropped.
		{is: shape("matchLabels", "matchExpressions")},
		{is: shape("name", "key", "optional")},
		{is: shape("secretKeyRef", "configMapKeyRef")},
		{is: shape("hostPath", "emptyDir", "configMap", "secret")},
		{is: shape("medium", "sizeLimit")},
		{is: shape("postStart", "preStop")},
		{is: shape("type", "localhostProfile")},
		{is: listOf("name", "mountPath")},
		{is: listOf("configMapRef", "secretRef")},
	}
}

// kind returns nil for a field of the CRD's own making. The spec itself always is one.
func (f *field) kind() *kind {
	if i := slices.IndexFunc(kinds, func(k kind) bool { return k.is(f) }); i >= 0 && f.depth() > 0 {
		return &kinds[i]
	}
	return nil
}

func (k *kind) inside(f *field) []*field {
	open := k.open
	switch {
	case f.item(0).has(containerShape...) && len(f.list()) > 0:
		return []*field{f.item(0)}
	case f.value != nil || isMetadata(f):
	case isClaim(f.child("spec")):
		open = []string{"spec"}
	default:
		return nil
	}
	var inner []*field
	for _, name := range open {
		if child := f.child(name); child != nil {
			inner = append(inner, child)
		}
	}
	return inner
}
