# Needs only Go and make, apart from lint (golangci-lint) and the targets that use a real API server.

EXACT_GO := go run ./internal/exact/cmd/exactgo

.PHONY: build
build: ## bin/squall, on the exact runtime
	$(EXACT_GO) build -o bin/squall ./cmd/squall
