package patterns

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"sync"
)

const cloudHost = "cloud.squall.test"

// network is what the cloud service holds. The service chooses its ID.
type network struct {
	ID  string `json:"id,omitempty"`
	Tag string `json:"tag"`
}

// newCloud returns the service. As in a real one, tags need not be unique.
func newCloud() http.Handler {
	var (
		mu       sync.Mutex
		networks []network
		made     int
	)
	mux := http.NewServeMux()
	mux.HandleFunc("POST /networks", func(w http.ResponseWriter, r *http.Request) {
		var n network
		if err := json.NewDecoder(r.Body).Decode(&n); err != nil {
			http.Error(w, err.Error(), http.StatusBadRequest)
			return
		}
		made++
		n.ID = fmt.Sprintf("net-%d", made)
		networks = append(networks, n)
		w.WriteHeader(http.StatusCreated)
		_ = json.NewEncoder(w).Encode(n) // the caller may have hung up
	})
	mux.HandleFunc("GET /networks", func(w http.ResponseWriter, r *http.Request) {
		tagged := slices.DeleteFunc(slices.Clone(networks), func(n network) bool { return n.Tag != r.FormValue("tag") })
		_ = json.NewEncoder(w).Encode(tagged) // the caller may have hung up
	})
	mux.HandleFunc("DELETE /networks/{id}", func(w http.ResponseWriter, r *http.Request) {
		networks = slices.DeleteFunc(networks, func(n network) bool { return n.ID == r.PathValue("id") })
		w.WriteHeader(http.StatusNoContent)
	})
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		mu.Lock()
		defer mu.Unlock()
		mux.ServeHTTP(w, r)
	})
}

// callCloud sends a network, if one is given, and decodes the answer, if one is wanted.
func callCloud(ctx context.Context, method, path string, sent *network, answer any) error {
	var body bytes.Buffer
	if sent != nil {
		_ = json.NewEncoder(&body).Encode(sent) // strings always encode
	}
	request, err := http.NewRequestWithContext(ctx, method, "https://"+cloudHost+path, &body)
	if err != nil {
		return err
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return err
	}
	defer func() { _ = response.Body.Close() }()
	if response.StatusCode >= http.StatusMultipleChoices {
		return fmt.Errorf("%s %s: %s", method, path, response.Status)
	}
	if answer == nil {
		return nil
	}
	return json.NewDecoder(response.Body).Decode(answer)
}
