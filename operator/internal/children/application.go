package children

import (
	"cmp"
	"errors"
	"fmt"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/squall/squall/operator/api"
	"github.com/squall/squall/operator/internal/policy"
)

// Application lists the children of one attempt, in the order of their creation.
type Application struct {
	// Workload is nil unless the application is queued.
	Workload *Child
	// BeforeDriver and Driver belong to the application.
	BeforeDriver []Child
	Driver       Child
	// AfterDriver belongs to the driver pod, and goes when it goes.
	AfterDriver []Child
}

// ForApplication builds the children of the current attempt. An error means that the spec cannot run.
func ForApplication(app *api.SparkApplication) (Application, error) {
	if app.Spec.DeploymentMode == "ClientMode" {
		return Application{}, errors.New("spec.deploymentMode ClientMode is not supported: use ClusterMode")
	}
	id, conf := app.AppID(), driverConf(app)
	driver, driverErr := driverTemplate(app, conf)
	executor, executorErr := decode[corev1.PodTemplateSpec]("executorSpec.podTemplateSpec", app.Spec.ExecutorSpec.PodTemplateSpec)
	if err := errors.Join(driverErr, executorErr); err != nil {
		return Application{}, err
	}
	pod := &corev1.Pod{ObjectMeta: appMeta(app, api.DriverPodName(id)), Spec: driver.Spec}
	pod.Labels, pod.Annotations = driver.Labels, driver.Annotations

	plan := Application{Driver: Child{"pods", pod}, AfterDriver: []Child{
		configMap(app, api.DriverConfigMapName(id), map[string]string{"spark-conf.json": confJSON(conf)}),
		headlessService(appMeta(app, api.DriverServiceName(id)), corev1.ServiceSpec{}, RoleLabels(id, api.RoleDriver),
			corev1.ServicePort{Name: "driver-rpc-port", Port: api.DriverPort},
			corev1.ServicePort{Name: "blockmanager", Port: 7079}, corev1.ServicePort{Name: "spark-ui", Port: 4040}),
	}}
	if HasExecutorPods(app) {
		plan.AfterDriver = append(plan.AfterDriver, ingressPolicy(appMeta(app, api.ExecutorPolicyName(id)),
			RoleLabels(id, api.RoleExecutor), policy.Peer(api.LabelAppID, id)))
	}
	for _, spec := range app.Spec.ConfigMapSpecs {
		plan.BeforeDriver = append(plan.BeforeDriver, configMap(app, spec.Name, merged(spec.Data)))
	}
	var err error
	if Queued(app) {
		plan.Workload, err = appWorkload(app, conf, driver, executor)
	}
	return plan, err
}

// RoleLabels selects the driver or the executors of one attempt.
func RoleLabels(appID, role string) map[string]string {
	return map[string]string{api.LabelAppID: appID, api.LabelRole: role}
}

// HasExecutorPods is false for an application that is attached to a cluster or runs within its driver.
func HasExecutorPods(app *api.SparkApplication) bool {
	master := app.Spec.SparkConf["spark.master"]
	return !strings.HasPrefix(master, "spark://") && !strings.HasPrefix(master, "local") &&
		!strings.HasPrefix(app.Spec.SparkConf["spark.kubernetes.driver.master"], "local")
}

// DynamicAllocation reports whether the driver chooses the number of executors.
func DynamicAllocation(app *api.SparkApplication) bool {
	return strings.EqualFold(strings.TrimSpace(app.Spec.SparkConf["spark.dynamicAllocation.enabled"]), "true")
}

func appLabels(app *api.SparkApplication) map[string]string {
	return map[string]string{api.LabelOperator: api.OperatorName, api.LabelAppName: app.Name}
}

func appMeta(app *api.SparkApplication, name string) metav1.ObjectMeta {
	return metav1.ObjectMeta{Namespace: app.Namespace, Name: name, Labels: appLabels(app)}
}

func configMap(app *api.SparkApplication, name string, data map[string]string) Child {
	return Child{"configmaps", &corev1.ConfigMap{ObjectMeta: appMeta(app, name), Data: data}}
}

