package remote

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"sync"
)

// etcd follows every key through etcd's JSON gateway.
type etcd struct {
	url    *url.URL
	client *http.Client
	// arrived has a token when there may be something to take.
	arrived chan struct{}

	mu      sync.Mutex
	pending []keyEvent
	err     error
}

type keyEvent struct {
	Type string `json:"type"`
	KV   struct {
		Key      []byte `json:"key"`
		Value    []byte `json:"value"`
		Revision int64  `json:"mod_revision,string"`
	} `json:"kv"`
}

func newEtcd(address *url.URL) *etcd {
	return &etcd{url: address, client: &http.Client{Transport: &http.Transport{}}, arrived: make(chan struct{}, 1)}
}

// spareKey is "squall", in base64. The API server does not use it.
const spareKey = `{"key":"c3F1YWxs"}`

func (e *etcd) post(ctx context.Context, path, body string, read func(*json.Decoder) error) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, e.url.JoinPath("v3", path).String(), bytes.NewBufferString(body))
	if err != nil {
		return err
	}
	response, err := e.client.Do(request)
	if err != nil {
		return err
	}
	if response.StatusCode == http.StatusOK {
		err = read(json.NewDecoder(response.Body))
	} else {
		err = fmt.Errorf("etcd answered %s to %s", response.Status, path)
	}
	return errors.Join(err, response.Body.Close())
}

// call does something to the spare key, and returns etcd's revision afterwards.
func (e *etcd) call(ctx context.Context, path string) (int64, error) {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	var reply struct {
		Header struct {
			Revision int64 `json:"revision,string"`
		} `json:"header"`
	}
	err := e.post(ctx, path, spareKey, func(d *json.Decoder) error { return d.Decode(&reply) })
	return reply.Header.Revision, err
}

func (e *etcd) revision(ctx context.Context) (int64, error) { return e.call(ctx, "kv/range") }

func (e *etcd) touch(ctx context.Context) error {
	_, err := e.call(ctx, "kv/put")
	return err
}

// follow queues all changes from the first until ctx ends, and calls onNews after each batch.
func (e *etcd) follow(ctx context.Context, onNews func()) {
	const everyKey = `{"create_request":{"key":"AA==","range_end":"AA==","start_revision":"1"}}`
	err := e.post(ctx, "watch", everyKey, func(stream *json.Decoder) error {
		for {
			var message struct {
				Result struct {
					Canceled bool       `json:"canceled"`
					Events   []keyEvent `json:"events"`
				} `json:"result"`
			}
			if err := stream.Decode(&message); err != nil {
				return err
			}
			if message.Result.Canceled {
				return errors.New("etcd cancelled it")
			}
			e.add(message.Result.Events, nil)
			onNews()
		}
	})
	e.add(nil, fmt.Errorf("the watch on etcd ended: %w", err))
	onNews()
}

func (e *etcd) add(events []keyEvent, err error) {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.pending, e.err = append(e.pending, events...), err
	select {
	case e.arrived <- struct{}{}:
	default:
	}
}

func (e *etcd) take() ([]keyEvent, error) {
	e.mu.Lock()
	defer e.mu.Unlock()
	events := e.pending
	e.pending = nil
	return events, e.err
}
