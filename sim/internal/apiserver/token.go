package apiserver

import (
	"slices"

	authenticationv1 "k8s.io/api/authentication/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/squall/squall/sim/internal/token"
	"github.com/squall/squall/sim/trace"
)

var tokenForm = formOf(authenticationv1.SchemeGroupVersion.WithKind("TokenRequest"), "token", func() trace.Object { return &authenticationv1.TokenRequest{} })

// issueToken answers a create on a ServiceAccount's token subresource.
func (w *write) issueToken(request *authenticationv1.TokenRequest) (trace.Object, error) {
	account, found := w.server.Get(w.ref()).(*corev1.ServiceAccount)
	if !found {
		return nil, w.notFound()
	}
	spec := &request.Spec
	if spec.ExpirationSeconds == nil {
		spec.ExpirationSeconds = new(int64(3600))
	}
	if *spec.ExpirationSeconds < 600 {
		return nil, apierrors.NewInvalid(tokenForm.GroupKind(), "", field.ErrorList{
			field.Invalid(field.NewPath("spec", "expirationSeconds"), *spec.ExpirationSeconds, "may not specify a duration less than 10 minutes"),
		})
	}
	claims, now := token.For(account), w.server.now()
	if len(spec.Audiences) == 0 {
		spec.Audiences = claims.Audiences
	}
	expiry := metav1.NewTime(now.Add(seconds(*spec.ExpirationSeconds)))
	claims.Audiences, claims.IssuedAt, claims.Expiry = spec.Audiences, now.Unix(), expiry.Unix()
	request.Name, request.CreationTimestamp = w.name, now
	request.Status = authenticationv1.TokenRequestStatus{Token: claims.Sign(), ExpirationTimestamp: expiry}
	return request, nil
}

// reviewToken knows only service account tokens. It does not follow the object that one is bound to.
func reviewToken(w *write, review *authenticationv1.TokenReview) {
	claims, genuine := token.Read(review.Spec.Token)
	wanted := review.Spec.Audiences
	if len(wanted) == 0 {
		wanted = []string{token.Issuer}
	}
	audiences := slices.DeleteFunc(slices.Clone(wanted), func(audience string) bool { return !slices.Contains(claims.Audiences, audience) })
	holder := claims.Kubernetes
	account := w.server.Get(trace.Ref{Resource: "serviceaccounts", Namespace: holder.Namespace, Name: holder.Account.Name})
	expired := claims.Expiry != 0 && claims.Expiry < w.server.now().Unix()
	if !genuine || expired || len(audiences) == 0 || account == nil || account.GetUID() != holder.Account.UID {
		review.Status = authenticationv1.TokenReviewStatus{Error: "invalid bearer token"}
		return
	}
	review.Status = authenticationv1.TokenReviewStatus{Authenticated: true, Audiences: audiences, User: authenticationv1.UserInfo{
		Username: claims.Subject, UID: string(holder.Account.UID),
		Groups: []string{"system:serviceaccounts", "system:serviceaccounts:" + holder.Namespace, "system:authenticated"},
	}}
}
