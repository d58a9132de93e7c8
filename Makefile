# demo, build and test need only Go and make.

EXACT_GO := go run ./internal/exact/cmd/exactgo
EXAMPLES := $(patsubst %/go.mod,%,$(wildcard examples/*/go.mod))
SOAK ?= --for 1h
# Further flags for the comparison, such as -sequence=SEED for its generated requests.
CONFORMANCE ?=

.PHONY: demo build test test-exact lint conformance real-clients examples soak bench

demo: build
	@printf '\n== 1. Search the Spark operator, with a reported defect switched on\n\n'
	@rm -rf out/demo
	@bin/squall soak --defect retry-no-due-time --fail-fast --seed 1 --workers 1 --runs 500 --out out/demo; test $$? -eq 1
	@printf '\n== 2. Play the saved finding on the fixed operator\n\n'
	@bin/squall run "$$(ls out/demo/*/findings/*.yaml)" --no-defects

build:
	$(EXACT_GO) build -o bin/squall ./cmd/squall

test:
	go test ./...

# The packages whose behaviour depends on the runtime.
test-exact:
	$(EXACT_GO) test -vet=off ./sim ./properties ./scenarios/catalog ./cmd/...

lint:
	@set -e; lint=$$(scripts/golangci-lint.sh); for module in . $(EXAMPLES); do \
		echo "golangci-lint $$module"; (cd $$module && "$$lint" run ./...); \
	done

conformance:
	@set -e; KUBEBUILDER_ASSETS=$$(scripts/kube-assets.sh); export KUBEBUILDER_ASSETS; \
	go test -count=1 ./sim/internal/conformance -real $(CONFORMANCE); \
	go test -count=1 -p 1 -run 'Envtest|RealServer' ./cmd/squall ./deploy ./sim ./sim/internal/realserver

real-clients:
	scripts/real-clients.sh

examples:
	@set -e; for module in $(EXAMPLES); do (cd $$module && go test ./...); done

soak: build
	bin/squall soak $(SOAK)

bench: build
	@set -e; KUBEBUILDER_ASSETS=$$(scripts/kube-assets.sh); export KUBEBUILDER_ASSETS; \
	$(EXACT_GO) test -vet=off -count=1 ./sim/internal/bench -out "$(CURDIR)/out/bench.json" -squall "$(CURDIR)/bin/squall"
	@cat out/bench.json
