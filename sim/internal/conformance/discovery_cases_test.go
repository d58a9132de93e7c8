package conformance

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/squall/squall/sim/internal/kinds"
)

func TestDiscovery(t *testing.T) { discoverySuite.run(t) }

const (
	asAggregated   = "application/json;g=apidiscovery.k8s.io;v=v2;as=APIGroupDiscoveryList"
	asTable        = "application/json;as=Table;v=v1;g=meta.k8s.io"
	asMetadata     = ";as=PartialObjectMetadata;g=meta.k8s.io;v=v1"
	asMetadataList = ";as=PartialObjectMetadataList;g=meta.k8s.io;v=v1"
)

func (s *session) getAs(accept, path string) *reply {
	return s.do(request{method: "GET", path: path, accept: accept})
}

// find returns the member of a list in which path has this value.
func find(list any, path, want string) any {
	items, _ := list.([]any)
	if i := slices.IndexFunc(items, func(item any) bool { return lookup(item, path) == want }); i >= 0 {
		return items[i]
	}
	return nil
}

// resources records a legacy discovery document by resource, since its order means nothing.
func (s *session) resources(path string) {
	byName := map[string]any{}
	list, _ := s.get(path).pick("kind", "groupVersion").value("resources").([]any)
	for _, resource := range list {
		byName[fmt.Sprint(lookup(resource, "name"))] = resource
	}
	s.note("resources", byName)
}

// printed records what kubectl prints of an object by default, up to its age.
func (s *session) printed(path string) {
	table := s.send(request{method: "GET", path: path, accept: asTable})
	var cells []string
	for i := range table.count("columnDefinitions") {
		name := table.text(fmt.Sprint("columnDefinitions.", i, ".name"))
		if name == "Age" {
			break
		}
		cells = append(cells, name+"="+table.text(fmt.Sprint("rows.0.cells.", i)))
	}
	s.note("table of "+path, cells)
}

func builtInGroups() (cases []testCase) {
	var paths []string
	for _, kind := range kinds.All() {
		if path := "/apis/" + kind.GroupVersion().String(); kind.Group != "" && !slices.Contains(paths, path) {
			paths = append(paths, path)
		}
	}
	return []testCase{
		{name: "legacy-discovery-of-core", play: func(s *session) {
			s.get("/api").pick("kind", "versions")
			s.resources("/api/v1")
		}},
		{name: "legacy-discovery-of-groups", play: func(s *session) {
			for _, path := range append(paths, "/apis/events.k8s.io/v1", "/apis/autoscaling/v1", "/apis/apiextensions.k8s.io/v1") {
				s.resources(path)
			}
			s.get("/apis/autoscaling")
		}},
	}
}

