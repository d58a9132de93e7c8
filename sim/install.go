package sim

import (
	"fmt"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"sync"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/squall/squall/internal/manifest"
	"github.com/squall/squall/internal/text/suggest"
	"github.com/squall/squall/sim/internal/apiserver"
	"github.com/squall/squall/sim/internal/cluster"
	"github.com/squall/squall/sim/internal/deploy"
	"github.com/squall/squall/sim/trace"
)

// installs are what a world starts with.
type installs struct {
	crds    []*apiserver.CRD
	objects []manifest.Document
	// places has where each of crds was read.
	places []manifest.Place
	// deployed are the objects of Options.Deploy, and deployments has each operator's own or nil.
	deployed    []manifest.Document
	deployments []*deploy.Deployment
	// shipsWebhooks is whether Options.Deploy has a webhook, for admission or conversion.
	shipsWebhooks bool
}

// parsedInstalls is keyed by content, so that a large CRD is parsed once per process.
var parsedInstalls sync.Map // manifest.Source to installs

func loadInstalls(options Options) (installs, error) {
	var all installs
	if err := all.addDeployed(options); err != nil {
		return all, err
	}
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
		all.crds, all.places = append(all.crds, found.crds...), append(all.places, found.places...)
	}
	for i, text := range options.InstallYAML {
		if err := all.add(manifest.Source{Name: fmt.Sprintf("InstallYAML[%d]", i), Text: text}); err != nil {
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
	sources, err := manifest.Sources(path)
	if err != nil {
		return found, err
	}
	for _, source := range sources {
		if err := found.add(source); err != nil {
			return found, err
		}
	}
	return found, nil
}

func (in *installs) add(source manifest.Source) error {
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
	in.places = append(in.places, parsed.(installs).places...)
	in.objects = append(in.objects, parsed.(installs).objects...)
	return nil
}

func parseInstalls(source manifest.Source) (installs, error) {
	var found installs
	documents, err := source.Documents()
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
		found.crds, found.places = append(found.crds, crd), append(found.places, document.Place)
	}
	return found, nil
}

// replacements names each object that two different manifests give. The later one wins.
func (in *installs) replacements() (notes []string) {
	type version struct {
		manifest.Place
		content any
	}
	seen := map[string]version{}
	add := func(name string, later version) {
		if earlier, twice := seen[name]; twice && !reflect.DeepEqual(earlier.content, later.content) {
			notes = append(notes, fmt.Sprintf("%s is installed twice: %s:%d replaces %s:%d; if it is a patch, give a folder with a kustomization",
				name, filepath.Base(later.File), later.Line, filepath.Base(earlier.File), earlier.Line))
		}
		seen[name] = later
	}
	for i, crd := range in.crds {
		add("the CustomResourceDefinition "+crd.Name(), version{in.places[i], &crd.Object.Spec})
	}
	for _, d := range slices.Concat(in.deployed, in.objects) {
		if name := d.Object.GetName(); name != "" {
			namespace := strings.TrimPrefix(d.Object.GetNamespace()+"/", corev1.NamespaceDefault+"/")
			add("the "+d.Object.GetKind()+" "+strings.TrimPrefix(namespace+name, "/"), version{d.Place, d.Object})
		}
	}
	return notes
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
	for _, text := range in.replacements() {
		w.note(text)
	}
	return w.install(in)
}
