# promtool test rules alerts-test.yml
# Each alert is silent until its cause has lasted long enough, and then fires once.
rule_files: [alerts.yml]
tests:
  - interval: 1m
    input_series:
      - series: up{job="weir", instance="a"}
        values: 1x9 0x60
    alert_rule_test:
      - {alertname: WeirDown, eval_time: 14m}
      - alertname: WeirDown
        eval_time: 16m
        exp_alerts:
          - exp_labels: {severity: critical, job: weir, instance: a}
            exp_annotations:
              summary: Weir at a does not answer
              description: Hook calls wait in the spool and nothing is lost, but no mail goes out. See systemctl status weir.
  - interval: 1m
    input_series:
      - series: weir_kafka_up{instance="a"}
        values: 1x9 0x60
    alert_rule_test:
      - {alertname: WeirCannotReachKafka, eval_time: 14m}
      - alertname: WeirCannotReachKafka
        eval_time: 16m
        exp_alerts:
          - exp_labels: {severity: critical, instance: a}
            exp_annotations:
              summary: Weir at a cannot reach Kafka
              description: Work waits in the spool until it can. Run weir doctor.
  - interval: 1m
    input_series:
      - series: weir_relay_up{instance="a", relay="r"}
        values: 1x9 0x60
    alert_rule_test:
      - {alertname: WeirRelayDown, eval_time: 10m}
      - alertname: WeirRelayDown
        eval_time: 12m
        exp_alerts:
          - exp_labels: {severity: critical, instance: a, relay: r}
            exp_annotations:
              summary: The relay r on a is not running
              description: Slurm's accounting waits for it, and slurmctld discards records once MaxDBDMsgs are waiting. See systemctl status weir-relay.
  - interval: 1m
    input_series:
      - series: weir_relay_upstream_failures_total{instance="a", relay="r"}
        values: 4x9 10+6x60
    alert_rule_test:
      - {alertname: WeirRelayCannotReachSlurmdbd, eval_time: 14m}
      - alertname: WeirRelayCannotReachSlurmdbd
        eval_time: 16m
        exp_alerts:
          - exp_labels: {severity: critical, instance: a, relay: r}
            exp_annotations:
              summary: The relay r on a cannot reach slurmdbd
              description: Slurm's accounting waits. Check slurmdbd, and the relay's --upstream.
  - interval: 1m
    input_series:
      - series: weir_relay_unspooled_messages_total{instance="a", relay="r"}
        values: 4x9 5x60
    alert_rule_test:
      - {alertname: WeirRelayLosesMessages, eval_time: 9m}
      - alertname: WeirRelayLosesMessages
        eval_time: 11m
        exp_alerts:
          - exp_labels: {severity: warning, instance: a, relay: r}
            exp_annotations:
              summary: Messages of the relay r on a are not reaching the spool
              description: Slurm is not affected, and the accounting poll fills the gap. The relay's log names the cause.
  - interval: 1m
    input_series:
      - series: weir_upstream_up{instance="a", upstream="accounting"}
        values: 1x9 0x60
      - series: weir_upstream_up{instance="a", upstream="kafka"}
        values: 0x69
    alert_rule_test:
      - {alertname: WeirServiceDown, eval_time: 19m}
      - alertname: WeirServiceDown
        eval_time: 21m
        exp_alerts:
          - exp_labels: {severity: warning, instance: a, upstream: accounting}
            exp_annotations:
              summary: Weir at a cannot use accounting
              description: Its work waits and is tried again. weir status gives the cause.
  - interval: 1m
    input_series:
      - series: weir_part_up{instance="a", kind="worker", part="mail"}
        values: 1x9 0x60
    alert_rule_test:
      - {alertname: WeirPartDegraded, eval_time: 19m}
      - alertname: WeirPartDegraded
        eval_time: 21m
        exp_alerts:
          - exp_labels: {severity: warning, instance: a, kind: worker, part: mail}
            exp_annotations:
              summary: The worker mail of Weir at a is degraded
              description: weir status gives the cause, and the log the details.
  - interval: 1m
    input_series:
      - series: weir_part_up{instance="a", kind="configuration", part="configuration"}
        values: 1x9 0x60
    alert_rule_test:
      - {alertname: WeirReloadFailed, eval_time: 14m}
      - alertname: WeirReloadFailed
        eval_time: 16m
        exp_alerts:
          - exp_labels: {severity: warning, instance: a, kind: configuration, part: configuration}
            exp_annotations:
              summary: Weir at a could not reload its configuration
              description: It goes on with the old one, but may not start again. weir status names the mistake.
  - interval: 1m
    input_series:
      - series: weir_messages_total{instance="a", kind="mail", outcome="failed"}
        values: 3x9 4x60
    alert_rule_test:
      - {alertname: WeirMailFailed, eval_time: 9m}
      - alertname: WeirMailFailed
        eval_time: 11m
        exp_alerts:
          - exp_labels: {severity: warning, instance: a, kind: mail, outcome: failed}
            exp_annotations:
              summary: Mail from Weir at a has failed for good
              description: weir mail retry --dry-run lists it, with the reasons.
  - interval: 1m
    input_series:
      - series: weir_messages_total{instance="a", kind="webhook", outcome="failed"}
        values: 3x9 4x60
    alert_rule_test:
      - {alertname: WeirWebhookFailed, eval_time: 9m}
      - alertname: WeirWebhookFailed
        eval_time: 11m
        exp_alerts:
          - exp_labels: {severity: warning, instance: a, kind: webhook, outcome: failed}
            exp_annotations:
              summary: A post from Weir at a to a webhook has failed for good
              description: weir mail retry --dry-run lists it, with the reasons.
  - interval: 1m
    input_series:
      - series: weir_spool_oldest_age_seconds{instance="a"}
        values: 0x9 400+60x60
    alert_rule_test:
      - {alertname: WeirSpoolStuck, eval_time: 14m}
      - alertname: WeirSpoolStuck
        eval_time: 16m
        exp_alerts:
          - exp_labels: {severity: warning, instance: a}
            exp_annotations:
              summary: Spool files on a are not being taken
              description: Run weir status there.
  - interval: 1m
    input_series:
      - series: weir_consumer_lag{group="stuck"}
        values: 0x9 20000x60
      - series: weir_consumer_lag{group="draining"}
        values: 900000-1000x69
    alert_rule_test:
      - {alertname: WeirFallingBehind, eval_time: 24m}
      - alertname: WeirFallingBehind
        eval_time: 26m
        exp_alerts:
          - exp_labels: {severity: warning, group: stuck}
            exp_annotations:
              summary: stuck is far behind and not catching up
              description: Run weir status to see what it waits for.
  - interval: 1m
    input_series:
      - series: weir_route_down{instance="a"}
        values: 0x9 1x60
    alert_rule_test:
      - {alertname: WeirCannotDeliver, eval_time: 24m}
      - alertname: WeirCannotDeliver
        eval_time: 26m
        exp_alerts:
          - exp_labels: {severity: warning, instance: a}
            exp_annotations:
              summary: Weir at a cannot reach its mail server or a webhook
              description: Messages are kept and tried again. Run weir status.
  - interval: 1m
    input_series:
      - series: weir_influx_up{instance="a"}
        values: 1x9 0x60
    alert_rule_test:
      - {alertname: WeirCannotWriteToInflux, eval_time: 24m}
      - alertname: WeirCannotWriteToInflux
        eval_time: 26m
        exp_alerts:
          - exp_labels: {severity: warning, instance: a}
            exp_annotations:
              summary: Weir at a cannot write to InfluxDB
              description: Points are kept and tried again; those of the scheduler for a week. Run weir status.
  - interval: 1m
    input_series:
      - series: weir_rejected_records
        values: 3x69 4x60
    alert_rule_test:
      - {alertname: WeirRejectedInput, eval_time: 69m}
      - alertname: WeirRejectedInput
        eval_time: 71m
        exp_alerts:
          - exp_labels: {severity: info}
            exp_annotations:
              summary: Weir has set aside input that it could not use
              description: weir rejected lists it, with the reasons.
  - interval: 1m
    input_series:
      - series: weir_data_dir_free_bytes{instance="a"}
        values: 9000000000x9 1000000000x60
    alert_rule_test:
      - {alertname: WeirDiskNearlyFull, eval_time: 19m}
      - alertname: WeirDiskNearlyFull
        eval_time: 21m
        exp_alerts:
          - exp_labels: {severity: critical, instance: a}
            exp_annotations:
              summary: Less than 2 GiB is free under the data directory of a
              description: Make room, or shorten retention.
  - interval: 1m
    input_series:
      - series: weir_poll_up{cluster="lab", kind="queue"}
        values: 1x9 0x60
    alert_rule_test:
      - {alertname: SlurmPollFailing, eval_time: 14m}
      - alertname: SlurmPollFailing
        eval_time: 16m
        exp_alerts:
          - exp_labels: {severity: critical, cluster: lab, kind: queue}
            exp_annotations:
              summary: The queue poll of lab is failing
              description: slurmctld may be down or overloaded. weir status on the agent shows the error.
  - interval: 1m
    input_series:
      - series: weir_poll_response_seconds{cluster="lab"}
        values: 1x9 15x60
    alert_rule_test:
      - {alertname: SlurmSlowToAnswer, eval_time: 19m}
      - alertname: SlurmSlowToAnswer
        eval_time: 21m
        exp_alerts:
          - exp_labels: {severity: warning, cluster: lab}
            exp_annotations:
              summary: slurmctld of lab takes over 10 s to answer
              description: sdiag shows which users and calls keep it busy.
  - interval: 1m
    input_series:
      - series: weir_sdiag{cluster="lab", figure="dbd_agent_queue_size"}
        values: 0x9 2000+100x60
      - series: weir_sdiag{cluster="calm", figure="jobs_started"}
        values: 5000x69
    alert_rule_test:
      - {alertname: SlurmAccountingBacklog, eval_time: 19m}
      - alertname: SlurmAccountingBacklog
        eval_time: 21m
        exp_alerts:
          - exp_labels: {severity: critical, cluster: lab}
            exp_annotations:
              summary: slurmctld of lab cannot hand its records to slurmdbd
              description: It discards records once MaxDBDMsgs are waiting. Check slurmdbd and its database.
  - interval: 1m
    input_series:
      - series: weir_cluster_tasks{cluster="lab", state="running"}
        values: 500x69
      - series: weir_cluster_tasks{cluster="lab", state="pending"}
        values: 100x9 450x60
      - series: weir_cluster_max_jobs{cluster="lab"}
        values: 1000x69
    alert_rule_test:
      - {alertname: SlurmNearMaxJobCount, eval_time: 19m}
      - alertname: SlurmNearMaxJobCount
        eval_time: 21m
        exp_alerts:
          - exp_labels: {severity: warning, cluster: lab}
            exp_annotations:
              summary: The queue of lab is over 90% of MaxJobCount
              description: At the limit, Slurm refuses new jobs.
  - interval: 1m
    input_series:
      - series: weir_partition_nodes{cluster="lab", partition="gpu", activity="busy"}
        values: 9x9 6x60
      - series: weir_partition_nodes{cluster="lab", partition="gpu", activity="offline"}
        values: 1x9 4x60
    alert_rule_test:
      - {alertname: SlurmNodesOffline, eval_time: 39m}
      - alertname: SlurmNodesOffline
        eval_time: 41m
        exp_alerts:
          - exp_labels: {severity: warning, cluster: lab, partition: gpu}
            exp_annotations:
              summary: Over a quarter of gpu on lab is offline
              description: sinfo -R gives the reasons.
