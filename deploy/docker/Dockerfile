# UNTESTED: this image has never been built.
# From the top of the checkout:  docker build -f deploy/docker/Dockerfile -t weir .
FROM eclipse-temurin:17-jdk AS build
COPY . /src
RUN /src/deploy/bin/package /packages \
 && mkdir /weir \
 && tar -xf /packages/weir-*.tar.gz -C /weir --strip-components=1

FROM eclipse-temurin:17-jre
COPY --from=build /weir /usr/share/weir
# The first run, as root, makes the class archive for client commands.
RUN useradd --system --user-group --home-dir /var/lib/weir weir \
 && install -d -m 750 -o weir -g weir /var/lib/weir \
 && install -d -m 2770 -g weir /var/spool/weir \
 && ln -s /usr/share/weir/bin/weir /usr/bin/ \
 && weir --version
USER weir
VOLUME /var/lib/weir
ENTRYPOINT ["weir"]
CMD ["run"]
