package conformance

import (
	"fmt"
	"maps"
	"reflect"
	"slices"
)

// compare lists, a line each, where other's answers depart from the real ones.
func compare(real, other transcript, otherName string) (lines []string) {
	for i := range max(len(real), len(other)) {
		if i >= len(real) || i >= len(other) || real[i].Step != other[i].Step {
			return append(lines, fmt.Sprintf("#%d: real %s, %s %s", i+1, stepAt(real, i), otherName, stepAt(other, i)))
		}
		want, got := real[i], other[i]
		report := func(path string, want, got any) {
			lines = append(lines, fmt.Sprintf("#%d %s: %s: real %s, %s %s", i+1, real[i].Step, path, show(want), otherName, show(got)))
		}
		if want.Code != got.Code {
			report("code", fmt.Sprint(want.Code, " ", lookup(want.Body, "message")), fmt.Sprint(got.Code, " ", lookup(got.Body, "message")))
			continue
		}
		if !slices.Equal(want.Headers, got.Headers) {
			report("headers", want.Headers, got.Headers)
		}
		compareValues("body", want.Body, got.Body, report)
	}
	return lines
}

func stepAt(answers transcript, i int) string {
	if i >= len(answers) {
		return "has no more steps"
	}
	return answers[i].Step
}

// absent stands for a missing key, which is not the same as null.
type absent struct{}

func show(value any) string {
	const limit = 700
	if value == (absent{}) {
		return "absent"
	}
	text := toJSON(value)
	if len(text) > limit {
		return text[:limit] + "..."
	}
	return text
}

func compareValues(path string, want, got any, report func(path string, want, got any)) {
	wantObject, isObject := want.(map[string]any)
	gotObject, alsoObject := got.(map[string]any)
	wantList, isList := want.([]any)
	gotList, alsoList := got.([]any)
	switch {
	case isObject && alsoObject:
		both := maps.Clone(wantObject)
		maps.Copy(both, gotObject)
		for _, key := range slices.Sorted(maps.Keys(both)) {
			compareValues(path+"."+key, member(wantObject, key), member(gotObject, key), report)
		}
	case isList && alsoList && len(wantList) == len(gotList):
		for i := range wantList {
			compareValues(fmt.Sprint(path, ".", i), wantList[i], gotList[i], report)
		}
	case !reflect.DeepEqual(want, got):
		report(path, want, got)
	}
}

func member(object map[string]any, key string) any {
	if value, ok := object[key]; ok {
		return value
	}
	return absent{}
}
