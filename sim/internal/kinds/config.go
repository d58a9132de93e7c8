package kinds

import (
	"encoding/json"
	"strconv"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

var dataPath = field.NewPath("data")

var configMapRules = rules[*corev1.ConfigMap]{
	validate: validateConfigMap,
	validateUpdate: func(c *checker, m, old *corev1.ConfigMap) {
		if valueOf(old.Immutable) {
			c.frozen("immutable", valueOf(m.Immutable))
			c.frozen("data", same(m.Data, old.Data))
			c.frozen("binaryData", same(m.BinaryData, old.BinaryData))
		}
		validateConfigMap(c, m)
	},
	columns: []column[*corev1.ConfigMap]{
		{"Data", func(m *corev1.ConfigMap) string { return strconv.Itoa(len(m.Data) + len(m.BinaryData)) }},
	},
}

var secretRules = rules[*corev1.Secret]{
	defaults: defaultSecret,
	validate: validateSecret,
	validateUpdate: func(c *checker, s, old *corev1.Secret) {
		c.immutable(field.NewPath("type"), s.Type, old.Type)
		if valueOf(old.Immutable) {
			c.frozen("immutable", valueOf(s.Immutable))
			c.frozen("data", same(s.Data, old.Data))
		}
		validateSecret(c, s)
	},
	fields: map[string]func(*corev1.Secret) string{"type": secretType},
	columns: []column[*corev1.Secret]{
		{"Type", secretType},
		{"Data", func(s *corev1.Secret) string { return strconv.Itoa(len(s.Data)) }},
	},
}

func secretType(secret *corev1.Secret) string { return string(secret.Type) }

func (c *checker) frozen(name string, kept bool) {
	if !kept {
		c.forbidden(field.NewPath(name), "field is immutable when `immutable` is set")
	}
}

// dataSize checks the keys of data and returns the size of its values.
func dataSize[V string | []byte](c *checker, at *field.Path, data map[string]V) (size int) {
	for _, key := range sortedKeys(data) {
		c.format(at.Key(key), key, validation.IsConfigMapKey)
		size += len(data[key])
	}
	return size
}

func validateConfigMap(c *checker, m *corev1.ConfigMap) {
	size := dataSize(c, dataPath, m.Data)
	for _, key := range sortedKeys(m.BinaryData) {
		if _, both := m.Data[key]; both {
			c.invalid(dataPath.Key(key), key, "duplicate of key present in binaryData")
		}
	}
	if size+dataSize(c, field.NewPath("binaryData"), m.BinaryData) > corev1.MaxSecretSize {
		c.add(field.TooLong(field.NewPath(""), "", corev1.MaxSecretSize))
	}
}

func defaultSecret(secret *corev1.Secret) {
	orDefault(&secret.Type, corev1.SecretTypeOpaque)
	for key, text := range secret.StringData {
		if secret.Data == nil {
			secret.Data = map[string][]byte{}
		}
		secret.Data[key] = []byte(text)
	}
	secret.StringData = nil
}

func validateSecret(c *checker, secret *corev1.Secret) {
	if dataSize(c, dataPath, secret.Data) > corev1.MaxSecretSize {
		c.add(field.TooLong(dataPath, "", corev1.MaxSecretSize))
	}
	has := func(key string) bool { _, ok := secret.Data[key]; return ok }
	need := func(keys ...string) {
		for _, key := range keys {
			if !has(key) {
				c.required(dataPath.Key(key), "")
			}
		}
	}
	needJSON := func(key string) {
		need(key)
		if err := json.Unmarshal(secret.Data[key], &map[string]any{}); has(key) && err != nil {
			c.invalid(dataPath.Key(key), "<secret contents redacted>", err.Error())
		}
	}
	switch secret.Type {
	case corev1.SecretTypeServiceAccountToken:
		c.present(field.NewPath("metadata", "annotations").Key(corev1.ServiceAccountNameKey), secret.Annotations[corev1.ServiceAccountNameKey])
	case corev1.SecretTypeDockercfg:
		needJSON(corev1.DockerConfigKey)
	case corev1.SecretTypeDockerConfigJson:
		needJSON(corev1.DockerConfigJsonKey)
	case corev1.SecretTypeBasicAuth:
		if !has(corev1.BasicAuthUsernameKey) && !has(corev1.BasicAuthPasswordKey) {
			need(corev1.BasicAuthUsernameKey, corev1.BasicAuthPasswordKey)
		}
	case corev1.SecretTypeSSHAuth:
		need(corev1.SSHAuthPrivateKey)
	case corev1.SecretTypeTLS:
		need(corev1.TLSCertKey, corev1.TLSPrivateKeyKey)
	}
}
