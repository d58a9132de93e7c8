// Command main runs the Widget operator. It is a short form of what kubebuilder writes.
package main

import (
	"flag"
	"os"

	"k8s.io/klog/v2"
	ctrl "sigs.k8s.io/controller-runtime"

	"github.com/squall/squall/examples/quickstart/internal/controller"
)

func main() {
	leaderElect := flag.Bool("leader-elect", false, "let only one replica work at a time")
	flag.Parse()
	ctrl.SetLogger(klog.Background())
	setupLog := ctrl.Log.WithName("setup")

	mgr, err := ctrl.NewManager(ctrl.GetConfigOrDie(), ctrl.Options{
		Scheme:           controller.Scheme,
		LeaderElection:   *leaderElect,
		LeaderElectionID: "widgets.shop.example.com",
	})
	if err != nil {
		setupLog.Error(err, "Could not make the manager")
		os.Exit(1)
	}
	if err := (&controller.WidgetReconciler{Client: mgr.GetClient()}).SetupWithManager(mgr); err != nil {
		setupLog.Error(err, "Could not set up the controller")
		os.Exit(1)
	}
	if err := mgr.Start(ctrl.SetupSignalHandler()); err != nil {
		setupLog.Error(err, "The manager has stopped")
		os.Exit(1)
	}
}
