package edits_test

import (
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	jsonpatch "github.com/evanphx/json-patch/v5"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"github.com/squall/squall/internal/samples/edits"
)

func parseSchema(t *testing.T, text string) *apiextensionsv1.JSONSchemaProps {
	schema := &apiextensionsv1.JSONSchemaProps{}
	require.NoError(t, yaml.UnmarshalStrict([]byte(text), schema))
	return schema
}

// withSpec takes the spec's properties.
func withSpec(t *testing.T, properties string) *apiextensionsv1.JSONSchemaProps {
	return parseSchema(t, "{type: object, properties: {spec: {type: object, properties: {"+properties+"}}}}")
}

func sample(t *testing.T, spec string) *unstructured.Unstructured {
	object := &unstructured.Unstructured{}
	require.NoError(t, yaml.Unmarshal([]byte("{apiVersion: example.com/v1, kind: App, metadata: {name: a}, spec: {"+spec+"}}"), object))
	return object
}

func patched(t *testing.T, object *unstructured.Unstructured, patch map[string]any) *unstructured.Unstructured {
	before, err := json.Marshal(object)
	require.NoError(t, err)
	data, err := json.Marshal(patch)
	require.NoError(t, err)
	after, err := jsonpatch.MergePatch(before, data)
	require.NoError(t, err)
	result := &unstructured.Unstructured{}
	require.NoError(t, result.UnmarshalJSON(after))
	return result
}

var marker = regexp.MustCompile(`squall-[a-z]{0,4}[0-9a-f]{3}`)

// brief gives each edit as its verb and its patch of the spec, with M for a marker.
func brief(t *testing.T, all []edits.Edit) []string {
	var lines []string
	for _, edit := range all {
		patch, err := json.Marshal(edit.Patch["spec"])
		require.NoError(t, err)
		lines = append(lines, edit.What+" "+marker.ReplaceAllString(strings.ReplaceAll(string(patch[1:len(patch)-1]), `"`, ""), "M"))
	}
	return lines
}

const (
	text    = "{type: string}"
	integer = "{type: integer}"
	boolean = "{type: boolean}"
	textMap = "{type: object, additionalProperties: {type: string}}"
	groups  = "{type: array, items: {type: object, required: [size], properties: {name: {type: string}, size: {type: integer, minimum: 1, maximum: 1}}}}"
)

