package sparkoperator_test

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"os"
	"strings"
	"time"

	"github.com/google/uuid"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	typedcorev1 "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/yaml"

	"github.com/squall/squall/operator/api"
	"github.com/squall/squall/sim"
)

const (
	k8s = "spark.kubernetes."
	// startUp is the time that a JVM takes to get as far as its first request.
	startUp = 2 * time.Second
)

// clientRetries are the three that Spark allows its Kubernetes client.
var clientRetries = wait.Backoff{Steps: 4, Duration: 100 * time.Millisecond, Factor: 2}

// sparkSubmit stands in for spark-submit in cluster mode. It creates the driver's pod, and does not wait for it.
func sparkSubmit(ctx context.Context, call sim.Invocation) error {
	time.Sleep(startUp)
	pod, err := driverPod(parse(call.Args))
	if err != nil {
		return err
	}
	client, err := typedcorev1.NewForConfig(sim.Current().Config())
	if err != nil {
		return err
	}
	err = retry.OnError(clientRetries, transient, func() error {
		_, err := client.Pods(pod.Namespace).Create(ctx, pod, metav1.CreateOptions{})
		return err
	})
	if refusal, is := errors.AsType[*apierrors.StatusError](err); is { // the operator looks for "code=409"
		return fmt.Errorf("code=%d: %w", refusal.ErrStatus.Code, err)
	}
	return err
}

func transient(err error) bool {
	refusal, is := errors.AsType[*apierrors.StatusError](err)
	return !is || refusal.ErrStatus.Code == http.StatusTooManyRequests || refusal.ErrStatus.Code >= http.StatusInternalServerError
}

// parse returns the main class and the --conf settings.
func parse(args []string) (class string, conf map[string]string) {
	conf = map[string]string{}
	for i, value := range args[1:] {
		switch args[i] {
		case "--class":
			class = value
		case "--conf":
			key, setting, _ := strings.Cut(value, "=")
			conf[key] = setting
		}
	}
	return class, conf
}

// driverPod hands the settings and the executors' template to Squall's driver, which reads them from its environment.
func driverPod(class string, conf map[string]string) (*corev1.Pod, error) {
	driver, driverErr := template(conf, "driver")
	executor, executorErr := template(conf, "executor")
	conf["spark.app.id"] = "spark-" + strings.ReplaceAll(uuid.NewString(), "-", "")
	settings, settingsErr := json.Marshal(conf)
	executorText, textErr := json.Marshal(executor)
	if err := errors.Join(driverErr, executorErr, settingsErr, textErr); err != nil {
		return nil, err
	}

	pod := &corev1.Pod{ObjectMeta: driver.ObjectMeta, Spec: driver.Spec}
	pod.Namespace, pod.Name = conf[k8s+"namespace"], conf[k8s+"driver.pod.name"]
	for key, value := range conf {
		if name, is := strings.CutPrefix(key, k8s+"driver.label."); is {
			metav1.SetMetaDataLabel(&pod.ObjectMeta, name, value)
		} else if name, is := strings.CutPrefix(key, k8s+"driver.annotation."); is {
			metav1.SetMetaDataAnnotation(&pod.ObjectMeta, name, value)
		}
	}
	metav1.SetMetaDataLabel(&pod.ObjectMeta, api.LabelRole, api.RoleDriver)
	metav1.SetMetaDataLabel(&pod.ObjectMeta, api.LabelAppID, conf["spark.app.id"])
	pod.Spec.RestartPolicy = corev1.RestartPolicyNever
	pod.Spec.ServiceAccountName = cmp.Or(conf[k8s+"authenticate.driver.serviceAccountName"], pod.Spec.ServiceAccountName)

	if len(pod.Spec.Containers) == 0 {
		pod.Spec.Containers = []corev1.Container{{Name: api.DriverContainer}}
	}
	container := &pod.Spec.Containers[0]
	container.Image = cmp.Or(conf[k8s+"driver.container.image"], conf[k8s+"container.image"])
	container.Args = []string{api.RoleDriver, "--class", class}
	container.Env = append(container.Env,
		corev1.EnvVar{Name: api.EnvSparkConf, Value: string(settings)}, corev1.EnvVar{Name: api.EnvExecutorTemplate, Value: string(executorText)})
	return pod, nil
}

// template reads the file that the operator wrote for a role's pods.
func template(conf map[string]string, role string) (t corev1.PodTemplateSpec, err error) {
	text, err := os.ReadFile(conf[k8s+role+".podTemplateFile"])
	if err == nil {
		err = yaml.Unmarshal(text, &t)
	}
	return t, err
}
