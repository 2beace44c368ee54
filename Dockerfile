# Alpine's Rust links statically against musl, so the image needs nothing beside the binary.
FROM rust:1.95-alpine AS build
# hadolint ignore=DL3018
RUN apk add --no-cache gcc linux-headers musl-dev
WORKDIR /src
COPY . .
RUN cargo build --locked --release --package tenure \
    && install -D target/release/tenure /image/usr/local/bin/tenure \
    && install -D -m 644 LICENSE /image/usr/share/licenses/tenure/LICENSE \
    && install -d -m 1777 /image/tmp

FROM scratch
COPY --from=build /image/ /
# The user has no home folder. Tenure does without its cache where /tmp is read-only.
ENV XDG_CACHE_HOME=/tmp
# A number, so that the kubelet can verify `runAsNonRoot`.
USER 65532:65532
ENTRYPOINT ["/usr/local/bin/tenure"]
