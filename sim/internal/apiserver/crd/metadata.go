package crd

import "time"

// isCanonical reports whether metadata would come through ObjectMeta unchanged.
// It nearly always would, and the trip costs more than pruning all the rest.
func isCanonical(metadata any) bool {
	return isMapOf(metadata, func(key string, value any) bool {
		switch key {
		case "name", "generateName", "namespace", "uid", "resourceVersion":
			return isText(value) && value != ""
		case "creationTimestamp", "deletionTimestamp":
			text, _ := value.(string)
			at, err := time.Parse(time.RFC3339, text)
			return err == nil && !at.IsZero() && at.UTC().Format(time.RFC3339) == text
		case "generation", "deletionGracePeriodSeconds":
			n, ok := value.(int64)
			return ok && (n != 0 || key != "generation")
		case "labels", "annotations":
			return isMapOf(value, func(_ string, item any) bool { return isText(item) })
		case "finalizers":
			return isListOf(value, isText)
		case "ownerReferences":
			return isListOf(value, isOwner)
		}
		return false
	})
}

func isOwner(owner any) bool {
	texts := 0
	return isMapOf(owner, func(key string, value any) bool {
		switch key {
		case "apiVersion", "kind", "name", "uid":
			texts++
			return isText(value)
		case "controller", "blockOwnerDeletion":
			return value == true || value == false
		}
		return false
	}) && texts == 4
}

func isText(value any) bool {
	_, ok := value.(string)
	return ok
}

func isMapOf(value any, valid func(key string, item any) bool) bool {
	m, _ := value.(map[string]any)
	for key, item := range m {
		if !valid(key, item) {
			return false
		}
	}
	return len(m) > 0
}

func isListOf(value any, valid func(item any) bool) bool {
	list, _ := value.([]any)
	for _, item := range list {
		if !valid(item) {
			return false
		}
	}
	return len(list) > 0
}

// HasEmptyMetadata reports whether a custom resource's metadata holds an empty list or map.
func HasEmptyMetadata(object map[string]any) bool {
	metadata, _ := object["metadata"].(map[string]any)
	for _, value := range metadata {
		list, isList := value.([]any)
		items, isMap := value.(map[string]any)
		if isList && len(list) == 0 || isMap && len(items) == 0 {
			return true
		}
	}
	return false
}
