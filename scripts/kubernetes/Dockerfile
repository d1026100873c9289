# From the repository's root: docker build -f scripts/kubernetes/Dockerfile -t modbias .
FROM golang:1.26-bookworm AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
ARG DEVICE=cuda
# 12 for nodes whose driver is older than 580.
ARG CUDA
ARG MODEL=google/siglip2-base-patch16-224
RUN go build -trimpath -tags nodynamic -o /modbias ./cmd/modbias && /modbias fetch --device "$DEVICE" ${CUDA:+--cuda "$CUDA"} --model "$MODEL" -o /cache

FROM debian:bookworm-slim
COPY --from=build /modbias /usr/local/bin/modbias
# The weights are laid out for the device on first use, so the cache must be writable.
COPY --from=build --chown=1000:1000 /cache /var/cache/modbias
ENV MODBIAS_CACHE=/var/cache/modbias HOME=/tmp HF_HUB_OFFLINE=1 NVIDIA_DRIVER_CAPABILITIES=compute,utility
# GKE mounts the driver here, and does not tell the loader.
ENV LD_LIBRARY_PATH=/usr/local/nvidia/lib64
USER 1000:1000
ENTRYPOINT ["modbias"]
