package outside

import (
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/stretchr/testify/assert"
	corev1 "k8s.io/api/core/v1"

	"github.com/squall/squall/sim/trace"
)

const host = "cloud.test"

func request(method, target, body string) Request {
	return Request{httptest.NewRequest(method, target, nil), []byte(body)}
}

func post(r *Reader, target, body, answer string) *trace.Effect {
	return r.Effect(host, request("POST", target, body), http.StatusOK, nil, []byte(answer))
}

func TestADeleteFindsWhatACreateMade(t *testing.T) {
	for _, c := range []struct{ name, target, body, answer, method, later, laterBody, want string }{
		{"id", "/nets", "", `{"id":"net-1"}`, "DELETE", "/nets/net-1", "", "/nets/#1"},
		{"number", "/nets", "", `{"net":{"id":7}}`, "DELETE", "/nets/7", "", "/nets/#1"},
		{"name", "/users", `{"name":"bob"}`, `{"name":"bob"}`, "DELETE", "/users/bob", "", "/users/#1"},
		{"name beside an id", "/users", "", `{"id":4,"name":"bob"}`, "DELETE", "/users/bob", "", "/users/#1"},
		{"parent's id echoed", "/subnets", `{"netId":"net-1"}`, `{"netId":"net-1","subnetId":"sub-1"}`, "POST", "/subnets/sub-1:delete", "", "/subnets/#1/delete"},
		{"actions", "/", "Action=CreateVpc", "<r><requestId>r-11</requestId><vpcId>vpc-1</vpcId></r>", "POST", "/", "Action=DeleteVpc&VpcId=vpc-1", "/DeleteVpc"},
	} {
		t.Run(c.name, func(t *testing.T) {
			r := &Reader{}
			assert.Equal(t, &trace.Effect{Code: 200, ID: 1}, post(r, c.target, c.body, c.answer))
			assert.Equal(t, 1, post(r, c.target, c.body, c.answer).ID, "the same answer is the same thing")
			call := r.Call(host, request(c.method, c.later, c.laterBody))
			assert.Equal(t, "delete", call.Verb)
			assert.Equal(t, host+c.want, call.Name)
			assert.Equal(t, []int{1}, call.Outside.Targets)
		})
	}
}

func TestSmallIDsBelongToTheirCollection(t *testing.T) {
	r := &Reader{}
	post(r, "/nets", "", `{"id":1}`)
	assert.Equal(t, 2, r.Effect(host, request("POST", "/disks", ""), 201, http.Header{"Location": {"/disks/1"}}, nil).ID)
	assert.Equal(t, []int{2}, r.Call(host, request("DELETE", "/disks/1", "")).Outside.Targets)
	assert.Empty(t, r.Call(host, request("POST", "/nets", `{"size":1}`)).Outside.Names)
	assert.Empty(t, r.Recorded(&corev1.ConfigMap{Data: map[string]string{"size": "1"}}))
	assert.NotEmpty(t, r.Recorded(&corev1.ConfigMap{Data: map[string]string{"netID": "1"}}))
}

func TestLoginsAreToldFromResources(t *testing.T) {
	r := &Reader{}
	assert.True(t, post(r, "/v1/sessions", "", `{"id":"s-123"}`).Login)
	assert.True(t, post(r, "/enter", "", `{"access_token":"abc"}`).Login)
	assert.False(t, post(r, "/databases", "", `{"id":"db-1","token":"abc"}`).Login)
	later := request("GET", "/nets", "")
	later.Header.Set("Cookie", "sid=s-123")
	assert.Equal(t, []int{1}, r.Call(host, later).Outside.Presents)
}

func TestPathsHoldNoCredential(t *testing.T) {
	r := &Reader{}
	r.Learn(&corev1.Secret{Data: map[string][]byte{"url": []byte("https://cloud.test/hook/abcdefgh"), "token": []byte("hunter22\n")}})
	assert.Equal(t, "cloud.test/hook/#hidden1", r.Call(host, request("POST", "/hook/abcdefgh", "")).Name)
	assert.Equal(t, "cloud.test/#hidden2/send", r.Call(host, request("POST", "/bothunter22/send", "")).Name)
	revoke := request("DELETE", "/keys/key-42", "")
	revoke.Header.Set("Authorization", "Bearer key-42")
	assert.Equal(t, "cloud.test/keys/#hidden3", r.Call(host, revoke).Name)
}
