# The official Fluent Bit image, with the plugin and the command added. From the repository's root:
#
#   docker build -f packaging/Dockerfile --build-arg VERSION="$(git describe --tags --always)" -t http-loader:local .

ARG FLUENT_BIT_VERSION=5.1.1

# Built on Debian 12, the library loads in every supported image.
FROM golang:1.26-bookworm AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
ARG VERSION=devel
RUN make -f packaging/dist.mk dist-native VERSION="$VERSION"

# This image has no shell: nothing can be RUN, and commands must be lists.
FROM fluent/fluent-bit:${FLUENT_BIT_VERSION}
COPY --from=build /src/dist/*/http_loader.so /fluent-bit/lib/
COPY --from=build /src/dist/*/http-loader /fluent-bit/bin/
# Inputs without data_dir keep their state here.
VOLUME /data/storage
ENTRYPOINT ["/fluent-bit/bin/fluent-bit", "-e", "/fluent-bit/lib/http_loader.so"]
CMD ["-c", "/fluent-bit/etc/fluent-bit.conf"]
