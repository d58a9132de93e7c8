package deploy

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
)

// Paths maps each mount's path in the container to where it really is.
type Paths map[string]string

// Mount writes the container's volumes into a new folder.
func (c Container) Mount(folder string) (Paths, error) {
	paths := Paths{}
	for i, mount := range c.Mounts {
		root := filepath.Join(folder, strconv.Itoa(i))
		if err := mount.write(root); err != nil {
			return nil, fmt.Errorf("mount %s: %w", mount.Path, err)
		}
		paths[mount.Path] = filepath.Join(root, mount.SubPath)
	}
	return paths, nil
}

// Refresh brings the mounts up to those of a later [Deployment.Resolve], as a kubelet does for
// ConfigMaps and Secrets. It leaves one with a subPath as it was.
func (c Container) Refresh(later Container, paths Paths) error {
	for i, mount := range later.Mounts {
		if mount.SubPath != "" || maps.EqualFunc(mount.Files, c.Mounts[i].Files, bytes.Equal) {
			continue
		}
		c.Mounts[i] = mount
		if err := errors.Join(os.RemoveAll(paths[mount.Path]), mount.write(paths[mount.Path])); err != nil {
			return fmt.Errorf("mount %s: %w", mount.Path, err)
		}
	}
	return nil
}

func (m Mount) write(folder string) error {
	if err := os.MkdirAll(folder, 0o700); err != nil {
		return err
	}
	root, err := os.OpenRoot(folder) // keeps a path with .. inside
	if err != nil {
		return err
	}
	defer func() { _ = root.Close() }()
	for name, content := range m.Files {
		if err = root.MkdirAll(filepath.Dir(name), 0o700); err == nil {
			err = root.WriteFile(name, content, 0o600)
		}
		if err != nil {
			return err
		}
	}
	if _, isFile := m.Files[m.SubPath]; m.SubPath != "" && !isFile {
		return root.MkdirAll(m.SubPath, 0o700)
	}
	return nil
}

// Real returns where a path is, if it is in a mount. Otherwise it returns the path.
func (p Paths) Real(path string) string {
	for mount := path; strings.HasPrefix(mount, "/"); mount = mount[:strings.LastIndexByte(mount, '/')] {
		if place, found := p[mount]; found {
			return place + path[len(mount):]
		}
	}
	return path
}

// Redirect changes the arguments and variables that name a mounted path, for a runtime
// that cannot redirect the files themselves. It returns the mounts that none of them names.
func (c Container) Redirect(paths Paths) (unnamed []string) {
	for i, arg := range c.Args[1:] {
		value := strings.IndexByte(arg, '=') + 1
		c.Args[i+1] = arg[:value] + paths.Real(arg[value:])
	}
	for name, value := range c.Env {
		c.Env[name] = paths.Real(value)
	}
	values := slices.AppendSeq(slices.Clone(c.Args), maps.Values(c.Env))
	for _, mount := range c.Mounts {
		if !slices.ContainsFunc(values, func(value string) bool { return strings.Contains(value, paths[mount.Path]) }) {
			unnamed = append(unnamed, mount.Path)
		}
	}
	return unnamed
}