func driverConf(app *api.SparkApplication) map[string]string {
	id := app.AppID()
	defaults := map[string]string{"spark.app.name": app.Name}
	restart := cmp.Or(app.Spec.ApplicationTolerations.RestartConfig.RestartPolicy, api.RestartNever)
	if restart == api.RestartNever && !DynamicAllocation(app) {
		defaults["spark.kubernetes.executor.deleteOnTermination"] = "false"
	}
	fixed := map[string]string{
		"spark.app.id":                     id,
		"spark.kubernetes.namespace":       app.Namespace,
		"spark.kubernetes.driver.pod.name": api.DriverPodName(id),
		"spark.driver.host":                api.DriverServiceName(id) + "." + app.Namespace + ".svc",
		"spark.driver.port":                strconv.Itoa(api.DriverPort),
	}
	for key, value := range appLabels(app) {
		fixed["spark.kubernetes.executor.label."+key] = value
	}
	return merged(defaults, resolveImages(app.Spec.SparkConf, app.Spec.RuntimeVersions.SparkVersion), fixed)
}

func driverTemplate(app *api.SparkApplication, conf map[string]string) (corev1.PodTemplateSpec, error) {
	pod, err := decode[corev1.PodTemplateSpec]("driverSpec.podTemplateSpec", app.Spec.DriverSpec.PodTemplateSpec)
	if err != nil {
		return pod, err
	}
	pod.Labels = merged(pod.Labels, withPrefix(conf, "spark.kubernetes.driver.label."),
		appLabels(app), RoleLabels(app.AppID(), api.RoleDriver))
	pod.Annotations = merged(pod.Annotations, withPrefix(conf, "spark.kubernetes.driver.annotation."))
	pod.Spec.RestartPolicy = corev1.RestartPolicyNever
	pod.Spec.ServiceAccountName = cmp.Or(conf["spark.kubernetes.authenticate.driver.serviceAccountName"], pod.Spec.ServiceAccountName)

	driver := container(&pod.Spec, api.DriverContainer)
	driver.Image = cmp.Or(conf["spark.kubernetes.driver.container.image"], conf[confImage])
	driver.Args = driverArgs(app.Spec)
	setJSONEnv(driver, api.EnvSparkConf, confJSON(conf))
	if template := app.Spec.ExecutorSpec.PodTemplateSpec; template != nil && len(template.Raw) > 0 {
		setJSONEnv(driver, api.EnvExecutorTemplate, string(template.Raw))
	}
	return pod, nil
}

func driverArgs(spec api.ApplicationSpec) []string {
	args := []string{api.RoleDriver}
	if spec.MainClass != "" {
		args = append(args, "--class", spec.MainClass)
	}
	for _, files := range []string{spec.Jars, spec.PyFiles} {
		if files != "" {
			args = append(args, files)
		}
	}
	return append(args, spec.DriverArgs...)
}

func withPrefix(conf map[string]string, prefix string) map[string]string {
	found := map[string]string{}
	for key, value := range conf {
		if rest, ok := strings.CutPrefix(key, prefix); ok {
			found[rest] = value
		}
	}
	return found
}

func appWorkload(app *api.SparkApplication, conf map[string]string, driver, executor corev1.PodTemplateSpec) (*Child, error) {
	meta := appMeta(app, api.WorkloadName(api.KindApplication, app.Name))
	if !HasExecutorPods(app) {
		return workload(app, meta, podSet{api.RoleDriver, 1, driver})
	}
	if DynamicAllocation(app) {
		return nil, errors.New("a queued application needs a fixed size: turn off spark.dynamicAllocation.enabled")
	}
	instances := cmp.Or(strings.TrimSpace(conf["spark.executor.instances"]), "2")
	count, err := strconv.ParseUint(instances, 10, 31)
	if err != nil {
		return nil, fmt.Errorf("spark.executor.instances is %q, which is not a number of executors", instances)
	}
	container(&executor.Spec, api.ExecutorContainer).Image = cmp.Or(conf["spark.kubernetes.executor.container.image"], conf[confImage])
	return workload(app, meta, podSet{api.RoleDriver, 1, driver}, podSet{api.RoleExecutor, int32(count), executor})
}
