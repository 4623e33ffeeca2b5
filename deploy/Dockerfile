# From the root of the repository: docker build --file deploy/Dockerfile --tag snowmint:0.2.0 .
FROM rust:1.95-bookworm AS build
WORKDIR /source
COPY Cargo.toml Cargo.lock ./
COPY crates crates
COPY sdk sdk
RUN --mount=type=cache,target=/usr/local/cargo/registry \
    --mount=type=cache,target=/source/target \
    cargo build --profile optimized --locked && cp target/optimized/snowmint /snowmint

# The C library and the authorities' certificates, and no shell.
FROM gcr.io/distroless/cc-debian12:nonroot
COPY --from=build /snowmint /usr/local/bin/snowmint
USER 65532:65532
# No store is set, on purpose: containers that each had their own would issue the same IDs.
ENV SNOWMINT_LISTEN=0.0.0.0:7669
EXPOSE 7669 7670
ENTRYPOINT ["/usr/local/bin/snowmint"]
CMD ["serve", "--start-timeout=forever"]
