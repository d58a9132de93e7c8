package squall

import (
	"encoding/json"
	"os/exec"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// kubernetesModules returns the Kubernetes project's modules that a go.mod requires.
func kubernetesModules(t *testing.T, goMod string) []string {
	output, err := exec.CommandContext(t.Context(), "go", "mod", "edit", "-json", goMod).Output()
	require.NoError(t, err)
	var file struct{ Require []struct{ Path string } }
	require.NoError(t, json.Unmarshal(output, &file))
	var modules []string
	for _, required := range file.Require {
		if strings.HasPrefix(required.Path, "k8s.io/") || strings.HasPrefix(required.Path, "sigs.k8s.io/") {
			modules = append(modules, required.Path)
		}
	}
	require.NotEmpty(t, modules)
	return modules
}

// Kubernetes' libraries compile only with others of their own release. One that
// controller-runtime does not require stays behind when a user upgrades.
func TestKubernetesLibrariesFollowControllerRuntime(t *testing.T) {
	const controllerRuntime = "sigs.k8s.io/controller-runtime"
	goMod, err := exec.CommandContext(t.Context(), "go", "list", "-m", "-f", "{{.GoMod}}", controllerRuntime).Output()
	require.NoError(t, err)
	following := append(kubernetesModules(t, strings.TrimSpace(string(goMod))), controllerRuntime)
	// Kustomize has releases of its own, and uses none of the API's types.
	following = append(following, "sigs.k8s.io/kustomize/api", "sigs.k8s.io/kustomize/kyaml")
	assert.Subset(t, following, kubernetesModules(t, "go.mod"))
}
