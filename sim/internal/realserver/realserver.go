// Package realserver runs a real etcd and kube-apiserver, and if asked a real
// kube-controller-manager, as the reference for the simulated cluster.
//
// They listen on loopback only, read no kubeconfig of the user's, and end when
// this process does, however that happens.
package realserver

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/envtest"

	"github.com/squall/squall/sim/internal/kinds"
)

const (
	loopback     = "127.0.0.1"
	startTimeout = 2 * time.Minute
	stopTimeout  = 30 * time.Second

	controllerManager = "kube-controller-manager"
)

// ErrNoControllerManager means that the binaries lack one, as setup-envtest's do.
var ErrNoControllerManager = errors.New("there is no " + controllerManager)

// Options say what to start.
type Options struct {
	// Assets is the folder with the binaries. It defaults to $KUBEBUILDER_ASSETS.
	Assets string
	// Controllers are named as in kube-controller-manager's --controllers flag.
	// With none, it is not started.
	Controllers []string
	// ServiceAccounts turns on the admission plugin, which envtest leaves off.
	ServiceAccounts bool
	// ControllerFlags are further flags for it, such as shorter periods.
	ControllerFlags []string
}

// Server is a running control plane.
type Server struct {
	// Config and the file named by Kubeconfig are an administrator's.
	Config     *rest.Config
	Kubeconfig string

	plane    envtest.ControlPlane
	lifeline *lifeline
	manager  *exec.Cmd
}

// Start returns once the control plane is serving. The caller must Stop it.
func Start(options Options) (*Server, error) {
	assets, err := findAssets(options)
	if err != nil {
		return nil, err
	}
	line, err := newLifeline()
	if err != nil {
		return nil, err
	}
	s := &Server{lifeline: line}
	err = s.startPlane(assets, options)
	if err == nil && len(options.Controllers) > 0 {
		err = s.startControllers(assets, options)
	}
	if err != nil {
		return nil, errors.Join(fmt.Errorf("start the real control plane in %s: %w%s", assets, err, line.lastOutput()), s.Stop())
	}
	return s, nil
}

func findAssets(options Options) (string, error) {
	const advice = "set KUBEBUILDER_ASSETS to a folder with etcd and kube-apiserver (scripts/kube-assets.sh installs and prints one)"
	assets := options.Assets
	if assets == "" {
		assets = os.Getenv("KUBEBUILDER_ASSETS")
	}
	if assets == "" {
		return "", errors.New("no real API server to start: " + advice)
	}
	assets, err := filepath.Abs(assets)
	if err != nil {
		return "", err
	}
	for _, name := range []string{"etcd", "kube-apiserver"} {
		if _, err := exec.LookPath(filepath.Join(assets, name)); err != nil {
			return "", fmt.Errorf("%s has no %s that can be run: %s", assets, name, advice)
		}
	}
	if _, err := exec.LookPath(filepath.Join(assets, controllerManager)); err != nil && len(options.Controllers) > 0 {
		return "", fmt.Errorf("%w in %s", ErrNoControllerManager, assets)
	}
	return assets, nil
}

