package apiserver

import (
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// ExecTarget is the body of the answer to an exec that may go ahead. The streams are the client's to open.
type ExecTarget struct {
	Pod       *corev1.Pod
	Container *corev1.Container
}

// reachContainer answers a request for a pod's log, or to exec in it.
func (x *exchange) reachContainer() (*Response, error) {
	pod, found := x.server.Get(x.res.ref(x.Namespace, x.pathName)).(*corev1.Pod)
	if !found {
		return nil, apierrors.NewNotFound(pods, x.pathName)
	}
	container, err := chooseContainer(pod, x.query.Get("container"))
	if err != nil {
		return nil, err
	}
	var status corev1.ContainerStatus
	for _, s := range slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses) {
		if s.Name == container.Name {
			status = s
		}
	}
	if x.Subresource == "log" {
		return x.log(pod, container, status)
	}
	switch {
	case pod.Spec.NodeName == "":
		return nil, apierrors.NewBadRequest(fmt.Sprintf("pod %s does not have a host assigned", pod.Name))
	case status.State.Running == nil:
		return nil, failure(http.StatusInternalServerError, metav1.StatusReasonUnknown, fmt.Sprintf("unable to upgrade connection: container not found (%q)", container.Name))
	case x.server.options.CanExec == nil || !x.server.options.CanExec(container):
		return nil, x.server.unmodelled("the subresource pods/exec of the image " + container.Image + ", which needs an entry in Options.Exec")
	}
	body, err := json.Marshal(ExecTarget{pod, container})
	return &Response{Code: http.StatusOK, Header: http.Header{}, Body: body}, err
}

func chooseContainer(pod *corev1.Pod, name string) (*corev1.Container, error) {
	if name == "" && len(pod.Spec.Containers) == 1 {
		return &pod.Spec.Containers[0], nil
	}
	var names []string
	for _, container := range slices.Concat(pod.Spec.InitContainers, pod.Spec.Containers) {
		if names = append(names, container.Name); container.Name == name {
			return &container, nil
		}
	}
	if name == "" {
		return nil, apierrors.NewBadRequest(fmt.Sprintf("a container name must be specified for pod %s, choose one of: %s", pod.Name, names))
	}
	return nil, apierrors.NewBadRequest(fmt.Sprintf("container %s is not valid for pod %s", name, pod.Name))
}

func (x *exchange) log(pod *corev1.Pod, container *corev1.Container, status corev1.ContainerStatus) (*Response, error) {
	options := corev1.PodLogOptions{
		Container: container.Name, Follow: x.flag("follow"), Previous: x.flag("previous"), Timestamps: x.flag("timestamps"),
		SinceSeconds: x.number("sinceSeconds"), TailLines: x.number("tailLines"), LimitBytes: x.number("limitBytes"),
	}
	if since, err := time.Parse(time.RFC3339, x.query.Get("sinceTime")); err == nil {
		options.SinceTime = &metav1.Time{Time: since}
	}
	hasRun := status.LastTerminationState.Terminated != nil
	switch {
	case pod.Spec.NodeName == "":
		return &Response{Code: http.StatusNoContent, Header: http.Header{}}, nil
	case options.Previous && !hasRun:
		return nil, apierrors.NewBadRequest(fmt.Sprintf("previous terminated container %q in pod %q not found", container.Name, pod.Name))
	case status.State.Running == nil && status.State.Terminated == nil && !hasRun:
		return nil, apierrors.NewBadRequest(fmt.Sprintf("container %q in pod %q is waiting to start", container.Name, pod.Name))
	case options.Follow && status.State.Running != nil:
		return nil, x.server.unmodelled("following the log of a running container")
	}
	text, known := "", false
	if x.server.options.ReadLog != nil {
		text, known = x.server.options.ReadLog(pod, container, options)
	}
	if !known {
		return nil, x.server.unmodelled("the subresource pods/log of the image " + container.Image + ", which needs an entry in Options.Logs")
	}
	if lines := slices.Collect(strings.Lines(text)); options.TailLines != nil {
		text = strings.Join(lines[max(int64(len(lines))-*options.TailLines, 0):], "")
	}
	if options.LimitBytes != nil {
		text = text[:min(int64(len(text)), *options.LimitBytes)]
	}
	return &Response{Code: http.StatusOK, Header: http.Header{"Content-Type": {"text/plain"}}, Body: []byte(text)}, nil
}

// number reads a parameter that counts something, or returns nil.
func (r *Request) number(name string) *int64 {
	if n, err := strconv.ParseInt(r.query.Get(name), 10, 64); err == nil && n >= 0 {
		return &n
	}
	return nil
}