func TestEditsOfEachType(t *testing.T) {
	for name, c := range map[string]struct {
		properties, spec string
		want             []string
	}{
		"a list of optional settings":  {"sinks: {type: array, items: {type: object, properties: {url: " + text + "}}}", "", []string{"set sinks:[{}]"}},
		"a list that needs an address": {"sinks: {type: array, items: {type: object, required: [url], properties: {url: " + text + "}}}", "", nil},
		"a boolean":                    {"fast: " + boolean, "fast: true", []string{"drop fast:null", "toggle fast:false"}},
		"a boolean with a default":     {"fast: {type: boolean, default: true}", "", []string{"toggle fast:false"}},
		"a boolean with no default":    {"fast: " + boolean, "", []string{"set fast:true", "set fast:false"}},
		"an enum":                      {"level: {type: string, enum: ['', low, mid, high]}", "level: mid", []string{"drop level:null", "change level:low", "change level:high"}},
		"a count": {"replicas: {type: integer, minimum: 0, maximum: 7}", "replicas: 3",
			[]string{"drop replicas:null", "change replicas:4", "change replicas:2", "change replicas:0", "change replicas:7"}},
		"a count with a huge bound":  {"replicas: {type: integer, maximum: 5000}", "replicas: 1", []string{"drop replicas:null", "change replicas:2"}},
		"a fraction":                 {"ratio: {type: number, minimum: 0.25, maximum: 1}", "ratio: 0.5", []string{"drop ratio:null", "change ratio:0.25", "change ratio:1"}},
		"prose":                      {"greeting: " + text, "", []string{"set greeting:M"}},
		"prose that must be short":   {"greeting: {type: string, maxLength: 5}", "", nil},
		"a duration with a default":  {"retention: {type: string, default: 120h}", "", []string{"set retention:127h"}},
		"an image":                   {"image: " + text, "image: 'app:1'", []string{"drop image:null", "break image image:unpullable.squall.invalid/app:1", "break container image:crashing.squall.invalid/app:1"}},
		"meanings that are not told": {"version: " + text + ", url: " + text + ", secretName: " + text + ", timeout: " + text + ", podIndex: " + integer, "", nil},
		"an add-on":                  {"enableServiceMonitor: " + boolean + ", tls: {type: object, properties: {enabled: " + boolean + "}}", "tls: {}", []string{"drop tls:null"}},
		"a section that needs a name": {
			"backup: {type: object, properties: {enabled: " + boolean + ", bucket: " + text + "}}", "", nil},
		"required siblings": {
			"log: {type: object, required: [level], properties: {level: {type: string, enum: [info]}, color: {type: boolean, default: false}}}", "",
			[]string{"toggle log:{color:true,level:info}", "set log:{level:info}"}},
		"a required sibling that cannot be invented": {"log: {type: object, required: [file], properties: {file: " + text + ", color: " + boolean + "}}", "", nil},
		"a map": {"labels: " + textMap, "labels: {a: b, c: d}",
			[]string{"drop labels:null", "add labels:{M:M}", "change labels:{a:M}", "remove labels:{c:null}"}},
		"labels that are selected on": {"labels: " + textMap + ", selector: " + textMap, "labels: {a: b}, selector: {a: b}",
			[]string{"add labels:{M:M}", "drop selector:null"}},
		"a list": {"groups: " + groups, "groups: [{name: a, size: 1}, {name: b, size: 1}]", []string{
			"drop groups:null", "add groups:[{name:a,size:1},{name:b,size:1},{name:M,size:1}]", "remove groups:[{name:a,size:1}]", "remove groups:[{name:b,size:1}]"}},
		"an item that is referred to": {"groups: " + groups + ", leader: " + text, "groups: [{name: a, size: 1}, {name: b, size: 1}], leader: a", []string{
			"drop leader:null", "add groups:[{name:a,size:1},{name:b,size:1},{name:M,size:1}]", "remove groups:[{name:a,size:1}]"}},
		"a list that the sample lacks": {"groups: " + groups, "", []string{"set groups:[{name:M,size:1}]"}},
		"a list of references":         {"secretRefs: " + groups, "", nil},
		"a list of an enum":            {"days: {type: array, items: {type: string, enum: [mon, tue]}}", "days: [mon]", []string{"drop days:null", "add days:[mon,tue]"}},
		"a rule":                       {"replicas: {type: integer, x-kubernetes-validations: [{rule: self % 2 == 1}]}", "replicas: 3", []string{"drop replicas:null", "change replicas:1"}},
	} {
		t.Run(name, func(t *testing.T) {
			object := sample(t, c.spec)
			all := edits.For(object, withSpec(t, c.properties), edits.Options{})
			assert.ElementsMatch(t, c.want, brief(t, all))
			for _, edit := range all {
				assert.Equal(t, sample(t, c.spec), patched(t, patched(t, object, edit.Patch), edit.Undo))
				assert.Equal(t, strings.HasPrefix(edit.What, "break"), edit.Breaks)
			}
		})
	}
}

func TestCountsStayBetweenTheirSiblings(t *testing.T) {
	object := sample(t, "minReplicas: 2, replicas: 2, maxReplicas: 3")
	all := edits.For(object, withSpec(t, "minReplicas: "+integer+", replicas: "+integer+", maxReplicas: "+integer), edits.Options{})
	all = slices.DeleteFunc(all, func(edit edits.Edit) bool { return edit.What == "drop" })
	assert.ElementsMatch(t, []string{"change minReplicas:1", "change replicas:3", "change maxReplicas:4", "change maxReplicas:2"}, brief(t, all))
}

