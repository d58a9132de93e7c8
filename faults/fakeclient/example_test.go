package fakeclient_test

import (
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes/fake"

	"github.com/squall/squall/faults"
	"github.com/squall/squall/faults/fakeclient"
	"github.com/squall/squall/sim/trace"
)

func ExampleInject() {
	client := fake.NewClientset()
	heal, err := fakeclient.Inject(client, faults.Fault{Kind: faults.Throttle, Match: trace.Match{Verb: "create"}})
	if err != nil {
		panic(err)
	}
	pod := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Name: "web"}}
	_, err = client.CoreV1().Pods("default").Create(context.Background(), pod, metav1.CreateOptions{})
	fmt.Println(apierrors.ReasonForError(err))

	heal()
	_, err = client.CoreV1().Pods("default").Create(context.Background(), pod, metav1.CreateOptions{})
	fmt.Println(err)
	// Output:
	// TooManyRequests
	// <nil>
}
