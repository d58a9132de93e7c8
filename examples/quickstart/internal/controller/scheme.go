package controller

import (
	"k8s.io/apimachinery/pkg/runtime"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	clientgoscheme "k8s.io/client-go/kubernetes/scheme"

	shopv1 "github.com/squall/squall/examples/quickstart/api/v1"
)

// Scheme has the built-in kinds and Widgets.
var Scheme = runtime.NewScheme()

func init() {
	utilruntime.Must(clientgoscheme.AddToScheme(Scheme))
	utilruntime.Must(shopv1.AddToScheme(Scheme))
}
