# Weir's configuration. Remove the # before a key to set it. The values shown are examples.
# Keys may be nested or dotted. `weir doctor` checks this file and everything it names.
#
# Everybody can read this file. Give a secret as KEY-file, in a file that only Weir can read:
#   install -m 640 -g weir /dev/null /etc/weir/db-password

## Mail. With no host, each mail is written to /var/lib/weir/mail as an .eml file.
#mail.smtp.host: localhost
#mail.smtp.port: 25
#mail.from: slurm@example.org
#mail.rate: 10/s

## Where Slurm's commands are, if not in /usr/bin. Under systemd, Weir does not have your PATH.
#slurm.bin-dir: /opt/slurm/bin

## Accounting. With a URL, Weir reads Slurm's database and asks slurmdbd nothing; the user needs
## only SELECT. Without one it runs sacct, one process at a time.
#accounting.url: jdbc:mariadb://127.0.0.1:3306/slurm_acct_db
#accounting.user: weir
#accounting.password-file: /etc/weir/db-password

## How long ended jobs gather before they are looked up together. Their mail waits as long.
#stats.window: 5s

## The Prometheus that holds jobstats' series, for per-node and GPU figures.
#prometheus.url: http://localhost:9090

## Store each job's summary in its AdminComment, where jobstats' readers look for it.
#writeback.admin-comment: false

## InfluxDB, for dashboards.
#influx.url: http://localhost:8086
#influx.database: slurm

## The API, the page and /metrics. Any address but loopback needs TLS, and callers must say who they are.
#http.listen: 127.0.0.1:8750

## The site's Kafka and Schema Registry. With neither, Weir runs its own broker on loopback.
#kafka.bootstrap-servers: kafka1.example.org:9092,kafka2.example.org:9092
#schema-registry.url: http://registry.example.org:8081

## How long a run is kept after Weir last heard of it.
#retention: 400d

## To try Weir beside your present tools: it sends and writes back nothing, and `weir why JOBID`
## shows what it would have done.
#shadow: true

## If you move either directory, add it to ReadWritePaths with `systemctl edit weir`.
## The hook writes to /var/spool/weir unless a script that calls it sets WEIR_SPOOL.
#data-dir: /var/lib/weir
#spool.dir: /var/spool/weir
