# Alerts on Weir and on the clusters that it polls. WeirDown expects the scrape job to be called weir.
groups:
  - name: weir
    rules:
      - alert: WeirDown
        expr: up{job="weir"} == 0
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "Weir at {{ $labels.instance }} does not answer"
          description: Hook calls wait in the spool and nothing is lost, but no mail goes out. See systemctl status weir.
      - alert: WeirCannotReachKafka
        expr: weir_kafka_up == 0
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "Weir at {{ $labels.instance }} cannot reach Kafka"
          description: Work waits in the spool until it can. Run weir doctor.
      - alert: WeirRelayDown
        expr: weir_relay_up == 0
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "The relay {{ $labels.relay }} on {{ $labels.instance }} is not running"
          description: Slurm's accounting waits for it, and slurmctld discards records once MaxDBDMsgs are waiting. See systemctl status weir-relay.
      - alert: WeirRelayCannotReachSlurmdbd
        expr: increase(weir_relay_upstream_failures_total[3m]) > 0
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "The relay {{ $labels.relay }} on {{ $labels.instance }} cannot reach slurmdbd"
          description: Slurm's accounting waits. Check slurmdbd, and the relay's --upstream.
      - alert: WeirRelayLosesMessages
        expr: increase(weir_relay_unspooled_messages_total[15m]) > 0
        labels: {severity: warning}
        annotations:
          summary: "Messages of the relay {{ $labels.relay }} on {{ $labels.instance }} are not reaching the spool"
          description: Slurm is not affected, and the accounting poll fills the gap. The relay's log names the cause.
      # The services that are left out have rules of their own. Each webhook counts here, as webhook-NAME.
      - alert: WeirServiceDown
        expr: weir_upstream_up{upstream!~"kafka|mail|webhook|influx"} == 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "Weir at {{ $labels.instance }} cannot use {{ $labels.upstream }}"
          description: Its work waits and is tried again. weir status gives the cause.
      - alert: WeirPartDegraded
        expr: weir_part_up{kind=~"spool|topology|worker"} == 0 or weir_part_up{part="scancel"} == 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "The {{ $labels.kind }} {{ $labels.part }} of Weir at {{ $labels.instance }} is degraded"
          description: weir status gives the cause, and the log the details.
      - alert: WeirReloadFailed
        expr: weir_part_up{kind="configuration"} == 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "Weir at {{ $labels.instance }} could not reload its configuration"
          description: It goes on with the old one, but may not start again. weir status names the mistake.
      - alert: WeirMailFailed
        expr: increase(weir_messages_total{kind="mail", outcome="failed"}[1h]) > 0
        labels: {severity: warning}
        annotations:
          summary: "Mail from Weir at {{ $labels.instance }} has failed for good"
          description: weir mail retry --dry-run lists it, with the reasons.
      - alert: WeirWebhookFailed
        expr: increase(weir_messages_total{kind="webhook", outcome="failed"}[1h]) > 0
        labels: {severity: warning}
        annotations:
          summary: "A post from Weir at {{ $labels.instance }} to a webhook has failed for good"
          description: weir mail retry --dry-run lists it, with the reasons.
      - alert: WeirSpoolStuck
        expr: weir_spool_oldest_age_seconds > 300
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "Spool files on {{ $labels.instance }} are not being taken"
          description: Run weir status there.
      - alert: WeirFallingBehind
        expr: max by (group) (weir_consumer_lag > 10000 and weir_consumer_lag >= weir_consumer_lag offset 10m)
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.group }} is far behind and not catching up"
          description: Run weir status to see what it waits for.
      - alert: WeirCannotDeliver
        expr: weir_route_down == 1
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "Weir at {{ $labels.instance }} cannot reach its mail server or a webhook"
          description: Messages are kept and tried again. Run weir status.
      - alert: WeirCannotWriteToInflux
        expr: weir_influx_up == 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "Weir at {{ $labels.instance }} cannot write to InfluxDB"
          description: Points are kept and tried again; those of the scheduler for a week. Run weir status.
      - alert: WeirRejectedInput
        expr: max(weir_rejected_records) > max(weir_rejected_records offset 1h)
        labels: {severity: info}
        annotations:
          summary: "Weir has set aside input that it could not use"
          description: weir rejected lists it, with the reasons.
      - alert: WeirDiskNearlyFull
        expr: weir_data_dir_free_bytes < 2 * 2^30
        for: 10m
        labels: {severity: critical}
        annotations:
          summary: "Less than 2 GiB is free under the data directory of {{ $labels.instance }}"
          description: Make room, or shorten retention.
  - name: slurm
    rules:
      - alert: SlurmPollFailing
        expr: max by (cluster, kind) (weir_poll_up) == 0
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "The {{ $labels.kind }} poll of {{ $labels.cluster }} is failing"
          description: slurmctld may be down or overloaded. weir status on the agent shows the error.
      - alert: SlurmSlowToAnswer
        expr: max by (cluster) (weir_poll_response_seconds) > 10
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "slurmctld of {{ $labels.cluster }} takes over 10 s to answer"
          description: sdiag shows which users and calls keep it busy.
      - alert: SlurmAccountingBacklog
        expr: max by (cluster) (weir_sdiag{figure="dbd_agent_queue_size"}) > 1000
        for: 10m
        labels: {severity: critical}
        annotations:
          summary: "slurmctld of {{ $labels.cluster }} cannot hand its records to slurmdbd"
          description: It discards records once MaxDBDMsgs are waiting. Check slurmdbd and its database.
      - alert: SlurmNearMaxJobCount
        expr: sum by (cluster) (max by (cluster, state) (weir_cluster_tasks)) / max by (cluster) (weir_cluster_max_jobs) > 0.9
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "The queue of {{ $labels.cluster }} is over 90% of MaxJobCount"
          description: At the limit, Slurm refuses new jobs.
      - alert: SlurmNodesOffline
        expr: |
          max by (cluster, partition) (weir_partition_nodes{activity="offline"})
            / sum by (cluster, partition) (max by (cluster, partition, activity) (weir_partition_nodes)) > 0.25
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: "Over a quarter of {{ $labels.partition }} on {{ $labels.cluster }} is offline"
          description: sinfo -R gives the reasons.
