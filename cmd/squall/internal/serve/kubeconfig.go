package serve

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"k8s.io/client-go/tools/clientcmd"

	"github.com/squall/squall/internal/atomicfile"
)

const kubeconfigText = `apiVersion: v1
kind: Config
current-context: squall
clusters:
- name: squall
  cluster: {server: %q}
contexts:
- name: squall
  context: {cluster: squall, user: squall, namespace: default}
users:
- name: squall
  user: {}
`

// kubeconfig is a file that exists while the cluster is served.
type kubeconfig struct {
	path string
	// folder is set if it was made for the file.
	folder  string
	written bool
}

// placeKubeconfig settles where the file will go, and refuses to replace one that is not ours.
func placeKubeconfig(path string) (k kubeconfig, err error) {
	if path == "" {
		k.folder, err = os.MkdirTemp("", "squall-serve-")
		k.path = filepath.Join(k.folder, "kubeconfig")
		return k, err
	}
	if k.path, err = filepath.Abs(path); err != nil {
		return k, err
	}
	if err := replaceable(k.path); err != nil {
		return k, fmt.Errorf("--kubeconfig %s: %w", path, err)
	}
	return k, nil
}

// replaceable accepts no file, an empty one, and one that an earlier session left.
func replaceable(path string) error {
	info, err := os.Stat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil
	case err != nil:
		return err
	case !info.Mode().IsRegular():
		return errors.New("not a regular file")
	case info.Size() == 0:
		return nil
	}
	config, err := clientcmd.LoadFromFile(path)
	if err != nil || config.Clusters["squall"] == nil || len(config.Clusters) > 1 || len(config.Contexts) > 1 || len(config.AuthInfos) > 1 {
		return errors.New("the file exists and is not one that squall serve wrote; choose another path, or remove it")
	}
	return nil
}

func (k *kubeconfig) write(url string) error {
	k.written = true
	return atomicfile.WriteBytes(k.path, fmt.Appendf(nil, kubeconfigText, url))
}

// remove leaves a file that the user has added to. One left by an error only names a dead port.
func (k *kubeconfig) remove() {
	if k.folder != "" {
		_ = os.RemoveAll(k.folder)
	} else if k.written && replaceable(k.path) == nil {
		_ = os.Remove(k.path)
	}
}
