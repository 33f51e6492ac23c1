paths:
  /api/v1/usage:
    get:
      summary: Core-, GB- and GPU-hours over a range of hours
      parameters:
        - $ref: "#/components/parameters/TotalsBy"
        - $ref: "#/components/parameters/TotalsStart"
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
          description: One row for each group that the caller may see, and their total.
          content:
            application/json:
              schema:
                type: object
                required: [start, end, by, rows, total]
                properties:
                  start: {type: integer, format: int64}
                  end: {type: integer, format: int64}
                  by: {type: array, items: {type: string}}
                  notes: {type: array, items: {type: string}, description: What the figures leave out.}
                  rows: {type: array, items: {$ref: "#/components/schemas/UsageRow"}}
                  total: {$ref: "#/components/schemas/UsageRow"}
            text/csv: {}
            text/plain: {}
        "400": {$ref: "#/components/responses/Error"}
        "503": {$ref: "#/components/responses/Error"}
  /api/v1/efficiency:
    get:
      summary: Efficiency weighted by core-hours over a range of hours
      parameters:
        - $ref: "#/components/parameters/TotalsBy"
        - $ref: "#/components/parameters/TotalsStart"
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
          description: One row for each group that the caller may see, and their total.
          content:
            application/json:
              schema:
                type: object
                required: [start, end, by, rows, total]
                properties:
                  start: {type: integer, format: int64}
                  end: {type: integer, format: int64}
                  by: {type: array, items: {type: string}}
                  notes: {type: array, items: {type: string}, description: What the figures leave out.}
                  rows: {type: array, items: {$ref: "#/components/schemas/EfficiencyRow"}}
                  total: {$ref: "#/components/schemas/EfficiencyRow"}
            text/csv: {}
            text/plain: {}
        "400": {$ref: "#/components/responses/Error"}
        "503": {$ref: "#/components/responses/Error"}
  /api/v1/statement:
    get:
      summary: One total of usage and billing, divided by account, user, partition, QOS, GPU type and wckey
      description: With no start, end or month, it is for last month.
      parameters:
        - $ref: "#/components/parameters/TotalsStart"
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
          description: The CSV has the items.
          content:
            application/json:
              schema:
                type: object
                required: [start, end, over, total, sections, items, notes]
                properties:
                  start: {type: integer, format: int64}
                  end: {type: integer, format: int64}
                  over: {type: boolean, description: Whether the period has ended.}
                  total: {$ref: "#/components/schemas/UsageRow"}
                  sections:
                    type: object
                    description: By the words of `by`. The rows of each add up to the total. One that would say nothing is left out.
                    additionalProperties: {type: array, items: {$ref: "#/components/schemas/UsageRow"}}
                  items: {type: array, items: {$ref: "#/components/schemas/UsageRow"}, description: The same by every dimension at once.}
                  notes: {type: array, items: {type: string}, description: What the figures leave out.}
            text/csv: {}
            text/plain: {}
        "400": {$ref: "#/components/responses/Error"}
        "503": {$ref: "#/components/responses/Error"}
components:
  parameters:
    TotalsBy:
      {name: by, in: query, schema: {type: string}, description: "Any of user, account, partition, cluster, qos, gpu-type, wckey, hour, day and month, with commas between them. By default user."}
    TotalsStart:
      {name: start, in: query, schema: {type: string}, description: "A time as sacct spells it, rounded down to the hour. By default the beginning."}
    TotalsEnd:
      {name: end, in: query, schema: {type: string}, description: "A time as sacct spells it, rounded up to the hour. By default there is no end."}
    TotalsZone:
      {name: zone, in: query, schema: {type: string}, description: "The time zone of start, end, hour, day and month. By default the service's."}
    TotalsUser:
      {name: user, in: query, schema: {type: string}, description: "Only these users."}
    TotalsAccount:
      {name: account, in: query, schema: {type: string}, description: "Only these accounts."}
    TotalsPartition:
      {name: partition, in: query, schema: {type: string}, description: "Only these partitions."}
    TotalsCluster:
      {name: cluster, in: query, schema: {type: string}, description: "Only these clusters."}
    TotalsMonth:
      {name: month, in: query, schema: {type: string}, description: "A calendar month in place of start and end: 2026-11, this or last."}
    TotalsWithChildren:
      {name: with_children, in: query, schema: {type: boolean}, description: "An account stands also for those below it."}
    TotalsQos:
      {name: qos, in: query, schema: {type: string}, description: "Only these QOS."}
    TotalsGpuType:
      {name: gpu_type, in: query, schema: {type: string}, description: "Only these types of GPU, or `(none)`."}
    TotalsWckey:
      {name: wckey, in: query, schema: {type: string}, description: "Only these wckeys, or `(none)`."}
    TotalsFormat:
      {name: format, in: query, schema: {type: string, enum: [json, csv, text], default: json}}
  schemas:
    UsageRow:
      type: object
      description: The group's names stand under the words of `by`. A GB is 1024 MiB.
      additionalProperties: {type: string, nullable: true}
      properties:
        leaves_out_children: {type: boolean, description: "Present if accounts below the row's have usage that is not in it."}
        runs: {type: integer, format: int64}
        core_hours: {type: number}
        gb_hours: {type: number}
        gpu_hours: {type: number}
        node_hours: {type: number}
        billing_hours: {type: number}
        core_seconds: {type: integer, format: int64}
        memory_mib_seconds: {type: integer, format: int64}
        gpu_seconds: {type: integer, format: int64}
        energy_kwh: {type: number, nullable: true, description: Of ended runs with a meter. It and the next three are absent if the answer has no such run.}
        carbon_kg: {type: number, nullable: true, description: Of CO2 equivalent. Absent without energy.carbon-factor.}
        undivided_energy_kwh: {type: number, nullable: true, description: "The part from meters of whole nodes or cards, which count again for each job that shares one."}
        metered_core_hours: {type: number}
    EfficiencyRow:
      type: object
      description: The group's names stand under the words of `by`. Efficiencies are percentages, and null where no run has one.
      additionalProperties: {type: string, nullable: true}
      properties:
        leaves_out_children: {type: boolean, description: "Present if accounts below the row's have usage that is not in it."}
        runs: {type: integer, format: int64}
        core_hours: {type: number}
        rated_core_hours: {type: number}
        cpu_efficiency: {type: number, nullable: true}
        memory_efficiency: {type: number, nullable: true}
        time_efficiency: {type: number, nullable: true}
        gpu_efficiency: {type: number, nullable: true}
        idle_core_hours: {type: number, nullable: true}