var discoverySuite = register(suite{name: "discovery", cases: append(builtInGroups(), []testCase{
	{name: "every-group-is-served", play: func(s *session) {
		groups, _ := s.get("/apis").pick("kind").value("groups.*.name").([]any)
		served := map[string]bool{}
		for _, group := range groups {
			if name := fmt.Sprint(group); !strings.HasSuffix(name, ".test") {
				served[name] = true
			}
		}
		s.note("groups", served)
	}},
	{name: "legacy-discovery-of-definitions", play: func(s *session) {
		s.note("group", find(s.peek("/apis").value("groups"), "name", "squall.test"))
		s.get("/apis/squall.test")
		s.resources("/apis/squall.test/v1")
		s.get("/apis/squall.test/v1alpha1")
	}},
	{name: "aggregated-discovery", play: func(s *session) {
		all := s.getAs(asAggregated, "/apis").pick("kind", "apiVersion")
		s.note("apps", find(all.value("items"), "metadata.name", "apps"))
		core := s.getAs(asAggregated, "/api").pick("kind", "items.0.versions.0.version")
		s.note("config maps", find(core.value("items.0.versions.0.resources"), "resource", "configmaps"))
		custom := find(all.value("items"), "metadata.name", "squall.test")
		s.note("versions", lookup(custom, "versions.*.version"))
		s.note("widgets", find(lookup(custom, "versions.0.resources"), "resource", "widgets"))
	}},
	{name: "version-and-health", play: func(s *session) {
		s.get("/version").pick("major", "minor")
		s.get("/readyz")
	}},
	{name: "open-api", play: func(s *session) {
		for _, group := range []struct{ path, object string }{
			{"apis/apps/v1", "/apis/apps/v1/namespaces/{namespace}/deployments/{name}"},
			{"apis/squall~test/v1", "/apis/squall~test/v1/namespaces/{namespace}/widgets/{name}"},
		} {
			var url string
			s.eventually(group.path, func() bool {
				url = s.peek("/openapi/v3").text("paths." + group.path + ".serverRelativeURL")
				return url != ""
			})
			// kubectl looks here before it leaves validation to the server.
			patch := s.peek(url).value("paths." + group.object + ".patch")
			s.note(group.path, []any{lookup(patch, "x-kubernetes-group-version-kind"), lookup(find(lookup(patch, "parameters"), "name", "fieldValidation"), "in")})
		}
	}},
	{name: "metadata-only", play: func(s *session) {
		for _, resource := range []string{"configmaps", "widgets"} {
			s.given(resource, bare("a"))
			for _, encoding := range []string{asJSON, asProtobuf} {
				s.getAs(encoding+asMetadata, resource+"/a")
				s.getAs(encoding+asMetadataList, resource)
			}
		}
	}},
	{name: "metadata-only-watches-and-patches", play: func(s *session) {
		s.given("widgets", withSpec("a", `size: 2`))
		s.do(request{method: "PATCH", path: "widgets/a", body: `metadata: {labels: {k: v}}`, contentType: mergePatch, accept: asJSON + asMetadata})
		s.watchAs(asJSON+asMetadata, "widgets").read(1)
		s.watchAs(asProtobuf+asMetadata, "widgets").read(1)
	}},
	{name: "table-of-custom-resources", play: func(s *session) {
		s.given("widgets", withSpec("a", `size: 2`))
		s.getAs(asTable, "widgets")
		s.getAs(asTable, "widgets/a?includeObject=None")
		s.getAs(asTable, "widgets/a?includeObject=Object").pick("rows.0.object")
	}},
	{name: "table-of-built-in-kinds", play: func(s *session) {
		for _, resource := range []string{"configmaps", "secrets", "services", "deployments", "replicasets", "statefulsets", "persistentvolumeclaims",
			"poddisruptionbudgets", "networkpolicies", "leases"} {
			s.given(resource, named("a", smallest[resource]))
			s.printed(resource + "/a")
		}
		s.givenBoundClaim("bound")
		s.printed("persistentvolumeclaims/bound")
		s.printed("namespaces/$ns")
	}},
	{name: "table-of-pods", play: func(s *session) {
		s.given("pods", withSpec("a", `nodeName: one, initContainers: [{name: i, image: i}], `+oneContainer))
		s.printed("pods/a")
		for _, status := range []string{
			`initContainerStatuses: [{name: i, state: {running: {}}}]`,
			`initContainerStatuses: [{name: i, restartCount: 2, state: {waiting: {reason: CrashLoopBackOff}}}]`,
			`initContainerStatuses: [{name: i, state: {terminated: {exitCode: 1, reason: Error}}}]`,
			`initContainerStatuses: [{name: i, state: {terminated: {exitCode: 0}}}], containerStatuses: [{name: c, state: {waiting: {reason: ErrImagePull}}}]`,
			`phase: Running, containerStatuses: [{name: c, ready: true, restartCount: 1, state: {running: {}}}]`,
			`containerStatuses: [{name: c, state: {terminated: {exitCode: 137}}}]`,
		} {
			s.arrange("pods/a/status", `status: {`+status+`}`)
			s.printed("pods/a")
		}
		s.succeed(request{method: "DELETE", path: "pods/a"})
		s.printed("pods/a")
	}},
	{name: "table-has-no-wide-columns", differs: &difference{reason: "only the default columns are served", lines: `columnDefinitions`}, play: func(s *session) {
		s.given("pods", withSpec("a", oneContainer))
		s.getAs(asTable, "pods").pick("kind", "metadata", "columnDefinitions.*.name", "rows.0.object")
	}},
}...)})
