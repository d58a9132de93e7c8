# demo, build and test need only Go and make.

EXACT_GO_SOURCE := ./internal/exact/cmd/exactgo
EXACT_GO := go run $(EXACT_GO_SOURCE)
NEWEST_GO := go1.27.3
# For libraries that are compiled for one check alone: with no inlining that takes a third less time.
QUICK := GOFLAGS="$$(go env GOFLAGS) -gcflags=all=-l"
# Its flags are not in GOFLAGS, or a test that runs the go command would compile the oldest libraries again.
NEWEST_TEST := modfile=$$(scripts/newest-libraries.sh) && go test -modfile="$$modfile" -gcflags=all=-l -vet=off ./...
REPLAYS := -vet=off -count=1 -timeout=0 -v -run TestReplaysMatch
SOAK ?= --for 1h
# Further flags for the comparison, such as -sequence=SEED for its generated requests.
CONFORMANCE ?=
# Further flags for each real operator's test, such as -squall.runs=1000.
FIELD ?=

.PHONY: demo build test test-exact test-newest test-race test-newest-go cross-build release-check
.PHONY: api api-check vet lint conformance real-clients examples kubebuilder field manual replays catalog soak bench

demo: build
	@printf '\n== 1. Search the Spark operator, with a reported defect switched on\n\n'
	@rm -rf out/demo
	@bin/squall soak --defect retry-no-due-time --fail-fast --seed 1 --workers 1 --runs 500 --out out/demo; test $$? -eq 1
	@printf '\n== 2. Play the saved finding on the fixed operator\n\n'
	@bin/squall run "$$(ls out/demo/*/findings/*.yaml)" --no-defects

build:
	$(EXACT_GO) build -o bin/squall ./cmd/squall

# Without -vet=off, go test would analyse every library first. `make vet` does that.
test:
	go test -vet=off ./...

# The packages whose behaviour depends on the runtime.
test-exact:
	$(EXACT_GO) test -vet=off ./sim ./properties ./scenarios/catalog ./cmd/...

test-newest:
	$(NEWEST_TEST)

test-race:
	$(NEWEST_TEST) -race -timeout=60m

test-newest-go:
	GOTOOLCHAIN=$(NEWEST_GO) go test -vet=off ./internal/exact/...
	GOTOOLCHAIN=$(NEWEST_GO) scripts/exact-check.sh

# On the exact runtime, as `make build` would there. Nothing is run.
cross-build:
	$(QUICK) go run -exec 'env GOOS=darwin GOARCH=arm64' $(EXACT_GO_SOURCE) build ./...
	$(QUICK) go run -exec 'env GOOS=windows GOARCH=amd64' $(EXACT_GO_SOURCE) build ./...

release-check:
	scripts/release-check.sh

api:
	go -C scripts/apicheck run . -write ../..
	go test -vet=off ./cmd/squall -run TestPromises -write-promises

api-check:
	go -C scripts/apicheck test -vet=off .
	go -C scripts/apicheck run . ../..

vet:
	$(QUICK) scripts/all-modules.sh go vet

lint:
	lint=$$(scripts/golangci-lint.sh) && $(QUICK) scripts/all-modules.sh "$$lint" run

conformance:
	@set -e; KUBEBUILDER_ASSETS=$$(scripts/kube-assets.sh); export KUBEBUILDER_ASSETS; \
	go test -vet=off -count=1 -timeout 30m ./sim/internal/conformance -real $(CONFORMANCE); \
	go test -vet=off -count=1 -p 1 -run 'Envtest|RealServer' ./cmd/squall ./deploy ./sim ./sim/internal/realserver

real-clients:
	scripts/real-clients.sh

# Kueue's libraries are those that vet and lint compile.
examples:
	go -C examples/quickstart test -vet=off ./...
	go -C examples/kuberay test -vet=off ./...
	$(QUICK) go -C examples/kueue test -vet=off ./...
	go -C examples/field test -vet=off ./... -squall.runs=10

kubebuilder:
	scripts/kubebuilder-check.sh

field:
	scripts/field.sh $(FIELD)

manual:
	go test -vet=off -count=1 -timeout 30m ./internal/manual -full

# One process draws scenarios and records their digests, and another plays each ten times more.
replays:
	mkdir -p out
	$(EXACT_GO) test $(REPLAYS) ./scenarios/catalog -replays.file="$(CURDIR)/out/replays.json" -replays.draw=14
	$(EXACT_GO) test $(REPLAYS) ./scenarios/catalog -replays.file="$(CURDIR)/out/replays.json" -replays.rounds=10
	$(EXACT_GO) test -C examples/kuberay $(REPLAYS) . -replays.file="$(CURDIR)/out/replays-kuberay.json" -replays.draw=76
	$(EXACT_GO) test -C examples/kuberay $(REPLAYS) . -replays.file="$(CURDIR)/out/replays-kuberay.json" -replays.rounds=10

# The default search must find every defect, and pass every correct operator.
catalog:
	$(EXACT_GO) test -vet=off -count=1 -timeout=0 -v -run TestTheSearch ./scenarios/catalog -catalog.runs=1000

soak: build
	bin/squall soak $(SOAK)

bench: build
	@set -e; KUBEBUILDER_ASSETS=$$(scripts/kube-assets.sh); export KUBEBUILDER_ASSETS; \
	$(EXACT_GO) test -vet=off -count=1 ./sim/internal/bench -out "$(CURDIR)/out/bench.json" -squall "$(CURDIR)/bin/squall"
	@cat out/bench.json
	scripts/bench-field.sh
