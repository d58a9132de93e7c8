// Package podexec carries the streams of a pod exec in memory. client-go's executors pass
// over the configured transport and dial for themselves, so each is handed a connection
// that is already open.
package podexec

import (
	"bytes"
	"context"
	"encoding/json"
	"io"
	"net"
	"net/http"
	"net/url"
	"strconv"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/remotecommand"
)

// Streams are a command's. Those that the client did not ask for are empty, or discard.
type Streams struct {
	Stdin          io.Reader
	Stdout, Stderr io.Writer
}

// Session is one exec that the API server has allowed.
type Session struct {
	// Client and Server are the ends of a new connection.
	Client, Server net.Conn
	// Run is the command, and returns its exit code. Its context ends if the client hangs up.
	Run func(context.Context, Streams) int
}

// Upgrader is the part of an executor that would dial.
type Upgrader interface {
	// Refuse answers with the API server's refusal, in the way that the executor expects.
	Refuse(response *http.Response) (*http.Response, error)
	// Open starts a session, and gives the executor its connection.
	Open(request *http.Request, session Session) (*http.Response, error)
}

// UpgraderOf returns nil unless a round tripper is that of a SPDY or WebSocket executor.
func UpgraderOf(base http.RoundTripper) Upgrader {
	if upgrader := webSocketUpgrader(base); upgrader != nil {
		return upgrader
	}
	return spdyUpgrader(base)
}

// wanted says which streams a request asks for. With a terminal, errors go to the output.
type wanted struct{ stdin, stdout, stderr, terminal bool }

func wantedBy(query url.Values) wanted {
	on := func(name string) bool {
		value, _ := strconv.ParseBool(query.Get(name))
		return value
	}
	return wanted{on("stdin"), on("stdout"), on("stderr") && !on("tty"), on("tty")}
}

// run gives the command the wanted streams of all, and returns the status to send.
func (s Session) run(ctx context.Context, want wanted, all Streams) []byte {
	streams := Streams{bytes.NewReader(nil), io.Discard, io.Discard}
	if want.stdin {
		streams.Stdin = all.Stdin
	}
	if want.stdout {
		streams.Stdout = all.Stdout
	}
	if want.stderr {
		streams.Stderr = all.Stderr
	} else if want.terminal {
		streams.Stderr = streams.Stdout
	}
	status := metav1.Status{Status: metav1.StatusSuccess}
	if code := strconv.Itoa(s.Run(ctx, streams)); code != "0" {
		status = metav1.Status{
			Status: metav1.StatusFailure, Reason: remotecommand.NonZeroExitCodeReason, Message: "command terminated with exit code " + code,
			Details: &metav1.StatusDetails{Causes: []metav1.StatusCause{{Type: remotecommand.ExitCodeCauseType, Message: code}}},
		}
	}
	encoded, _ := json.Marshal(status) // an API type always marshals
	return encoded
}
