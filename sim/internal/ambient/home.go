package ambient

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"

	"k8s.io/client-go/tools/clientcmd"
)

// APIHost is the simulated API server's. It can never resolve, should a request somehow
// take a real transport.
const APIHost = "kubernetes.invalid"

const kubeconfig = `{"apiVersion": "v1", "kind": "Config", "current-context": "squall",
"clusters": [{"name": "squall", "cluster": {"server": "https://` + APIHost + `"}}],
"users": [{"name": "squall", "user": {"auth-provider": {"name": "` + providerName + `"}}}],
"contexts": [{"name": "squall", "context": {"cluster": "squall", "user": "squall"}}]}
`

// homeVariables name folders under a home, on one system or another.
var homeVariables = map[string]string{
	"HOME": "", "USERPROFILE": "", "XDG_CACHE_HOME": ".cache", "LocalAppData": ".cache", "XDG_CONFIG_HOME": ".config",
	"AppData": ".config", "XDG_DATA_HOME": ".local/share", "XDG_STATE_HOME": ".local/state",
}

var home atomic.Pointer[string]

// Home returns the run's home folder, which goes when the run ends.
func Home() string { return *home.Load() }

// makeHome gives the run an empty home, but for a kubeconfig that leads to the simulated cluster.
func makeHome() (undo []func(), err error) {
	folder, err := os.MkdirTemp("", "squall-home-")
	if err != nil {
		return nil, fmt.Errorf("make a home folder for the run: %w", err)
	}
	remove := func() { _ = os.RemoveAll(folder) } // what cannot be removed is in nobody's way
	config := filepath.Join(folder, ".kube", "config")
	if err = os.Mkdir(filepath.Dir(config), 0o700); err == nil {
		err = os.WriteFile(config, []byte(kubeconfig), 0o600)
	}
	if err != nil {
		remove()
		return nil, fmt.Errorf("write the run's kubeconfig: %w", err)
	}
	home.Store(&folder)
	undo = []func(){remove, swap(&clientcmd.RecommendedHomeFile, config), setenv("KUBECONFIG", config), setenv("KUBERNETES_SERVICE_HOST", "")}
	for name, below := range homeVariables {
		undo = append(undo, setenv(name, filepath.Join(folder, below)))
	}
	return undo, nil
}

// withoutHome keeps the folder's random name out of the trace.
func withoutHome(text string) string {
	if folder := home.Load(); folder != nil {
		return strings.ReplaceAll(text, *folder, "$HOME")
	}
	return text
}
