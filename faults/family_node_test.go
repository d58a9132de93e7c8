package faults

import (
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/squall/squall/sim/trace"
)

func (s *stage) startWorker() (node string) {
	s.apply(server("w", "worker"))
	s.Advance(time.Minute)
	return s.pod("w").Spec.NodeName
}

func nodeCondition(node *corev1.Node, typ corev1.NodeConditionType) bool {
	return slices.ContainsFunc(node.Status.Conditions, func(c corev1.NodeCondition) bool {
		return c.Type == typ && c.Status == corev1.ConditionTrue
	})
}

func TestDrainOutlivesHealing(t *testing.T) {
	onStage(t, func(t *testing.T, s *stage) {
		one := intstr.FromInt32(1)
		budget := &policyv1.PodDisruptionBudget{
			ObjectMeta: metav1.ObjectMeta{Name: "all", Namespace: "default"},
			Spec:       policyv1.PodDisruptionBudgetSpec{MinAvailable: &one, Selector: &metav1.LabelSelector{MatchLabels: workers.Labels}},
		}
		s.apply(budget)
		node := s.startWorker()
		heal := s.inject(Fault{Kind: Drain, Match: workers})
		require.NoError(t, s.Settle(), "a blocked drain must let the world settle")
		heal()
		s.Advance(time.Minute)
		assert.True(t, s.node(node).Spec.Unschedulable)
		refusals := s.events(trace.Fact, "eviction-refused")
		require.Len(t, refusals, 1)
		assert.Equal(t, node, refusals[0].Fields["node"])
		assert.Contains(t, refusals[0].Message, "disruption budget")
		assert.Empty(t, s.events(trace.Fact, "drained"))

		require.NoError(t, s.Client().Delete(t.Context(), budget))
		s.Advance(2 * time.Minute)
		assert.Nil(t, s.pod("w"))
		assert.Len(t, s.events(trace.Fact, "drained"), 1)
		assert.False(t, s.node(node).Spec.Unschedulable)
	})
}

func TestPreemption(t *testing.T) {
	onStage(t, func(t *testing.T, s *stage) {
		node := s.startWorker()
		s.inject(Fault{Kind: Preemption, Notice: 20 * time.Second, Down: time.Minute})
		s.Advance(18 * time.Second)
		assert.Equal(t, "Terminated", s.pod("w").Status.Reason)
		assert.False(t, takesPods(s.node(node)))
		s.Advance(12 * time.Second)
		assert.Nil(t, s.node(node))
		s.Advance(2 * time.Minute)
		assert.Nil(t, s.pod("w"))
		require.NotNil(t, s.node(node))
		assert.True(t, takesPods(s.node(node)))
	})
}

func TestHealingWithdrawsAPreemptionNotice(t *testing.T) {
	onStage(t, func(t *testing.T, s *stage) {
		node := s.startWorker()
		s.inject(Fault{Kind: Preemption})()
		s.Advance(5 * time.Minute)
		require.NotNil(t, s.node(node))
		assert.True(t, takesPods(s.node(node)))
	})
}

func TestNodeLossAndDiskPressure(t *testing.T) {
	for kind, condition := range map[string]corev1.NodeConditionType{NodeLoss: corev1.NodeReady, DiskPressure: corev1.NodeDiskPressure} {
		onStage(t, func(t *testing.T, s *stage) {
			node := s.startWorker()
			well := nodeCondition(s.node(node), condition)
			heal := s.inject(Fault{Kind: kind, Match: trace.Match{Resource: "nodes", Name: node}})
			s.Advance(2 * time.Minute)
			assert.Equal(t, !well, nodeCondition(s.node(node), condition), kind)
			heal()
			s.Advance(time.Minute)
			assert.Equal(t, well, nodeCondition(s.node(node), condition), kind)
			assert.True(t, takesPods(s.node(node)), kind)
		})
	}
}

func TestTheLastNodeIsSpared(t *testing.T) {
	onStage(t, func(t *testing.T, s *stage) {
		anyNode := trace.Match{Resource: "nodes"}
		heal := s.inject(Fault{Kind: NodeLoss, Match: anyNode})
		s.inject(Fault{Kind: NodeLoss, Match: anyNode})
		s.inject(Fault{Kind: Drain, Match: anyNode})
		s.Advance(10 * time.Minute)
		assert.Len(t, s.hits(), 2)
		heal()
		s.Advance(time.Minute)
		assert.Len(t, s.hits(), 3, "it strikes once there is a node to spare")
	})
}
