package sparkoperator_test

import (
	"encoding/json"
	"testing"

	"github.com/kubeflow/spark-operator/v2/pkg/certificate"
	"github.com/kubeflow/spark-operator/v2/pkg/common"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/squall/squall/sim"
)

// webhookSecret is what the webhook would otherwise make at its first start, doubling the time of every run.
// A world's seed and clock make it the same in each process, as a soak's workers need.
func webhookSecret(t *testing.T) string {
	secret := corev1.Secret{
		TypeMeta:   metav1.TypeMeta{APIVersion: "v1", Kind: "Secret"},
		ObjectMeta: metav1.ObjectMeta{Namespace: "spark-operator", Name: "spark-operator-webhook-certs"},
		Data:       map[string][]byte{},
	}
	sim.Test(t, sim.Options{}, func(t *testing.T, _ *sim.World) {
		provider := certificate.NewProvider(nil, "spark-operator-webhook-svc", secret.Namespace, false)
		require.NoError(t, provider.Generate())
		for key, get := range map[string]func() ([]byte, error){
			common.CAKeyPem: provider.CAKey, common.CACertPem: provider.CACert, common.ServerKeyPem: provider.ServerKey, common.ServerCertPem: provider.ServerCert,
		} {
			pem, err := get()
			require.NoError(t, err)
			secret.Data[key] = pem
		}
	})
	text, err := json.Marshal(secret)
	require.NoError(t, err)
	return string(text)
}
