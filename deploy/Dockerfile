# The image for deploy/job.yaml. Build it from the root of a module:
#
#   docker build -f deploy/Dockerfile -t squall-soak .
#
# In an operator's own module, first run `go get -tool github.com/squall/squall/cmd/squall`,
# and add --build-arg PACKAGES=./... so that the pods find its tests compiled.
FROM golang:1.26

RUN useradd --create-home --uid 10001 squall
USER 10001
WORKDIR /home/squall/src

COPY --chown=10001 go.mod go.sum ./
RUN go mod download
COPY --chown=10001 . .
RUN go run github.com/squall/squall/internal/exact/cmd/exactgo \
    build -buildvcs=false -o /go/bin/squall github.com/squall/squall/cmd/squall

ARG PACKAGES=""
RUN if [ -n "$PACKAGES" ]; then squall test -vet=off -run '^$' $PACKAGES; fi

ENTRYPOINT ["squall"]
CMD ["soak"]