func (s *Server) startPlane(assets string, options Options) error {
	etcd, err := s.lifeline.tie(filepath.Join(assets, "etcd"))
	if err != nil {
		return err
	}
	apiServer, err := s.lifeline.tie(filepath.Join(assets, "kube-apiserver"))
	if err != nil {
		return err
	}
	folder, log := s.lifeline.folder, s.lifeline.output
	s.plane.Etcd = &envtest.Etcd{Path: etcd, DataDir: filepath.Join(folder, "data"), Err: log, StartTimeout: startTimeout, StopTimeout: stopTimeout}
	s.plane.APIServer = &envtest.APIServer{Path: apiServer, CertDir: folder, Err: log, StartTimeout: startTimeout, StopTimeout: stopTimeout}
	s.plane.APIServer.Configure().
		Set("bind-address", loopback).
		Set("advertise-address", loopback).
		// The reconciler refuses to advertise a loopback address.
		Set("endpoint-reconciler-type", "none").
		Set("service-cluster-ip-range", kinds.ServiceRange).
		// Streaming lists from the cache need progress reports that not every etcd sends.
		Set("watch-cache", "false").
		Set("etcd-compaction-interval", "0").
		Set("shutdown-watch-termination-grace-period", "1s")
	if options.ServiceAccounts {
		s.plane.APIServer.Configure().Disable("disable-admission-plugins")
	}
	if err := s.plane.Start(); err != nil {
		return err
	}
	admin, err := s.plane.AddUser(envtest.User{Name: "admin", Groups: []string{"system:masters"}}, &rest.Config{QPS: -1})
	if err != nil {
		return err
	}
	kubeconfig, err := admin.KubeConfig()
	if err != nil {
		return err
	}
	s.Config, s.Kubeconfig = admin.Config(), filepath.Join(folder, "kubeconfig")
	if err := os.WriteFile(s.Kubeconfig, kubeconfig, 0o600); err != nil {
		return err
	}
	return s.await("the default namespace", func(ctx context.Context, core *corev1client.CoreV1Client) error {
		_, err := core.Services(metav1.NamespaceDefault).Get(ctx, "kubernetes", metav1.GetOptions{})
		return err
	})
}

func (s *Server) startControllers(assets string, options Options) error {
	path, err := s.lifeline.tie(filepath.Join(assets, controllerManager))
	if err != nil {
		return err
	}
	// The flags that keep it to this machine come last, where they win.
	flags := append([]string{"--kube-api-qps=200", "--kube-api-burst=400"}, options.ControllerFlags...)
	manager := exec.Command(path, append(flags,
		"--kubeconfig="+s.Kubeconfig, "--bind-address="+loopback, "--secure-port=0", "--leader-elect=false",
		"--flex-volume-plugin-dir="+filepath.Join(s.lifeline.folder, "plugins"),
		"--service-account-private-key-file="+filepath.Join(s.lifeline.folder, "sa-signer.key"),
		// Its first service account shows that it is up.
		"--controllers=serviceaccount-controller,"+strings.Join(options.Controllers, ","),
	)...)
	manager.Stderr = s.lifeline.output
	if err := manager.Start(); err != nil {
		return err
	}
	s.manager = manager
	return s.await(controllerManager, func(ctx context.Context, core *corev1client.CoreV1Client) error {
		_, err := core.ServiceAccounts(metav1.NamespaceDefault).Get(ctx, "default", metav1.GetOptions{})
		return err
	})
}

func (s *Server) await(what string, probe func(context.Context, *corev1client.CoreV1Client) error) error {
	core, err := corev1client.NewForConfig(s.Config)
	if err != nil {
		return err
	}
	var last error
	if wait.PollUntilContextTimeout(context.Background(), 100*time.Millisecond, startTimeout, true, func(ctx context.Context) (bool, error) {
		last = probe(ctx, core)
		return last == nil, nil
	}) != nil {
		return fmt.Errorf("waited %s for %s: %w", startTimeout, what, last)
	}
	return nil
}

// EtcdURL is where etcd serves its clients.
func (s *Server) EtcdURL() *url.URL { return s.plane.Etcd.URL }

// Compact makes etcd forget every revision before this one, so that older
// watches and continue tokens expire.
func (s *Server) Compact(revision int64) error {
	request, err := json.Marshal(map[string]any{"revision": revision, "physical": true})
	if err != nil {
		return err
	}
	client := http.Client{Timeout: stopTimeout}
	response, err := client.Post(s.plane.Etcd.URL.JoinPath("v3", "kv", "compaction").String(), "application/json", bytes.NewReader(request))
	if err != nil {
		return fmt.Errorf("compact etcd: %w", err)
	}
	body, err := io.ReadAll(response.Body)
	if response.StatusCode != http.StatusOK {
		err = fmt.Errorf("compact etcd: %s: %s", response.Status, body)
	}
	return errors.Join(err, response.Body.Close())
}

// Stop ends every process and removes their files.
func (s *Server) Stop() error {
	if s.manager != nil {
		// It holds no state, and both calls fail only by saying that it is dead.
		_ = s.manager.Process.Kill()
		_ = s.manager.Wait()
		s.manager = nil
	}
	return errors.Join(s.plane.Stop(), s.lifeline.cut())
}
