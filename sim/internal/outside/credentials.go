package outside

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/squall/squall/sim/trace"
)

// A shorter text is found inside another by chance.
const shortestSecret = 6

var credentialHeader = regexp.MustCompile(`(?i)auth|token|cookie|session|secret|api-?key`)

// Learn must be shown every object that is written.
func (r *Reader) Learn(object trace.Object) {
	if secret, ok := object.(*corev1.Secret); ok {
		for _, value := range secret.Data {
			add(&r.secrets, strings.TrimSpace(string(value)))
		}
	}
}

func add(set *map[string]bool, text string) {
	if *set == nil {
		*set = map[string]bool{}
	}
	(*set)[text] = true
}

// presented notes the credentials in a request's headers, and returns the IDs among them.
func (r *Reader) presented(request Request) (numbers []int) {
	for name, values := range request.Header {
		if !credentialHeader.MatchString(name) {
			continue
		}
		for _, word := range strings.FieldsFunc(strings.Join(values, " "), func(c rune) bool { return strings.ContainsRune(` ;,="`, c) }) {
			if distinctive(word) || len(word) >= 2*shortestSecret {
				add(&r.credentials, word)
			}
			for _, known := range r.byID[word] {
				if !known.alias && distinctive(word) {
					numbers = append(numbers, known.number)
				}
			}
		}
	}
	slices.Sort(numbers)
	return slices.Compact(numbers)
}

// public returns a part of a URL, or a placeholder if it may be secret. A Secret often holds
// a whole URL, which the redaction of a trace would not know again from its parts.
func (r *Reader) public(host, part string) string {
	hide := r.credentials[part]
	for secret := range r.secrets {
		hide = hide || len(secret) >= shortestSecret && strings.Contains(part, secret) ||
			len(part) >= shortestSecret && part != host && strings.Contains(secret, host) && strings.Contains(secret, "/"+part)
	}
	if hide {
		return "#hidden" + strconv.Itoa(r.hidden.of(part))
	}
	return part
}
