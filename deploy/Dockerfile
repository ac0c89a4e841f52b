# From the repository's root: docker build -f deploy/Dockerfile -t probescope:0.1.0 .

# Both stages are of one Debian release, since the binary links to its glibc.
FROM rust:1.96-bookworm AS build
RUN rustup target add wasm32-unknown-unknown
WORKDIR /src
COPY . .
RUN cargo build --locked --release --bin probescope

# glibc, libgcc and the public certificate authorities, with no shell.
FROM gcr.io/distroless/cc-debian12:nonroot
COPY LICENSE /usr/share/doc/probescope/
COPY --from=build /src/target/release/probescope /usr/local/bin/probescope
# A number, so that the kubelet can tell that it is not root.
USER 65532:65532
ENTRYPOINT ["/usr/local/bin/probescope"]
