# Tests that need servers, and releases. docs/development.md lists the programs they need.

VERSION ?= $(shell git describe --tags --always --dirty 2>/dev/null || echo dev)
PLATFORMS ?= linux/amd64 linux/arm64 darwin/amd64 darwin/arm64 windows/amd64

.PHONY: test-s3 test-k8s lint-workflows dist

# Restores in the newest line of $(FLINK). With FLINK= it needs no Java.
test-s3:
	STATEMIG_TEST_FLINK='$(lastword $(FLINK))' go test -tags servers -count=1 -parallel 8 -run '^TestS3' ./e2e

test-k8s:
	go test -tags servers -count=1 -run '^TestKubernetes' ./e2e

lint-workflows:
	actionlint deploy/github/*.yml

dist:
	deploy/dist.sh '$(VERSION)' '$(TAGS)' $(PLATFORMS)
