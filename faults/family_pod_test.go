package faults

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	"github.com/squall/squall/sim/trace"
)

// summary is much what kubectl shows as a pod's status.
func summary(pod *corev1.Pod) string {
	if pod == nil {
		return "gone"
	}
	words := []string{string(pod.Status.Phase), pod.Status.Reason}
	for _, c := range pod.Status.Conditions {
		if c.Type == corev1.PodScheduled {
			words = append(words, c.Reason)
		}
	}
	for _, c := range slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses) {
		if c.State.Waiting != nil {
			words = append(words, c.Name+":"+c.State.Waiting.Reason)
		}
		if ended := cmp.Or(c.State.Terminated, c.LastTerminationState.Terminated); ended != nil {
			words = append(words, fmt.Sprintf("%s:%s:%d", c.Name, ended.Reason, ended.ExitCode))
		}
	}
	return strings.Join(words, " ")
}

func TestPodsThatCannotStart(t *testing.T) {
	withTwoInits := func(name, role string) *corev1.Pod {
		pod := newPod(name, role)
		pod.Spec.InitContainers = append(pod.Spec.InitContainers, corev1.Container{Name: "users", Image: "init"})
		return pod
	}
	for _, c := range []struct {
		kind   string
		pod    func(name, role string) *corev1.Pod
		during string
		healed corev1.PodPhase
	}{
		{InitCrash, newPod, "^Failed .*init:Error", corev1.PodFailed},
		{InitCrash, server, "^Pending .*init:Error", corev1.PodRunning},
		{InitCrash, withTwoInits, "^Failed .*init:Completed:0 users:Error", corev1.PodFailed},
		{ImagePull, server, "^Pending .*init:(ImagePullBackOff|ErrImagePull)", corev1.PodRunning},
		{Unschedulable, server, "^Pending .*Unschedulable", corev1.PodRunning},
		{KubeletReject, server, `^Failed \w`, corev1.PodFailed},
		{CrashLoop, server, "^Running .*main:Error", corev1.PodRunning},
	} {
		t.Run(c.kind, func(t *testing.T) {
			onStage(t, func(t *testing.T, s *stage) {
				s.inject(Fault{Kind: c.kind, Match: workers, Skip: 1, Times: 1, For: 2 * time.Minute})
				for _, pod := range []*corev1.Pod{server("head", "head"), server("a", "worker"), c.pod("b", "worker"), server("c", "worker")} {
					s.apply(pod)
					s.Advance(15 * time.Second)
				}
				assert.Regexp(t, c.during, summary(s.pod("b")))
				for _, spared := range []string{"head", "a", "c"} {
					assert.True(t, s.pod(spared).Status.ContainerStatuses[0].Ready, spared)
				}
				s.Advance(10 * time.Minute)
				assert.Equal(t, c.healed, s.pod("b").Status.Phase)
				if c.healed == corev1.PodRunning {
					assert.True(t, s.pod("b").Status.ContainerStatuses[0].Ready)
				}
				assert.Len(t, s.hits(), 1)
			})
		})
	}
}

func TestStruckPods(t *testing.T) {
	for want, f := range map[string]Fault{
		"main:Error:3":       {Kind: ContainerCrash, Code: 3},
		"main:OOMKilled:137": {Kind: OOMKill},
		"^Failed Evicted":    {Kind: Eviction},
		"gone":               {Kind: PodChurn, Times: 1},
	} {
		t.Run(f.Kind, func(t *testing.T) {
			onStage(t, func(t *testing.T, s *stage) {
				s.apply(server("head", "head"), server("a", "worker"), server("b", "worker"))
				s.Advance(time.Minute)
				f.Match, f.Skip = workers, 1
				s.inject(f)
				s.Advance(time.Minute)
				assert.Regexp(t, want, summary(s.pod("b")))
				assert.NotRegexp(t, want, summary(s.pod("a")))
				assert.Len(t, s.hits(), 1)
			})
		})
	}
}

func TestEachSelectedContainerExitsAfterItsOwnTime(t *testing.T) {
	onStage(t, func(t *testing.T, s *stage) {
		job := func(name, role string) *corev1.Pod {
			pod := server(name, role)
			pod.Spec.RestartPolicy = corev1.RestartPolicyNever
			return pod
		}
		s.inject(Fault{Kind: ContainerExit, Match: workers, Runs: time.Minute})
		s.apply(job("head", "head"), job("a", "worker"))
		s.Advance(40 * time.Second)
		s.apply(job("b", "worker"))
		s.Advance(40 * time.Second)
		assert.Regexp(t, "^Succeeded.*main:Completed:0", summary(s.pod("a")))
		assert.Regexp(t, "^Running", summary(s.pod("b")))
		s.Advance(40 * time.Second)
		assert.Regexp(t, "^Succeeded", summary(s.pod("b")))
		assert.Regexp(t, "^Running", summary(s.pod("head")))
		assert.Len(t, s.hits(), 2)
	})
}

func TestChurnWaitsForPodsAndKeepsItsPace(t *testing.T) {
	onStage(t, func(t *testing.T, s *stage) {
		s.inject(Fault{Kind: PodChurn, Every: 20 * time.Second, Times: 2})
		s.Advance(time.Minute)
		s.apply(server("a", "worker"), server("b", "worker"), server("c", "worker"))
		s.Advance(5 * time.Minute)
		require.Equal(t, []string{"pods/a is deleted", "pods/b is deleted"}, s.hits())
		hits := s.events(trace.Fault, "")
		assert.Equal(t, 20*time.Second, hits[1].At-hits[0].At)
	})
}
