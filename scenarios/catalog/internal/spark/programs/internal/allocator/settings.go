package allocator

import (
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/squall/squall/operator/api"
	"github.com/squall/squall/scenarios/catalog/internal/spark/programs/internal/conf"
	"github.com/squall/squall/scenarios/catalog/internal/spark/programs/internal/policy"
	"github.com/squall/squall/scenarios/catalog/internal/spark/programs/internal/proc"
	"github.com/squall/squall/scenarios/catalog/internal/spark/programs/internal/wire"
)

// Settings is the configuration of executor allocation.
type Settings struct {
	// Initial, Min and Max bound the target. They are equal unless Dynamic is set.
	Initial, Min, Max int
	Dynamic           bool
	IdleTimeout       time.Duration
	// Viable is the fewest executors that the application can work with.
	Viable    int
	KeepsPods bool

	batchSize, maxPending, maxFailures  int
	batchDelay, unseenTimeout           time.Duration
	pollInterval, lostTimeout, validity time.Duration
}

// ReadSettings reads the settings, and leaves any errors in c.
func ReadSettings(c *conf.Conf) Settings {
	const k8s, dynamic = "spark.kubernetes.", "spark.dynamicAllocation."
	s := Settings{
		Dynamic:       c.Bool(dynamic+"enabled", false),
		IdleTimeout:   c.Duration(dynamic+"executorIdleTimeout", time.Minute, time.Second),
		KeepsPods:     !c.Bool(k8s+"executor.deleteOnTermination", true),
		batchSize:     c.Int(k8s+"allocation.batch.size", 20, 1),
		maxPending:    c.Int(k8s+"allocation.maxPendingPods", math.MaxInt32, 1),
		batchDelay:    max(c.Duration(k8s+"allocation.batch.delay", time.Second, time.Millisecond), 100*time.Millisecond),
		unseenTimeout: c.Duration(k8s+"allocation.executor.timeout", 10*time.Minute, time.Millisecond),
		pollInterval:  max(c.Duration(k8s+"executor.apiPollingInterval", 30*time.Second, time.Millisecond), time.Second),
		lostTimeout:   c.Duration(k8s+"executor.missingPodDetectDelta", 30*time.Second, time.Millisecond),
		validity:      c.Duration("spark.executor.failuresValidityInterval", 0, time.Millisecond),
	}
	s.unseenTimeout = max(s.unseenTimeout, 5*s.batchDelay)
	lowest := c.Int(dynamic+"minExecutors", 0, 0)
	if s.Dynamic {
		s.Min, s.Max = lowest, c.Int(dynamic+"maxExecutors", math.MaxInt32, max(lowest, 1))
		s.Initial = min(max(lowest, c.Int(dynamic+"initialExecutors", 0, 0), c.Int("spark.executor.instances", 0, 0)), s.Max)
	} else {
		s.Initial = c.Int("spark.executor.instances", 2, 1)
		s.Min, s.Max = s.Initial, s.Initial
	}
	s.Viable = min(max(lowest, 1), s.Max)
	configured := s.Max
	if configured == math.MaxInt32 {
		// Twice an unset maximum would be no limit at all.
		configured = s.Initial
	}
	s.maxFailures = c.Int("spark.executor.maxNumFailures", max(3, 2*configured), 0)
	return s
}

// Blueprint is an executor pod that lacks only its id.
type Blueprint struct {
	pod        corev1.Pod
	spark      int // the index of the Spark container
	prefix     string
	selector   string
	containers policy.Containers
}

