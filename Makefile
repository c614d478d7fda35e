GO ?= go
BUILD := $(GO) build -trimpath -ldflags='-s -w'

.PHONY: all http_loader.so bin/http-loader demo test test-long lint bench docs clean

all: http_loader.so bin/http-loader

http_loader.so:
	CGO_ENABLED=1 $(BUILD) -buildmode=c-shared -o $@ ./plugin
	@rm -f http_loader.h

bin/http-loader:
	$(BUILD) -o $@ ./cmd/http-loader

demo: all
	@sh examples/demo.sh

test: all
	@GO=$(GO) sh test/run.sh

test-long: all
	@GO=$(GO) HTTP_LOADER_LONG=1 sh test/run.sh -run TestLong ./...

lint:
	$(GO) vet ./...
	golangci-lint run ./...

bench: all
	$(GO) run ./test/bench $(BENCH)

docs:
	$(GO) test ./internal/config -run TestReferencePage -update

clean:
	rm -rf http_loader.so bin
