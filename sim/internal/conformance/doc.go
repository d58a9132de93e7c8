// Package conformance holds only tests. They play the same requests at Squall and
// at a real kube-apiserver, and compare the replies and watch events.
//
//	go test ./sim/internal/conformance                    # Squall against the recorded answers
//	go test ./sim/internal/conformance -real              # and against a live server
//	go test ./sim/internal/conformance -real -record -run 'TestPatch/merge'
//
// A file named *_cases_test.go is one suite, with its answers in testdata.
// docs/fidelity.md explains what is compared.
package conformance
