package redact

import (
	"errors"
	"io"
	"regexp"
	"strings"

	"go.yaml.in/yaml/v3"
)

var (
	mentionsSecret = regexp.MustCompile(`(?is)stringData|secret.*data|data.*secret`)
	// A kind, a resource, or an object in either form: Secret, secrets, secret/db.
	namesSecret = regexp.MustCompile(`(?i)^(v1[/ ])?secrets?($|[/ ])`)
	dataPointer = regexp.MustCompile(`^/(data|stringData)($|/)`)
)

// Document is [Secrets.Text] for a text that may be YAML or JSON with Secrets of its
// own, or patches to them, at any depth. It learns their values first.
func (s *Secrets) Document(text string) string { return s.Text(s.document(text, false)) }

func (s *Secrets) document(text string, inSecret bool) string {
	if !inSecret && !mentionsSecret.MatchString(text) {
		return text
	}
	var b strings.Builder
	decoder, encoder := yaml.NewDecoder(strings.NewReader(text)), yaml.NewEncoder(&b)
	encoder.SetIndent(2)
	changed := false
	for {
		var root yaml.Node
		if err := decoder.Decode(&root); errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return text // Prose, not a document.
		}
		if root.Content[0].Kind != yaml.ScalarNode { // A scalar would be read again, without end.
			changed = s.node(&root, inSecret) || changed
		}
		if encoder.Encode(&root) != nil {
			return text
		}
	}
	if !changed || encoder.Close() != nil {
		return text
	}
	if !strings.HasSuffix(text, "\n") {
		return strings.TrimSuffix(b.String(), "\n")
	}
	return b.String()
}

func (s *Secrets) node(n *yaml.Node, inSecret bool) (changed bool) {
	switch n.Kind {
	case yaml.ScalarNode:
		if !strings.Contains(n.Value, ":") { // A manifest or a patch may be held in a string.
			return false
		}
		return setScalar(n, s.document(n.Value, inSecret))
	case yaml.MappingNode:
		return s.mapping(n, inSecret || aboutSecret(n))
	default:
		for _, child := range n.Content {
			changed = s.node(child, inSecret) || changed
		}
		return changed
	}
}

func (s *Secrets) mapping(n *yaml.Node, inSecret bool) (changed bool) {
	for i := 0; i+1 < len(n.Content); i += 2 {
		key, value := n.Content[i].Value, n.Content[i+1]
		if key == "metadata" {
			// A resource's name starts with its kind's.
			s.Keep(field(n, "kind"), strings.ToLower(field(n, "kind")), field(value, "name"), field(value, "namespace"))
		}
		if match := dataPointer.FindStringSubmatch(field(n, "path")); match != nil && key == "value" {
			key = match[1]
		}
		switch {
		case key == "stringData":
			changed = replaceScalars(value, s.Plain) || changed
		case key == "data" && inSecret:
			changed = replaceScalars(value, s.encoded) || changed
		default:
			changed = s.node(value, inSecret) || changed
		}
	}
	return changed
}

// aboutSecret reports whether a mapping is a Secret, or a step that names one.
func aboutSecret(n *yaml.Node) bool {
	if kind := field(n, "kind"); kind != "" {
		return kind == "Secret" || kind == "SecretList"
	}
	for i := 1; i < len(n.Content); i += 2 {
		if value := n.Content[i]; namesSecret.MatchString(value.Value) || field(value, "resource") == "secrets" || field(value, "kind") == "Secret" {
			return true
		}
	}
	return false
}

func field(n *yaml.Node, key string) string {
	for i := 0; n.Kind == yaml.MappingNode && i+1 < len(n.Content); i += 2 {
		if n.Content[i].Value == key {
			return n.Content[i+1].Value
		}
	}
	return ""
}

func replaceScalars(n *yaml.Node, replace func(string) string) (changed bool) {
	if n.Kind == yaml.AliasNode && n.Alias != nil {
		target := n.Alias
		n.Alias = nil // An anchor may hold an alias of itself.
		defer func() { n.Alias = target }()
		return replaceScalars(target, replace)
	}
	if n.Kind == yaml.ScalarNode && n.Tag != "!!null" {
		return setScalar(n, replace(n.Value))
	}
	for i, child := range n.Content {
		if n.Kind != yaml.MappingNode || i%2 == 1 {
			changed = replaceScalars(child, replace) || changed
		}
	}
	return changed
}

func setScalar(n *yaml.Node, value string) bool {
	if n.Value == value {
		return false
	}
	n.Value, n.Tag = value, "!!str"
	return true
}
