# Installing and packaging. docs/install.md says how they are used.

GO ?= go
PREFIX ?= /usr/local
DIST ?= dist
ARCHES ?= amd64 arm64
VERSION ?= $(shell git describe --tags --match 'v[0-9]*' --always --dirty 2>/dev/null || echo devel)

native_arch = $(shell $(GO) env GOHOSTARCH)
cross_amd64 = x86_64-linux-gnu
cross_arm64 = aarch64-linux-gnu
compiler = $(or $(CC_$1),$(if $(filter $1,$(native_arch)),$(CC),$(cross_$1)-gcc))
release_build = $(GO) build -trimpath -ldflags='-s -w -X http_loader/internal/version.release=$(VERSION)'

# need TOOL,PACKAGE stops make before anything is built.
need = $(if $(shell command -v $(firstword $1)),,$(error $1 is missing: on Debian, install $2))
compiler_package = gcc-$(subst _,-,$(cross_$1)), or leave $1 out of ARCHES

.PHONY: install uninstall dist dist-tools dist-native

# What is built already is not built again, so that "make && sudo make install" needs no Go for root.
install: $(filter-out $(wildcard http_loader.so bin/http-loader),http_loader.so bin/http-loader)
	sh packaging/install.sh http_loader.so bin/http-loader '$(DESTDIR)' '$(PREFIX)'

uninstall:
	rm -rf $(foreach path,bin/http-loader lib/http_loader share/http_loader share/doc/http-loader,'$(DESTDIR)$(PREFIX)/$(path)')

dist: dist-tools $(ARCHES:%=dist-build-%)
	rm -f $(DIST)/http-loader[-_]*
	for arch in $(ARCHES); do \
		GO=$(GO) sh packaging/package.sh '$(VERSION)' $$arch $(DIST)/$$arch/http_loader.so $(DIST)/$$arch/http-loader $(DIST) || exit; \
	done
	cd $(DIST) && sha256sum http-loader[-_]* >SHA256SUMS

dist-tools:
	@$(call need,dpkg-deb,dpkg) $(call need,rpmbuild,rpm) $(call need,readelf,binutils)
	@$(foreach arch,$(ARCHES),$(call need,$(call compiler,$(arch)),$(call compiler_package,$(arch))))

dist-native:
	@$(MAKE) -f packaging/dist.mk dist-build-$(native_arch)

dist-build-%:
	CGO_ENABLED=1 GOARCH=$* CC='$(call compiler,$*)' $(release_build) -buildmode=c-shared -o $(DIST)/$*/http_loader.so ./plugin
	CGO_ENABLED=0 GOARCH=$* $(release_build) -o $(DIST)/$*/http-loader ./cmd/http-loader
