package sim

import (
	"context"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// Scale goes through a client, since only the server knows where a custom kind keeps its count.
func (p panel) Scale(actor, namespace string, target autoscalingv2.CrossVersionObjectReference, to func(int32) int32) error {
	object, scale := &unstructured.Unstructured{}, &unstructured.Unstructured{}
	object.SetAPIVersion(target.APIVersion)
	object.SetKind(target.Kind)
	object.SetNamespace(namespace)
	object.SetName(target.Name)
	scales := p.w.newClient(actor).SubResource("scale")
	if err := scales.Get(context.Background(), object, scale); err != nil {
		return err
	}
	had, _, _ := unstructured.NestedInt64(scale.Object, "spec", "replicas") // zero is left out
	wanted := int64(to(int32(had)))
	if wanted == had {
		return nil
	}
	scale.Object["spec"] = map[string]any{"replicas": wanted}
	return scales.Update(context.Background(), object, client.WithSubResourceBody(scale))
}
