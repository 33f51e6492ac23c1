paths:
  /api/v1/queue:
    get:
      summary: The waiting jobs by reason, with what would change it and when similar jobs have started
      parameters:
        - {name: job, in: query, schema: {type: string}, description: Only this job or array.}
        - {name: reason, in: query, schema: {type: string}, description: "Only this reason of Slurm's, or Unknown."}
        - $ref: "#/components/parameters/TotalsUser"
        - $ref: "#/components/parameters/TotalsAccount"
        - $ref: "#/components/parameters/TotalsWithChildren"
        - $ref: "#/components/parameters/TotalsPartition"
        - $ref: "#/components/parameters/TotalsCluster"
        - $ref: "#/components/parameters/TotalsQos"
        - $ref: "#/components/parameters/TotalsGpuType"
        - $ref: "#/components/parameters/TotalsWckey"
        - {name: limit, in: query, schema: {type: integer, minimum: 1}, description: The most entries for one reason. The counts stay whole.}
        - {name: format, in: query, schema: {type: string, enum: [json, text], default: json}}
      responses:
        "200":
          description: The jobs that the caller may see. Counts are of tasks.
          content:
            application/json:
              schema:
                type: object
                properties:
                  waiting: {type: integer}
                  running: {type: integer}
                  reasons: {type: array, items: {$ref: "#/components/schemas/QueueReason"}}
                  warnings: {type: array, items: {type: string}, description: Why the list may be incomplete or old.}
                  notes: {type: array, items: {type: string}}
            text/plain: {}
        "400": {$ref: "#/components/responses/Error"}
        "503": {$ref: "#/components/responses/Error"}
  /api/v1/waits:
    get:
      summary: Percentiles of the time in the queue, for the runs that started in a period
      parameters:
        - {name: by, in: query, schema: {type: string}, description: "Any of partition, qos, size, gpus, month, day, user, account and cluster, with commas between them. By default partition."}
        - {name: start, in: query, schema: {type: string}, description: A time as sacct spells it. By default the beginning.}
        - {name: end, in: query, schema: {type: string}, description: A time as sacct spells it. By default now.}
        - $ref: "#/components/parameters/TotalsMonth"
        - $ref: "#/components/parameters/TotalsZone"
        - $ref: "#/components/parameters/TotalsUser"
        - $ref: "#/components/parameters/TotalsAccount"
        - $ref: "#/components/parameters/TotalsWithChildren"
        - $ref: "#/components/parameters/TotalsPartition"
        - $ref: "#/components/parameters/TotalsCluster"
        - $ref: "#/components/parameters/TotalsQos"
        - $ref: "#/components/parameters/TotalsGpuType"
        - $ref: "#/components/parameters/TotalsWckey"
        - $ref: "#/components/parameters/TotalsFormat"
      responses:
        "200":
          description: One row for each group of the runs that the caller may see, and their total.
          content:
            application/json:
              schema:
                type: object
                properties:
                  start: {type: integer, format: int64}
                  end: {type: integer, format: int64}
                  by: {type: array, items: {type: string}}
                  rows: {type: array, items: {$ref: "#/components/schemas/WaitsRow"}}
                  total: {$ref: "#/components/schemas/WaitsRow"}
                  notes: {type: array, items: {type: string}, description: What the figures leave out.}
            text/csv: {}
            text/plain: {}
        "400": {$ref: "#/components/responses/Error"}
        "503": {$ref: "#/components/responses/Error"}
components:
  schemas:
    QueueReason:
      type: object
      properties:
        reason: {type: string, nullable: true, description: As Slurm gives it.}
        outlook:
          type: string
          enum: [blocked, turn, passing, later]
          description: Somebody must act; it waits for its turn; a limit or an outage must pass; or it does not compete for nodes yet.
        meaning: {type: string}
        remedy: {type: string}
        waiting: {type: integer}
        jobs: {type: array, items: {$ref: "#/components/schemas/QueuedJob"}}
    QueuedJob:
      type: object
      description: One job, or the waiting tasks of one array.
      properties:
        cluster: {type: string}
        job_id: {type: integer}
        display_id: {type: string}
        job_name: {type: string, nullable: true}
        user_name: {type: string, nullable: true}
        partition: {type: string, nullable: true}
        tasks: {type: integer}
        request: {type: string, example: "4 CPUs, 8G, 2 h"}
        waited_seconds: {type: integer, description: "Since it became eligible or, if it does not compete for nodes, since its submission."}
        start: {type: string, description: "The range in words, or why there is none."}
        range:
          type: object
          nullable: true
          description: In seconds from now. A bound is null if too many similar jobs never started.
          properties:
            percent: {type: integer, description: How many similar jobs started within it.}
            earliest_seconds: {type: integer}
            median_seconds: {type: integer, nullable: true}
            latest_seconds: {type: integer, nullable: true}
            jobs: {type: integer, description: How many it rests on.}
            similar: {type: string, description: What they have in common with this job.}
    WaitsRow:
      type: object
      description: The group's names stand under the words of `by`. A time is null if no run's wait is known.
      additionalProperties: {type: string, nullable: true}
      properties:
        runs: {type: integer}
        median_seconds: {type: integer, nullable: true}
        p75_seconds: {type: integer, nullable: true}
        p90_seconds: {type: integer, nullable: true}
        p95_seconds: {type: integer, nullable: true}
        p99_seconds: {type: integer, nullable: true}
        longest_seconds: {type: integer, nullable: true}
        mean_seconds: {type: integer, nullable: true}
