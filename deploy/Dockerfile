# An image with hark and one app folder. From the repository's root:
#
#   docker build -f deploy/Dockerfile --build-arg APP=examples/orders -t orders .
#
# If the folder's scripts import npm packages, install them first.

FROM --platform=$BUILDPLATFORM golang:1.27 AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
ARG TARGETOS TARGETARCH
RUN CGO_ENABLED=0 GOOS=$TARGETOS GOARCH=$TARGETARCH go build -trimpath -ldflags=-s -o /hark ./cmd/hark

# It has root certificates, time zones and /tmp, and no shell.
FROM gcr.io/distroless/static-debian12:nonroot
ARG APP=examples/orders
COPY --from=build /hark /usr/local/bin/hark
COPY $APP /app
USER 65532:65532
EXPOSE 8080
ENTRYPOINT ["hark"]
# The default address is loopback, which a kubelet's probes cannot reach.
CMD ["run", "/app", "--http", ":8080"]
