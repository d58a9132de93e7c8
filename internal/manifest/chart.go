package manifest

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
)

// Deployed is [Sources] for what installs an operator, where a path may also be a
// Helm chart. values are files for every chart.
func Deployed(paths, values []string) (all []Source, err error) {
	charts := 0
	for _, path := range paths {
		read := Sources
		if _, err := os.Stat(filepath.Join(path, "Chart.yaml")); err == nil || filepath.Ext(path) == ".tgz" {
			read = func(path string) ([]Source, error) { return chart(path, values) }
			charts++
		}
		sources, err := read(path)
		if err != nil {
			return nil, err
		}
		all = append(all, sources...)
	}
	if len(values) > 0 && charts == 0 {
		return nil, errors.New("there are Helm values, but nothing to deploy is a chart: a chart is a folder with a Chart.yaml")
	}
	return all, nil
}

// kubeVersion is the simulated cluster's. Left alone, helm tells a chart the one that it was built for.
const kubeVersion = "v1.34.3"

// renderedCharts spare each run a process, and keep a chart's random values the same.
var renderedCharts sync.Map // the folder and the arguments, to Source

// chart uses the user's helm, whose library would bring its own versions of Kubernetes.
func chart(path string, values []string) ([]Source, error) {
	absolute, err := filepath.Abs(path)
	if err != nil {
		return nil, plain(path, err)
	}
	args := []string{"template", "operator", absolute, "--namespace=default", "--include-crds", "--no-hooks", "--kube-version=" + kubeVersion}
	for _, file := range values {
		if _, err := os.Stat(file); err != nil { // helm would fetch a URL
			return nil, plain(file, err)
		}
		args = append(args, "--values", file)
	}
	key := strings.Join(args, "\x00")
	if source, known := renderedCharts.Load(key); known {
		return []Source{source.(Source)}, nil
	}
	var complaint bytes.Buffer
	helm := exec.Command("helm", args...)
	helm.Stderr = &complaint
	text, err := helm.Output()
	if errors.Is(err, exec.ErrNotFound) {
		return nil, fmt.Errorf("%s is a Helm chart, and helm is not on PATH: install it, or give what `helm template` prints", path)
	} else if err != nil {
		return nil, fmt.Errorf("%s: helm cannot render the chart (%w): %s", path, err, strings.TrimSpace(complaint.String()))
	}
	source, _ := renderedCharts.LoadOrStore(key, Source{Name: path + " (as helm renders it)", Text: string(text)})
	return []Source{source.(Source)}, nil
}
