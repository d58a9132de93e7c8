// Package token issues and reads service account tokens. They have the form and the
// claims of real ones, and a signature that anyone can make: they guard nothing.
package token

import (
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
)

// Issuer is also the audience of a token that asks for none.
const Issuer = "https://kubernetes.default.svc.cluster.local"

// Claims are a token's payload. One with no Expiry never ends.
type Claims struct {
	Issuer     string   `json:"iss"`
	Subject    string   `json:"sub"`
	Audiences  []string `json:"aud"`
	IssuedAt   int64    `json:"iat,omitempty"`
	Expiry     int64    `json:"exp,omitempty"`
	Kubernetes struct {
		Namespace string `json:"namespace"`
		Account   struct {
			Name string    `json:"name"`
			UID  types.UID `json:"uid"`
		} `json:"serviceaccount"`
	} `json:"kubernetes.io"`
}

// For returns the claims of a lasting token for the API server.
func For(account *corev1.ServiceAccount) Claims {
	c := Claims{Issuer: Issuer, Subject: "system:serviceaccount:" + account.Namespace + ":" + account.Name, Audiences: []string{Issuer}}
	c.Kubernetes.Namespace, c.Kubernetes.Account.Name, c.Kubernetes.Account.UID = account.Namespace, account.Name, account.UID
	return c
}

// Sign returns the token.
func (c Claims) Sign() string {
	payload, _ := json.Marshal(c) // strings and numbers always marshal
	encode := base64.RawURLEncoding.EncodeToString
	signature := sha256.Sum256(payload)
	return encode([]byte(`{"alg":"RS256","kid":"squall"}`)) + "." + encode(payload) + "." + encode(signature[:])
}

// Read returns the claims of a token that [Claims.Sign] made.
func Read(token string) (c Claims, ok bool) {
	parts := strings.Split(token, ".")
	if len(parts) != 3 {
		return c, false
	}
	payload, err := base64.RawURLEncoding.DecodeString(parts[1])
	ok = err == nil && json.Unmarshal(payload, &c) == nil && c.Sign() == token
	return c, ok
}
