# From the top of the repository: docker build -f deploy/Dockerfile -t gangsaw .
FROM golang:1.26-bookworm AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
ARG VERSION
RUN make build VERSION="$VERSION"

# DuckDB needs the C++ library, so the image cannot be empty.
FROM debian:bookworm-slim
COPY --from=build /etc/ssl/certs/ca-certificates.crt /etc/ssl/certs/
COPY --from=build /src/bin/gangsaw /usr/bin/gangsaw
RUN install -d -o 65532 -g 65532 /data
USER 65532:65532
WORKDIR /data
EXPOSE 9987 7946 7946/udp 8988
ENTRYPOINT ["gangsaw"]
CMD ["--help"]
