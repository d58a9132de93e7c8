package sim

import (
	"fmt"
	"slices"
	"strings"
	"sync"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/squall/squall/internal/manifest"
	"github.com/squall/squall/internal/suggest"
	"github.com/squall/squall/sim/internal/apiserver"
	"github.com/squall/squall/sim/internal/cluster"
	"github.com/squall/squall/sim/trace"
)

// installs are what a world starts with.
type installs struct {
	crds    []*apiserver.CRD
	objects []manifest.Document
}

// parsedInstalls is keyed by content, so that a large CRD is parsed once per process.
var parsedInstalls sync.Map // installSource to installs

type installSource struct{ name, text string }

func loadInstalls(options Options) (installs, error) {
	var all installs
	for i, path := range slices.Concat(options.CRDs, options.Install) {
		found, err := loadPath(path)
		if err != nil {
			return all, err
		}
		if i >= len(options.CRDs) {
			all.objects = append(all.objects, found.objects...)
		} else if len(found.crds) == 0 {
			return all, fmt.Errorf("%s: holds no CustomResourceDefinition", path)
		}
		all.crds = append(all.crds, found.crds...)
	}
	for i, text := range options.InstallYAML {
		if err := all.add(installSource{fmt.Sprintf("InstallYAML[%d]", i), text}); err != nil {
			return all, err
		}
	}
	for _, part := range options.Disable {
		if !slices.Contains(cluster.Parts(), part) {
			return all, fmt.Errorf("cannot disable %q%s: the cluster's parts are %s",
				part, suggest.Nearest(part, cluster.Parts()), strings.Join(cluster.Parts(), ", "))
		}
	}
	return all, nil
}

func loadPath(path string) (installs, error) {
	var found installs
	files, err := manifest.Files(path)
	if err != nil {
		return found, err
	}
	for _, file := range files {
		data, err := manifest.ReadFile(file)
		if err != nil {
			return found, err
		}
		if err := found.add(installSource{file, string(data)}); err != nil {
			return found, err
		}
	}
	return found, nil
}

func (in *installs) add(source installSource) error {
	parsed, known := parsedInstalls.Load(source)
	if !known {
		fresh, err := parseInstalls(source)
		if err != nil {
			return err
		}
		parsed = fresh
		parsedInstalls.Store(source, fresh)
	}
	in.crds = append(in.crds, parsed.(installs).crds...)
	in.objects = append(in.objects, parsed.(installs).objects...)
	return nil
}

func parseInstalls(source installSource) (installs, error) {
	var found installs
	documents, err := manifest.Parse(source.name, []byte(source.text))
	if err != nil {
		return found, err
	}
	for _, document := range documents {
		if document.Object.GetKind() != "CustomResourceDefinition" {
			found.objects = append(found.objects, document)
			continue
		}
		data, err := document.Object.MarshalJSON()
		if err != nil {
			return found, document.Errorf("%w", err)
		}
		crd, err := apiserver.LoadCRD(data)
		if err != nil {
			return found, document.Refused(err)
		}
		found.crds = append(found.crds, crd)
	}
	return found, nil
}

// clusterAPI notes the refusals that a real controller would show only in an Event.
type clusterAPI struct {
	cluster.API
	world *World
}

func (c *clusterAPI) Create(actor string, ref trace.Ref, object trace.Object) (trace.Object, error) {
	created, err := c.API.Create(actor, ref, object)
	if apierrors.IsInvalid(err) || apierrors.IsForbidden(err) && !apierrors.HasStatusCause(err, corev1.NamespaceTerminatingCause) {
		// A generated name would make each retry a new note.
		if first := actor + " could not create " + ref.Resource; !c.world.remarks[first] {
			c.world.remarks[first] = true
			c.world.note(first + ": " + err.Error())
		}
	}
	return created, err
}

func (w *World) buildCluster(in installs) error {
	// The server writes its first objects before New returns, and the cluster must see them.
	api := &clusterAPI{world: w}
	w.cluster = cluster.New(api, host{w}, cluster.Options{Seed: w.options.Seed, Nodes: w.options.Nodes, Disabled: w.options.Disable})
	if err := w.connectServer(in.crds); err != nil {
		return err
	}
	api.API = w.server
	if err := w.cluster.Start(); err != nil {
		return fmt.Errorf("start the cluster: %w", err)
	}
	return w.applyDocuments(installer, in.objects)
}
