paths:
  /api/v1/waste:
    get:
      summary: Idle GPU-, core- and GB-hours over a range of hours, the worst first
      parameters:
        - {name: by, in: query, schema: {type: string}, description: "Any of user, account, partition, cluster, qos, wckey and name, with commas between them, or job for a row for each run. By default user."}
        - {name: worst, in: query, schema: {type: string, enum: [gpu, cpu, memory], default: gpu}, description: Whose idle hours decide the order.}
        - {name: limit, in: query, schema: {type: integer, minimum: 1}, description: Only so many rows. The total is still that of all.}
        - {name: start, in: query, schema: {type: string}, description: "A time as sacct spells it, rounded down to the hour. By default 7 days before the end."}
        - $ref: "#/components/parameters/TotalsEnd"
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
                required: [start, end, by, rows, total, notes]
                properties:
                  start: {type: integer, format: int64}
                  end: {type: integer, format: int64}
                  by: {type: array, items: {type: string}}
                  rows: {type: array, items: {$ref: "#/components/schemas/WasteRow"}}
                  total: {$ref: "#/components/schemas/WasteRow"}
                  notes: {type: array, items: {type: string}, description: What the figures leave out.}
            text/csv: {}
            text/plain: {}
        "400": {$ref: "#/components/responses/Error"}
        "503": {$ref: "#/components/responses/Error"}
components:
  schemas:
    WasteRow:
      type: object
      description: >-
        The group's names stand under the words of `by`, and the row of one run has its `run_key`. Unrated hours are
        those whose use is not known. An idle figure is null if all its hours are unrated. A GB is 1024 MiB.
      additionalProperties: {type: string, nullable: true}
      properties:
        runs: {type: integer, format: int64, description: Those that held anything in the period.}
        gpu_hours: {type: number}
        idle_gpu_hours: {type: number, nullable: true, description: Of GPUs that did no work at all.}
        unused_gpu_hours: {type: number, nullable: true, description: "The unused share of every GPU, the idle ones included."}
        unrated_gpu_hours: {type: number}
        core_hours: {type: number}
        idle_core_hours: {type: number, nullable: true}
        unrated_core_hours: {type: number}
        gb_hours: {type: number}
        idle_gb_hours: {type: number, nullable: true, description: Of the memory above each run's peak.}
        unrated_gb_hours: {type: number}
