package scenarios

import (
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"regexp"
	"slices"
	"strings"

	jsonpatch "github.com/evanphx/json-patch/v5"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	utiljson "k8s.io/apimachinery/pkg/util/json"

	"github.com/squall/squall/internal/manifest"
	"github.com/squall/squall/sim"
)

// schemas has the OpenAPI schema of each custom kind.
type schemas map[schema.GroupVersionKind]map[string]any

func readSchemas(world sim.Options) (schemas, error) {
	documents, err := readAll(slices.Concat(world.CRDs, world.Install), world.InstallYAML, "InstallYAML")
	found := schemas{}
	for _, d := range documents {
		if d.Object.GetKind() != "CustomResourceDefinition" {
			continue
		}
		spec := child(d.Object.Object, "spec")
		group, _ := spec["group"].(string)
		kind, _ := child(spec, "names")["kind"].(string)
		versions, _ := spec["versions"].([]any)
		for _, item := range versions {
			version, _ := item.(map[string]any)
			name, _ := version["name"].(string)
			found[schema.GroupVersionKind{Group: group, Version: name, Kind: kind}] = child(version, "schema", "openAPIV3Schema")
		}
	}
	return found, err
}

func child(content map[string]any, path ...string) map[string]any {
	for _, key := range path {
		content, _ = content[key].(map[string]any)
	}
	return content
}

// editsOf notes in sources which sample each edit towards one came from.
func editsOf(sample *unstructured.Unstructured, all []manifest.Document, schemas schemas, sources patchPlaces) []map[string]any {
	var edits []map[string]any
	add := func(target *unstructured.Unstructured) (patch map[string]any) {
		if patch = difference(sample, target); patch != nil {
			edits = append(edits, patch)
		}
		return patch
	}
	for _, other := range all {
		if other.Object.GroupVersionKind() == sample.GroupVersionKind() {
			if patch := add(other.Object); patch != nil {
				sources[fmt.Sprint(patch)] = other
			}
		}
	}
	edits = append(edits, edits...) // An author's own variants are few, and each was written for a reason.
	edited := sample.DeepCopy()
	eachOtherCount(edited.Object["spec"], child(schemas[sample.GroupVersionKind()], "properties", "spec"), func() { add(edited) })
	return edits
}

// difference returns the merge patch that gives from the content of to, or nil.
func difference(from, to *unstructured.Unstructured) map[string]any {
	content := func(object *unstructured.Unstructured) []byte {
		rest := maps.Clone(object.Object)
		delete(rest, "metadata")
		delete(rest, "status")
		data, _ := json.Marshal(rest) // it was read from JSON's own types
		return data
	}
	data, err := jsonpatch.CreateMergePatch(content(from), content(to))
	var patch map[string]any
	if err != nil || utiljson.Unmarshal(data, &patch) != nil || len(patch) == 0 {
		return nil
	}
	return patch
}

// countName picks out the numbers that say how many of something there are. Others,
// such as ports and user IDs, have values that a schema allows and that make no sense.
var countName = regexp.MustCompile(`(?i)^(size|count|parallelism)$|(replicas|instances|members|workers|nodes|shards|partitions|count|clustersize)$`)

// eachOtherCount sets each count under value to nearby values in turn, calling visit for each.
func eachOtherCount(value any, schema map[string]any, visit func()) {
	switch content := value.(type) {
	case []any:
		for _, item := range content {
			eachOtherCount(item, child(schema, "items"), visit)
		}
	case map[string]any:
		for _, key := range slices.Sorted(maps.Keys(content)) {
			count, isWhole := content[key].(int64)
			if !isWhole {
				eachOtherCount(content[key], child(schema, "properties", key), visit)
				continue
			}
			if !countName.MatchString(key) || strings.HasPrefix(key, "min") || strings.HasPrefix(key, "max") {
				continue
			}
			low, high := bounds(content, key, child(schema, "properties", key))
			// Down is as likely as up, since that is when things are deleted.
			for _, other := range []int64{count - 1, count - 1, count + 1, count + 2} {
				if low <= float64(other) && float64(other) <= high {
					content[key] = other
					visit()
				}
			}
			content[key] = count
		}
	}
}

// bounds takes in the schema's limits and those of siblings such as minReplicas.
// Zero is used only where one of them allows it in so many words.
func bounds(content map[string]any, key string, schema map[string]any) (low, high float64) {
	suffix := strings.ToUpper(key[:1]) + key[1:]
	low, high = math.Inf(-1), math.Inf(1)
	for _, limit := range []any{schema["minimum"], content["min"+suffix]} {
		if n, ok := asNumber(limit); ok {
			low = max(low, n)
		}
	}
	for _, limit := range []any{schema["maximum"], content["max"+suffix]} {
		if n, ok := asNumber(limit); ok {
			high = min(high, n)
		}
	}
	if schema["exclusiveMinimum"] == true {
		low++
	}
	if schema["exclusiveMaximum"] == true {
		high--
	}
	if low < 0 {
		low = 1
	}
	return low, high
}

func asNumber(value any) (float64, bool) {
	if whole, ok := value.(int64); ok {
		return float64(whole), true
	}
	n, ok := value.(float64)
	return n, ok
}