// NewBlueprint combines the user's template, which may be partial or absent,
// with the configuration. Bad values of c are left in c.
func NewBlueprint(host proc.Host, c *conf.Conf, app wire.App) (*Blueprint, error) {
	var template corev1.PodTemplateSpec
	if text := host.Env(api.EnvExecutorTemplate); text != "" {
		if err := json.Unmarshal([]byte(text), &template); err != nil {
			return nil, fmt.Errorf("%s is not a pod template: %w", api.EnvExecutorTemplate, err)
		}
	}
	const k8s = "spark.kubernetes."
	b := &Blueprint{
		prefix:   c.String(k8s+"executor.podNamePrefix", app.ID),
		selector: fmt.Sprintf("%s=%s,%s=%s", api.LabelAppID, app.ID, api.LabelRole, api.RoleExecutor),
	}
	b.pod.ObjectMeta = metav1.ObjectMeta{
		Namespace:       host.Pod.Namespace,
		Labels:          merge(template.Labels, c.Prefixed(k8s+"executor.label."), map[string]string{api.LabelAppID: app.ID, api.LabelRole: api.RoleExecutor}),
		Annotations:     merge(template.Annotations, c.Prefixed(k8s+"executor.annotation.")),
		OwnerReferences: []metav1.OwnerReference{{APIVersion: "v1", Kind: "Pod", Name: host.Pod.Name, UID: host.Pod.UID, Controller: new(true)}},
	}
	b.pod.Spec = template.Spec
	spec := &b.pod.Spec
	spec.RestartPolicy = corev1.RestartPolicyNever
	spec.NodeSelector = merge(spec.NodeSelector, c.Prefixed(k8s+"node.selector."), c.Prefixed(k8s+"executor.node.selector."))
	spec.ServiceAccountName = c.String(k8s+"authenticate.executor.serviceAccountName", spec.ServiceAccountName)
	if grace := c.Duration(k8s+"executor.terminationGracePeriodSeconds", -1, time.Second); grace >= 0 {
		spec.TerminationGracePeriodSeconds = new(int64(grace / time.Second))
	}
	if len(spec.Containers) == 0 {
		spec.Containers = []corev1.Container{{}}
	}
	named := c.String(k8s+"executor.podTemplateContainerName", api.ExecutorContainer)
	b.spark = max(0, slices.IndexFunc(spec.Containers, func(c corev1.Container) bool { return c.Name == named }))
	container := &spec.Containers[b.spark]
	fillContainer(container, c, app, host.Container.Image)
	b.containers = policy.Containers{Spark: container.Name, CheckAll: c.Bool(k8s+"executor.checkAllContainers", true)}
	return b, nil
}

func fillContainer(container *corev1.Container, c *conf.Conf, app wire.App, driverImage string) {
	const k8s = "spark.kubernetes."
	if container.Name == "" {
		container.Name = api.ExecutorContainer
	}
	if container.Image == "" {
		container.Image = driverImage
	}
	container.Image = c.String(k8s+"executor.container.image", c.String(k8s+"container.image", container.Image))
	container.Args = []string{api.RoleExecutor}
	container.Env = append(container.Env,
		corev1.EnvVar{Name: conf.EnvAppID, Value: app.ID},
		corev1.EnvVar{Name: conf.EnvDriverUID, Value: app.DriverUID},
		corev1.EnvVar{Name: conf.EnvDriverAddress, Value: app.Address})
	if text := c.String(k8s+"executor.request.cores", ""); text != "" {
		cores, err := resource.ParseQuantity(text)
		if err != nil {
			c.Reject(k8s+"executor.request.cores", "a quantity such as 1 or 500m")
		}
		container.Resources.Requests = merge(container.Resources.Requests, corev1.ResourceList{corev1.ResourceCPU: cores})
	}
	if c.Bool("spark.decommission.enabled", false) {
		if container.Lifecycle == nil {
			container.Lifecycle = &corev1.Lifecycle{}
		}
		script := c.String(k8s+"decommission.script", "/opt/decom.sh")
		container.Lifecycle.PreStop = &corev1.LifecycleHandler{Exec: &corev1.ExecAction{Command: []string{script}}}
	}
}

func merge[M ~map[K]V, K comparable, V any](layers ...M) M {
	merged := M{}
	for _, layer := range layers {
		maps.Copy(merged, layer)
	}
	return merged
}

func (b *Blueprint) name(id int) string { return fmt.Sprintf("%s-exec-%d", b.prefix, id) }

func (b *Blueprint) build(id int) *corev1.Pod {
	pod := b.pod.DeepCopy()
	pod.Name = b.name(id)
	pod.Labels[api.LabelExecutorID] = strconv.Itoa(id)
	container := &pod.Spec.Containers[b.spark]
	container.Env = append(container.Env, corev1.EnvVar{Name: conf.EnvExecutorID, Value: strconv.Itoa(id)})
	return pod
}
