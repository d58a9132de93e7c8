package spark

import (
	"context"
	"errors"
	"maps"
	"net"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/squall/squall/operator/api"
	"github.com/squall/squall/scenarios"
	"github.com/squall/squall/scenarios/catalog/internal/spark/programs"
	"github.com/squall/squall/sim"
)

const (
	submitAction = "spark-submit"
	confImage    = "spark.kubernetes.container.image"
	defaultImage = "apache/spark:" + sparkVersion
)

// containers goes by a container's part in its pod, since users build Spark images of their own.
func containers(policies programs.Policies) func(*corev1.Pod, *corev1.Container) sim.Program {
	run := func(ctx context.Context, p *sim.Process) error { return programs.Run(ctx, host(p), policies) }
	roles := []string{api.RoleDriver, api.RoleExecutor, api.RoleMaster, api.RoleWorker}
	return func(pod *corev1.Pod, c *corev1.Container) sim.Program {
		if role := pod.Labels[api.LabelRole]; slices.Contains(roles, role) && len(c.Args) > 0 && c.Args[0] == role {
			return run
		}
		return nil
	}
}

// host leaves the clock unskewed: the programs only measure waits, which no change of the time of day affects.
func host(p *sim.Process) programs.Host {
	h := programs.Host{
		Config: p.Config(), Log: p.Logger(), Listen: p.Listen, OnPreStop: p.OnPreStop, Fact: p.Fact,
		Dial: func(ctx context.Context, address string) (net.Conn, error) { return p.Dial(ctx, "tcp", address) },
	}
	if pod, container := p.Pod(); pod != nil {
		h.Pod, h.Container = pod, *container
	}
	return h
}

// submit starts the waiting client. Its arguments are name, namespace, class, and Spark's own keys.
func submit(policies programs.Policies) scenarios.Action {
	return func(w *sim.World, args map[string]string) error {
		if args["name"] == "" {
			return errors.New("args needs the application's name")
		}
		conf := map[string]string{confImage: defaultImage}
		maps.Copy(conf, args)
		for _, own := range []string{"name", "namespace", "class"} {
			delete(conf, own)
		}
		submission := programs.Submission{Name: args["name"], Namespace: args["namespace"], MainClass: args["class"], Conf: conf}
		w.Start(submitAction+"-"+submission.Name, func(ctx context.Context, p *sim.Process) error {
			return programs.Submit(ctx, host(p), submission, policies)
		})
		return nil
	}
}
