# make test     the quick tests; needs only Go
# make e2e      the tests on real parts; .ci/install lists what they need
# make faults   the whole fault campaign, on three brokers; about 25 minutes
# make soak     memory and goroutines over 30 minutes
# make lint     golangci-lint, which includes go vet, on every module, and shellcheck
# make bench    Hark against its peers; see bench/README.md
# make dist     release archives in dist/; PLATFORMS=linux/amd64 picks some
# make tidy     go mod tidy in every module
#
# ARGS goes to go test or to the benchmark: make e2e ARGS='-run Rebalance -v'

MODULES = $(dir $(shell git ls-files go.mod '*/go.mod'))
SCRIPTS = $(shell git grep -lE '^.!/(usr/)?bin/(env )?(ba)?sh' -- ':!*.go' ':!*.md' ':!*.R' ':!*.txtar')
LINT_VERSION = v2.16.0
LINT = bin/$(LINT_VERSION)/golangci-lint

.PHONY: test e2e faults soak lint bench dist tidy

test:
	go test $(ARGS) ./...

e2e:
	scripts/kafka with -- go test -C e2e -count=1 -timeout=20m $(ARGS) ./...

faults:
	go test -C e2e -count=1 -timeout=2h -v ./faults -whole $(ARGS)

soak:
	go test -C e2e -count=1 -timeout=1h -v ./scale -run Soak -soak=30m $(ARGS)

lint: $(LINT)
	@status=0; for module in $(MODULES); do \
		echo "lint $$module"; \
		(cd $$module && "$(CURDIR)/$(LINT)" run ./...) || status=1; \
	done; exit $$status
	shellcheck $(SCRIPTS)

$(LINT):
	GOBIN="$(CURDIR)/$(@D)" go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@$(LINT_VERSION)

bench:
	go run -C bench . $(ARGS)

dist:
	scripts/dist $(PLATFORMS)

tidy:
	for module in $(MODULES); do go mod tidy -C $$module || exit; done
