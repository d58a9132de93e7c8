// Package outside reads the traffic to a run's stubs. A stub cannot be asked what it holds, so
// this follows the IDs that it gives out, and puts each call in words that hold no credential.
package outside

import (
	"cmp"
	"crypto/sha256"
	"net/http"
	"net/url"
	"path"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/squall/squall/internal/history/fields"
	"github.com/squall/squall/sim/trace"
)

// Request is a call to a stub, with its body read.
type Request struct {
	*http.Request
	Content []byte
}

// Reader is that of one run. The zero value is ready for use.
type Reader struct {
	// byID has what the stubs have answered with, under each ID and name.
	byID     map[string][]issued
	count    int
	contents numbering[[sha256.Size]byte]

	secrets     map[string]bool
	credentials map[string]bool
	hidden      numbering[string]
}

type issued struct {
	number int
	// collection is the last part of the path that made it.
	host, collection string
	// alias marks an entry under a name, which several may share.
	alias bool
}

type numbering[K comparable] map[K]int

func (n *numbering[K]) of(key K) int {
	if *n == nil {
		*n = numbering[K]{}
	}
	if (*n)[key] == 0 {
		(*n)[key] = len(*n) + 1
	}
	return (*n)[key]
}

func (r Request) fields() []field {
	return append(fieldsOf([]byte(r.URL.RawQuery)), fieldsOf(r.Content)...)
}

// parts are those of the path, and then the action of an API that has one path for all.
func (r Request) parts() []string {
	parts := strings.FieldsFunc(r.URL.Path, func(c rune) bool { return c == '/' })
	if n := len(parts) - 1; n >= 0 {
		if at := strings.LastIndexByte(parts[n], ':'); at > 0 && deletes.MatchString(parts[n][at+1:]) {
			return append(parts[:n], parts[n][:at], parts[n][at+1:])
		}
		return parts
	}
	target := r.Header.Get("X-Amz-Target")
	if action := cmp.Or(target[strings.LastIndexByte(target, '.')+1:], valueOf(r.fields(), "action")); action != "" {
		return []string{action}
	}
	return nil
}

func last(parts []string) string {
	if len(parts) == 0 {
		return ""
	}
	return parts[len(parts)-1]
}

func (r Request) verb() string {
	action := last(r.parts())
	switch r.Method {
	case http.MethodGet, http.MethodHead, http.MethodOptions:
		return "get"
	case http.MethodPut:
		return "update"
	case http.MethodPatch:
		return "patch"
	case http.MethodDelete:
		return "delete"
	}
	switch {
	case deletes.MatchString(action):
		return "delete"
	case reads.MatchString(action):
		return "get"
	}
	return "create"
}

// Call describes a request to a host.
func (r *Reader) Call(host string, request Request) *trace.Call {
	o := &trace.Outside{Method: request.Method, Presents: r.presented(request)}
	if len(request.Content) > 0 || request.URL.RawQuery != "" {
		o.Content = r.contents.of(sha256.Sum256(append([]byte(request.URL.RawQuery+"\n"), request.Content...)))
	}
	parts, words := request.parts(), []string{r.public(host, host)}
	for i, part := range parts {
		named := r.find(host, part, last(parts[:i]), distinctive(part))
		if len(named) == 0 {
			words = append(words, r.public(host, part))
			continue
		}
		o.Names, words = append(o.Names, named...), append(words, "#"+strconv.Itoa(named[len(named)-1]))
		if i == len(parts)-1 || i == len(parts)-2 && deletes.MatchString(last(parts)) {
			o.Targets = named
		}
	}
	inPath := len(o.Names) > 0
	for _, f := range request.fields() {
		if distinctive(f.value) || idKey.MatchString(f.key) {
			o.Names = append(o.Names, r.find(host, f.value, last(parts), distinctive(f.value))...)
		}
	}
	// Of several, there is no telling which is meant and which is only its parent.
	if !inPath && len(o.Names) == 1 {
		o.Targets = o.Names
	}
	return &trace.Call{Verb: request.verb(), Ref: trace.Ref{Resource: trace.OutsideResource, Name: strings.Join(words, "/")}, Outside: o}
}

// find returns what has an ID in a collection or, failing that, in any if anywhere is set.
func (r *Reader) find(host, id, collection string, anywhere bool) []int {
	var within, elsewhere []int
	for _, known := range r.byID[id] {
		switch {
		case known.host != host:
		case known.collection == collection:
			within = append(within, known.number)
		case anywhere && !known.alias:
			elsewhere = append(elsewhere, known.number)
		}
	}
	if len(within) > 0 {
		return within
	}
	return elsewhere
}

// Effect describes a stub's answer to a request that asked for a change.
func (r *Reader) Effect(host string, request Request, code int, header http.Header, body []byte) *trace.Effect {
	answer, parts := fieldsOf(body), request.parts()
	id := idIn(request, header, answer)
	effect := &trace.Effect{Code: code, Expires: hasKey(answer, expiryKey)}
	effect.Login = slices.ContainsFunc(parts[max(0, len(parts)-2):], loginWord.MatchString) || hasKey(answer, tokenKey) && (id == "" || effect.Expires)
	if id == "" || request.verb() != "create" || code/100 != 2 && code != http.StatusSeeOther {
		return effect
	}
	collection := last(parts)
	for _, known := range r.byID[id] {
		// An action on something, such as networks/1/attach, answers with that thing.
		if known.host == host && !known.alias && (known.collection == collection || distinctive(id)) {
			effect.ID = known.number
			return effect
		}
	}
	if r.byID == nil {
		r.byID = map[string][]issued{}
	}
	r.count++
	r.byID[id], effect.ID = append(r.byID[id], issued{r.count, host, collection, false}), r.count
	if name := valueOf(answer, "name"); name != "" && name != id {
		r.byID[name] = append(r.byID[name], issued{r.count, host, collection, true})
	}
	return effect
}

// idIn returns what an answer calls the thing that was made, or "".
func idIn(request Request, header http.Header, answer []field) string {
	if location, err := url.Parse(header.Get("Location")); err == nil && strings.Trim(location.Path, "/") != "" {
		return path.Base(location.Path)
	}
	if id := valueOf(answer, "id"); id != "" {
		return id
	}
	sent := request.fields()
	for _, f := range answer {
		echoed := slices.ContainsFunc(sent, func(s field) bool { return s.value == f.value })
		if idKey.MatchString(f.key) && !tracingKey.MatchString(f.key) && !echoed && f.value != "" {
			return f.value
		}
	}
	return valueOf(answer, "name")
}

// Recorded returns the IDs that an object holds.
func (r *Reader) Recorded(object trace.Object) (numbers []int) {
	if r.count == 0 {
		return nil
	}
	values := fields.Of(object)
	if secret, ok := object.(*corev1.Secret); ok {
		for key, value := range secret.Data {
			values["data."+key] = string(value)
		}
	}
	for at, value := range values {
		if id := path.Base(value); distinctive(id) || idKey.MatchString(strings.ToLower(at)) {
			for _, known := range append(slices.Clip(r.byID[id]), r.byID[value]...) {
				if !known.alias {
					numbers = append(numbers, known.number)
				}
			}
		}
	}
	slices.Sort(numbers)
	return slices.Compact(numbers)
}