func TestImmutableFieldsAreKeptApart(t *testing.T) {
	schema := withSpec(t, `fast: {type: boolean, default: true},
		net: {type: object, x-kubernetes-validations: [{rule: self == oldSelf}], properties: {dns: {type: boolean, default: true}}},
		disk: {type: object, x-kubernetes-validations: [{rule: self.ssd == oldSelf.ssd}], default: {}, properties: {ssd: {type: boolean, default: true}}}`)
	assert.Equal(t, []string{"toggle fast:false"}, brief(t, edits.For(sample(t, ""), schema, edits.Options{})))
	assert.ElementsMatch(t, []string{"toggle net:{dns:false}", "toggle disk:{ssd:false}"}, brief(t, edits.Immutable(sample(t, ""), schema, edits.Options{})))
}

func TestOptions(t *testing.T) {
	schema := withSpec(t, "version: "+text+", config: "+textMap+", groups: "+groups+", log: {type: object, properties: {color: "+boolean+", level: {type: string, enum: [a, b]}}}")
	object := sample(t, "log: {color: true}, groups: [{name: a, size: 1}]")
	with := func(options edits.Options) []string { return brief(t, edits.For(object, schema, options)) }

	assert.Equal(t, []string{"set log:{level:a}", "set log:{level:b}"}, with(edits.Options{Exclude: []string{"*.color", "spec.groups[*].size", "spec.config"}}),
		"nor is a section dropped with an excluded field in it")
	assert.Empty(t, with(edits.Options{Exclude: []string{"spec"}}))

	given := with(edits.Options{Values: map[string][]any{"spec.version": {"2.0"}, "*.level": {"b"}, "spec.groups[*].size": {9}, "spec.config.a.b": {"c"}}})
	assert.ElementsMatch(t, []string{"set version:2.0", "set log:{level:b}", "change groups:[{name:a,size:9}]", "set config:{a.b:c}"}, given[:4])
	assert.NotContains(t, given, "set log:{level:a}")
}

func TestTheListIsBoundedAndStartsWithWhatTheSampleHas(t *testing.T) {
	properties := "zoom: " + boolean + ", nodeSelector: " + textMap
	for i := range 400 {
		properties += fmt.Sprintf(", a%d: {type: object, properties: {fast%[1]d: %s}}", i, boolean)
	}
	all := edits.For(sample(t, "zoom: true"), withSpec(t, properties), edits.Options{})
	assert.Len(t, all, 300)
	assert.Equal(t, []string{"drop zoom:null", "toggle zoom:false", "set nodeSelector:{kubernetes.io/os:linux}", "set a0:{fast0:true}"}, brief(t, all[:4]))
}

func TestPathsCountAKubernetesTypeAsOne(t *testing.T) {
	schema := withSpec(t, "groups: "+groups+", config: "+textMap)
	schema.Properties["spec"].Properties["template"] = podTemplateSchema()
	assert.Equal(t, []string{"spec.config", "spec.groups[*].name", "spec.groups[*].size", "spec.template"}, edits.Paths(schema))
}

func TestASchemaThatSaysNothingGivesNoEdits(t *testing.T) {
	for _, schema := range []*apiextensionsv1.JSONSchemaProps{nil, parseSchema(t, "{type: object, x-kubernetes-preserve-unknown-fields: true}")} {
		assert.Empty(t, edits.For(sample(t, "a: b"), schema, edits.Options{}))
		assert.Empty(t, edits.Paths(schema))
	}
}

func TestNamesAreAsLongAsTheSchemaAllows(t *testing.T) {
	names := func(schema string) []string {
		return edits.Names(sample(t, ""), parseSchema(t, "{type: object, x-kubernetes-preserve-unknown-fields: true, "+schema+"}"))
	}
	free := names("")
	require.Len(t, free, 2)
	assert.Len(t, free[0], 253)
	assert.Contains(t, free[1], ".")
	assert.Len(t, names("x-kubernetes-validations: [{rule: size(self.metadata.name) <= 52}]")[0], 52)
	undotted := names("properties: {metadata: {type: object, properties: {name: {type: string, maxLength: 40, pattern: '^[a-z-]+$'}}}}")
	require.Len(t, undotted, 1)
	assert.Len(t, undotted[0], 40)
	assert.Empty(t, names(`x-kubernetes-validations: [{rule: "self.metadata.name == 'a'"}]`))
}
