package submit

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/squall/squall/operator/api"
	"github.com/squall/squall/scenarios/catalog/internal/spark/programs/internal/conf"
)

// Submission mirrors the exported type, which documents the fields.
type Submission struct {
	Name      string
	Namespace string
	MainClass string
	Conf      map[string]string
}

// driverPod returns the pod to create, and whether to wait for its end.
func (s Submission) driverPod() (pod *corev1.Pod, wait bool, err error) {
	if problems := validation.IsDNS1123Label(s.Name); len(problems) > 0 {
		return nil, false, fmt.Errorf("application name %q: %s", s.Name, strings.Join(problems, "; "))
	}
	const k8s = "spark.kubernetes."
	name, namespace := api.DriverPodName(s.Name), cmp.Or(s.Namespace, metav1.NamespaceDefault)
	values := map[string]string{"spark.app.name": s.Name}
	maps.Copy(values, s.Conf)
	maps.Copy(values, map[string]string{"spark.app.id": s.Name, k8s + "namespace": namespace, k8s + "driver.pod.name": name})
	text, err := json.Marshal(values)
	if err != nil {
		return nil, false, err
	}
	c, err := conf.Parse(string(text))
	if err != nil {
		return nil, false, err
	}
	image := c.String(k8s+"driver.container.image", c.String(k8s+"container.image", ""))
	if image == "" {
		return nil, false, errors.New("the driver has no image; set " + k8s + "container.image")
	}
	labels := c.Prefixed(k8s + "driver.label.")
	labels[api.LabelRole], labels[api.LabelAppID] = api.RoleDriver, s.Name
	pod = &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{Name: name, Namespace: namespace, Labels: labels},
		Spec: corev1.PodSpec{
			RestartPolicy:      corev1.RestartPolicyNever,
			ServiceAccountName: c.String(k8s+"authenticate.driver.serviceAccountName", ""),
			Containers: []corev1.Container{{
				Name: api.DriverContainer, Image: image,
				Args: []string{api.RoleDriver, "--class", cmp.Or(s.MainClass, "org.apache.spark.examples.SparkPi")},
				Env:  []corev1.EnvVar{{Name: api.EnvSparkConf, Value: string(text)}},
			}},
		},
	}
	wait = c.Bool(k8s+"submission.waitAppCompletion", true)
	return pod, wait, c.Err()
}
