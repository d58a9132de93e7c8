package samples

import (
	"maps"
	"math"
	"regexp"
	"slices"
	"strings"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/utils/ptr"
)

// countName picks out the numbers that say how many of something there are. Others,
// such as ports and user IDs, have values that a schema allows and that make no sense.
var countName = regexp.MustCompile(`(?i)^(size|count|parallelism)$|(replicas|instances|members|workers|nodes|shards|partitions|count|clustersize)$`)

// eachOtherCount sets each count under value to nearby values in turn, calling visit for each.
func eachOtherCount(value any, schema *apiextensionsv1.JSONSchemaProps, visit func()) {
	switch content := value.(type) {
	case []any:
		for _, item := range content {
			eachOtherCount(item, items(schema), visit)
		}
	case map[string]any:
		for _, key := range slices.Sorted(maps.Keys(content)) {
			count, isWhole := content[key].(int64)
			if !isWhole {
				eachOtherCount(content[key], property(schema, key), visit)
				continue
			}
			if !countName.MatchString(key) || strings.HasPrefix(key, "min") || strings.HasPrefix(key, "max") {
				continue
			}
			low, high := bounds(content, key, property(schema, key))
			for _, other := range []int64{count - 1, count + 1} {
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
func bounds(content map[string]any, key string, schema *apiextensionsv1.JSONSchemaProps) (low, high float64) {
	suffix := strings.ToUpper(key[:1]) + key[1:]
	low, high = math.Inf(-1), math.Inf(1)
	if schema != nil {
		low, high = ptr.Deref(schema.Minimum, low), ptr.Deref(schema.Maximum, high)
		if schema.ExclusiveMinimum {
			low++
		}
		if schema.ExclusiveMaximum {
			high--
		}
	}
	if n, ok := content["min"+suffix].(int64); ok {
		low = max(low, float64(n))
	}
	if n, ok := content["max"+suffix].(int64); ok {
		high = min(high, float64(n))
	}
	if low < 0 {
		low = 1
	}
	return low, high
}

func property(schema *apiextensionsv1.JSONSchemaProps, key string) *apiextensionsv1.JSONSchemaProps {
	if schema == nil {
		return nil
	}
	return new(schema.Properties[key])
}

func items(schema *apiextensionsv1.JSONSchemaProps) *apiextensionsv1.JSONSchemaProps {
	if schema == nil || schema.Items == nil {
		return nil
	}
	return schema.Items.Schema
}
