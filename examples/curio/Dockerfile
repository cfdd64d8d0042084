# A Curio node that proves on a rented GPU, from Curio's own package for mainnet.
FROM ubuntu:24.04

# It must be the version that your own nodes run.
ARG CURIO_VERSION=1.28.4

RUN apt-get update && DEBIAN_FRONTEND=noninteractive apt-get install -y --no-install-recommends \
      aria2 ca-certificates curl hwloc libarchive-dev libconfig++-dev libgmp-dev libnuma1 ocl-icd-libopencl1 \
      postgresql-client procps \
    && rm -rf /var/lib/apt/lists/*

# The package is only unpacked, since its own set-up needs systemd.
WORKDIR /tmp
RUN key=/usr/share/keyrings/curio.gpg \
    && curl -fsSL -o $key https://filecoin-project.github.io/apt/KEY.gpg \
    && echo "deb [signed-by=$key] https://filecoin-project.github.io/apt stable main" >/etc/apt/sources.list.d/curio.list \
    && apt-get update \
    && apt-get download "curio-cuda=$CURIO_VERSION" \
    && dpkg -x curio-cuda_*.deb package \
    && install package/usr/local/bin/curio /usr/local/bin/ \
    && rm -rf /tmp/* /var/lib/apt/lists/* \
    && ! ldd /usr/local/bin/curio | grep 'not found' | grep -v 'libcuda\.so'

ENV NVIDIA_DRIVER_CAPABILITIES=compute,utility
COPY start-curio /usr/local/bin/
WORKDIR /root
