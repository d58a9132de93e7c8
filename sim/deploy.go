package sim

import (
	"cmp"
	"fmt"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/kubernetes/scheme"

	"github.com/squall/squall/internal/exact"
	"github.com/squall/squall/internal/manifest"
	"github.com/squall/squall/sim/internal/ambient"
	"github.com/squall/squall/sim/internal/deploy"
	"github.com/squall/squall/sim/trace"
)

// accountFolder is where a pod finds its service account.
const accountFolder = "/var/run/secrets/kubernetes.io/serviceaccount"

// setting is what one process is started with.
type setting struct {
	deploy.Container
	paths deploy.Paths
}

func (in *installs) addDeployed(options Options) error {
	if namespace, name, _ := strings.Cut(options.ServiceAccount, "/"); options.ServiceAccount != "" && (namespace == "" || name == "") {
		return fmt.Errorf("the service account %q must be written as namespace/name", options.ServiceAccount)
	}
	sources, err := manifest.Deployed(options.Deploy, options.HelmValues)
	if err != nil {
		return err
	}
	var found installs
	for _, source := range sources {
		if err := found.add(source); err != nil {
			return err
		}
	}
	if len(options.Deploy) > 0 && len(found.crds)+len(found.objects) == 0 {
		return fmt.Errorf("%s: holds no Kubernetes objects", strings.Join(options.Deploy, ", "))
	}
	in.crds, in.places = append(in.crds, found.crds...), append(in.places, found.places...)
	in.shipsWebhooks = slices.ContainsFunc(found.objects, manifest.Document.ConfiguresWebhooks) || slices.ContainsFunc(found.crds, convertsByWebhook)
	names := make([]string, len(options.Operators))
	for i, operator := range options.Operators {
		names[i] = operator.Name
	}
	in.deployments, in.deployed, err = deploy.Assign(found.objects, names)
	return err
}

// install passes over what Options.Deploy has for something that this cluster lacks.
func (w *World) install(in installs) error {
	for _, d := range in.deployments {
		if d == nil {
			continue
		}
		if err := w.server.CheckFields(d.Object); err != nil {
			return d.Refused(err)
		}
		if err := w.ensureNamespace(d.Object.DeepCopy()); err != nil {
			return d.Refused(err)
		}
	}
	var objects, webhooks []manifest.Document
	for _, d := range in.deployed {
		kind := d.Object.GroupVersionKind().GroupKind()
		if _, _, known := w.server.Resource(kind); !known && !isMistaken(d.Object.GroupVersionKind()) {
			w.note(fmt.Sprintf("the %s %s is passed over, as the cluster has no such kind", kind, d.Object.GetName()))
		} else if !known {
			return d.Errorf("Kubernetes has no kind %s in %s", kind.Kind, d.Object.GetAPIVersion())
		} else if d.ConfiguresWebhooks() {
			webhooks = append(webhooks, d)
		} else {
			objects = append(objects, d)
		}
	}
	// Webhooks come last, as their operator is not there yet to admit the rest.
	return w.applyDocuments(installer, slices.Concat(objects, in.objects, webhooks))
}

// isMistaken reports whether no add-on could bring a kind, as its group is Kubernetes' own.
// Passing over a misspelt Deployment would leave its roles unenforced.
func isMistaken(kind schema.GroupVersionKind) bool {
	const removedGroup = "extensions"
	return kind.Group == removedGroup || scheme.Scheme.IsGroupRegistered(kind.Group) && len(scheme.Scheme.VersionsForGroupKind(kind.GroupKind())) == 0
}

// namespace is the one that an operator runs in.
func (id *identity) namespace() string {
	if id.deployment != nil {
		return id.deployment.Namespace
	}
	namespace, _, _ := strings.Cut(id.account, "/")
	return cmp.Or(namespace, metav1.NamespaceSystem)
}

func (id *identity) deploymentName() string {
	if id.deployment == nil {
		return ""
	}
	return id.deployment.File + " " + id.deployment.Name
}

// takeGlobals gives the process its environment and runs more, if any, on the driver. Both
// are shared with other processes, so it waits until those are idle, and starts next.
func (p *Process) takeGlobals(more func()) {
	ready := make(chan struct{})
	p.post(func() {
		p.world.after(0, func() {
			if p.dead {
				return
			}
			if p.setting == nil {
				p.prepareSetting()
			}
			for name, value := range p.setting.Env {
				ambient.Setenv(name, value)
			}
			if more != nil {
				more()
			}
			close(ready)
		})
	})
	select {
	case <-ready:
	case <-p.severed:
		runtime.Goexit()
	}
}

func (p *Process) prepareSetting() {
	w, s := p.world, &setting{Container: deploy.Container{Args: []string{p.group}, Env: map[string]string{}}}
	if p.deployment != nil {
		var absent []string
		s.Container, absent = p.deployment.Resolve(p.name, w.server.Get)
		for _, thing := range absent {
			w.note(fmt.Sprintf("%s starts without %s, which this cluster lacks", p.group, thing))
		}
	}
	for name := range s.Env {
		if ambient.Reserved(name) {
			delete(s.Env, name)
		}
	}
	if exact.Enabled() { // enough for rest.InClusterConfig
		s.Env["KUBERNETES_SERVICE_HOST"], s.Env["KUBERNETES_SERVICE_PORT"] = ambient.APIHost, "443"
		s.Mounts = append(s.Mounts, deploy.Mount{Path: accountFolder, Files: map[string][]byte{"namespace": []byte(p.namespace()), "token": []byte("simulated")}})
	}
	var err error
	if s.paths, err = s.Mount(filepath.Join(ambient.Home(), fmt.Sprint("volumes-", p.serial))); err != nil {
		w.unmodelled(fmt.Sprintf("the volumes of %s: %v", p.group, err))
	}
	if !exact.Enabled() {
		for _, path := range s.Redirect(s.paths) {
			w.note(fmt.Sprintf("%s cannot see its volume at %s on the stock runtime; if it needs that, use `squall test`", p.group, path))
		}
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.setting = s
}

// refreshMounts shows a change to a ConfigMap or a Secret to the operators that mount it.
func (w *World) refreshMounts(changed trace.Ref) {
	for _, p := range w.roster.live {
		if p.deployment == nil || p.deployment.Namespace != changed.Namespace || p.setting == nil {
			continue
		}
		w.after(0, func() { // once the server has finished this write
			later, _ := p.deployment.Resolve(p.name, w.server.Get)
			if err := p.setting.Refresh(later, p.setting.paths); err != nil {
				w.unmodelled(fmt.Sprintf("the volumes of %s: %v", p.group, err))
			}
		})
	}
}
