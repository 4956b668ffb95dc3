# From the top of the repository: docker build -f docker/Dockerfile -t solverd .
ARG BASE=debian:bookworm-slim

FROM ${BASE} AS build
RUN apt-get update && apt-get install -y --no-install-recommends \
        gcc libc6-dev meson pkg-config libhiredis-dev libjansson-dev libmicrohttpd-dev \
        libsodium-dev libsqlite3-dev libssl-dev libxxhash-dev zlib1g-dev ca-certificates nodejs npm
COPY . /source
RUN meson setup /build /source -Dplayground=enabled -Dtests=disabled && ninja -C /build solverd
# The image's whole file system: the program, the libraries that it loads, and its data folder.
RUN install -D -s /build/solverd /image/usr/bin/solverd \
    && ldd /build/solverd | grep -o '/[^ ]*' | xargs cp --dereference --parents -t /image \
    && install -d -m 1777 /image/tmp && install -d /image/etc /empty \
    && echo 'solverd:x:65532:65532::/data:/sbin/nologin' >/image/etc/passwd \
    && echo 'solverd:x:65532:' >/image/etc/group

FROM scratch
COPY --from=build /image /
COPY --from=build --chown=65532:65532 /empty /data
USER 65532:65532
ENV PATH=/usr/bin SOLVERD_HOST=0.0.0.0 SOLVERD_DATA=/data
VOLUME /data
EXPOSE 8080
HEALTHCHECK --interval=10s --timeout=3s CMD ["solverd", "health"]
ENTRYPOINT ["solverd"]
CMD ["serve"]
