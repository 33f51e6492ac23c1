paths:
  /api/v1/status:
    get:
      summary: Health, lag, queues, throttles and the latest rejected input
      description: Where jobs are private, only for callers who may see every job.
      parameters:
        - {name: format, in: query, schema: {type: string, enum: [json, text], default: json}}
      responses:
        "200":
          description: >-
            What `weir status` prints. `degraded` is true if any entry of `health` is not `up`; such an entry has a
            `cause`, and `since` in epoch seconds.
        "403": {$ref: "#/components/responses/Error"}
  /metrics:
    get:
      summary: Metrics for Prometheus
      description: Where jobs are private, only for callers who may see every job.
      responses:
        "200": {description: Prometheus' text format or OpenMetrics.}
        "403": {$ref: "#/components/responses/Error"}
