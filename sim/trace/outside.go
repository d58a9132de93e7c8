package trace

// OutsideResource is the Resource of a [Call] to a stub. Its Name is the host and the path.
const OutsideResource = "outside"

// Outside is what a trace keeps of a call to a stub. Headers, queries and bodies may hold
// credentials, and so may an ID. So each ID that a stub gives out is known by a number, from
// 1, which also stands for it in a path: cloud.example.com/networks/#1.
type Outside struct {
	// Method is the HTTP method. The call's Verb says what it seems to ask for.
	Method string `json:"method"`
	// Content is equal for two calls with the same query and body.
	Content int `json:"content,omitempty"`
	// Names are the IDs in the path, query or body, and Targets those that the call is about.
	Names   []int `json:"names,omitempty"`
	Targets []int `json:"targets,omitempty"`
	// Presents are the IDs that it sends as credentials.
	Presents []int `json:"presents,omitempty"`
}

// Effect is what came of a call to a stub, or of a pod exec, whether or not its sender heard.
type Effect struct {
	// Code is the stub's HTTP status, or the command's exit code.
	Code int `json:"code"`
	// ID is the number of the ID or Location that the stub answered with, if any.
	ID int `json:"id,omitempty"`
	// Login is set for a call that gets or gives up a credential.
	Login bool `json:"login,omitempty"`
	// Expires is set if the answer says when it runs out.
	Expires bool `json:"expires,omitempty"`
}
