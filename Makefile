VERSION   ?= $(shell git describe --tags --always --dirty 2>/dev/null || echo devel)
PLATFORMS ?= linux/amd64 linux/arm64 darwin/amd64 darwin/arm64 windows/amd64
CACHE     ?= $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/plangate-dev
PACKAGES  ?= ./...
TESTFLAGS ?=
BENCHFLAGS ?= -rows all -encryption

# The real programs that the tests run against, from conda-forge. They take about 3 GB.
TEST_TOOLS := opentofu=1.11.5 terraform=1.15.5 postgresql=18.6 vault=2.0.1 moto=5.1.22 \
	terraform-provider-archive=2.8.0 terraform-provider-aws=6.46.0 terraform-provider-vault=5.9.0 \
	terraform-provider-local=2.9.0 terraform-provider-null=3.3.0 terraform-provider-postgresql=1.26.0 \
	terraform-provider-random=3.9.0 terraform-provider-time=0.14.0 terraform-provider-tls=4.3.0 \
	$(if $(shell command -v ssh-keygen),,openssh) $(if $(shell command -v npm),,nodejs) \
	$(if $(shell command -v git),,git)
# These are not on conda-forge. Each is the name of a program, and of its Debian package.
SYSTEM_TOOLS := pgbouncer chromium
LINT_TOOLS := golangci-lint=2.12.2

# A directory is named after its list, so a changed list is installed anew.
directory = $(CACHE)/$(1)-$(firstword $(shell echo $(2) | cksum))
TEST_DIR := $(or $(PLANGATE_TEST_TOOLS),$(call directory,test,$(TEST_TOOLS)))
LINT_DIR := $(call directory,lint,$(LINT_TOOLS))

# install DIRECTORY,LIST,ADVICE
define install
	@test -f "$(1)/.installed" || { \
		command -v micromamba >/dev/null || { \
			echo "This needs micromamba on PATH, to install from conda-forge: $(strip $(2))"; \
			echo "$(3)"; exit 1; } >&2; \
		echo "Installing $(strip $(2)) into $(1)"; \
		rm -rf "$(1)" && micromamba create -y -q -p "$(1)" --override-channels -c conda-forge $(2) && touch "$(1)/.installed"; }
endef

NODE_MODULES := $(patsubst %package-lock.json,%node_modules/.package-lock.json, \
	$(wildcard examples/editor/package-lock.json cmd/plangate/testdata/clients/package-lock.json))
WITH_TOOLS := PATH="$$PATH:$(TEST_DIR)/bin:/usr/sbin" PLANGATE_TEST_TOOLS="$(TEST_DIR)"
STRICT_TEST := go run ./engine/enginetest/strict -count=1 -timeout 30m $(TESTFLAGS)
BUILD := CGO_ENABLED=0 go build -ldflags "-s -w -X github.com/plangate/plangate/engine.version=$(VERSION)"

.PHONY: build test soak bench lint cross dist tools system-tools clean

build:
	$(BUILD) -o plangate ./cmd/plangate

# Every test, against the real programs. A skipped test is a failure.
test: tools system-tools $(NODE_MODULES)
	$(WITH_TOOLS) $(STRICT_TEST) $(PACKAGES)

# The generated and the stress tests, at length.
soak: tools
	$(WITH_TOOLS) $(STRICT_TEST) -tags soak -run Soak -timeout 2h $(PACKAGES)

bench: tools
	$(WITH_TOOLS) go run ./cmd/bench $(BENCHFLAGS)

# The linter's cache holds paths, so each checkout has its own.
lint:
	$(call install,$(LINT_DIR),$(LINT_TOOLS),Or run that version of golangci-lint yourself.)
	GOLANGCI_LINT_CACHE="$(call directory,lint-cache,$(CURDIR))" CGO_ENABLED=0 "$(LINT_DIR)/bin/golangci-lint" run $(PACKAGES)
	CGO_ENABLED=0 go vet $(PACKAGES)

# The other systems are built unoptimised, which shows the same errors sooner.
cross:
	CGO_ENABLED=0 go build ./...
	CGO_ENABLED=0 GOOS=darwin GOARCH=arm64 go build -gcflags='all=-N -l -dwarf=false' -o /dev/null ./cmd/plangate
	CGO_ENABLED=0 GOOS=windows GOARCH=amd64 go build -gcflags='all=-N -l -dwarf=false' -o /dev/null ./cmd/plangate

dist:
	rm -rf dist
	@set -e; for platform in $(PLATFORMS); do \
		os=$${platform%/*}; arch=$${platform#*/}; name=plangate_$(VERSION)_$${os}_$$arch; \
		echo "$$name"; mkdir -p dist/$$name; \
		GOOS=$$os GOARCH=$$arch $(BUILD) -trimpath -o dist/$$name/ ./cmd/plangate; \
		cp -R $(wildcard README.md docs) dist/$$name/; \
		if [ $$os = windows ]; then (cd dist && zip -qr $$name.zip $$name); else tar -C dist -czf dist/$$name.tar.gz $$name; fi; \
		rm -r dist/$$name; \
	done
	cd dist && $(if $(shell command -v sha256sum),sha256sum,shasum -a 256) plangate_* > SHA256SUMS

tools:
ifndef PLANGATE_TEST_TOOLS
	$(call install,$(TEST_DIR),$(TEST_TOOLS),Or install those another way and set PLANGATE_TEST_TOOLS to a directory with their bin/ and a provider mirror in plugins/.)
endif

system-tools:
	@missing=; for name in $(SYSTEM_TOOLS); do $(WITH_TOOLS) command -v $$name >/dev/null || missing="$$missing $$name"; done; \
	test -z "$$missing" && exit; \
	as_root=$$(test "$$(id -u)" = 0 || echo sudo -n); \
	command -v apt-get >/dev/null && $$as_root apt-get update -q && \
		$$as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y -q --no-install-recommends $$missing || { \
		echo "The tests need these programs on PATH:$$missing"; \
		echo "Install your system's packages of them. On Debian: sudo apt-get install$$missing"; exit 1; } >&2

%/node_modules/.package-lock.json: %/package-lock.json | tools
	cd $* && $(WITH_TOOLS) npm ci --no-audit --no-fund

clean:
	rm -rf dist plangate
