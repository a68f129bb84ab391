# docker build --build-arg VERSION=$(git describe --tags --always) -t statemig:dev .
FROM --platform=$BUILDPLATFORM golang:1.26 AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY cmd cmd
COPY internal internal
ARG TARGETOS TARGETARCH
ARG VERSION=dev
RUN CGO_ENABLED=0 GOOS=$TARGETOS GOARCH=$TARGETARCH \
    go build -tags disable_grpc_modules -trimpath -ldflags "-s -w -X main.version=$VERSION" -o /statemig ./cmd/statemig

FROM scratch
COPY --from=build /etc/ssl/certs/ca-certificates.crt /etc/ssl/certs/
COPY --from=build /statemig /usr/local/bin/statemig
USER 65532:65532
ENTRYPOINT ["/usr/local/bin/statemig"]
