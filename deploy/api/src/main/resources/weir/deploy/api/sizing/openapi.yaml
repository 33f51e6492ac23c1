paths:
  /api/v1/advise:
    get:
      summary: What memory, time and cores to ask for, from past runs of the same name or array
      parameters:
        - {name: name, in: query, schema: {type: string}, description: "The job name, exactly. By default the names with the most runs."}
        - {name: job, in: query, schema: {type: string}, description: "In place of a name: this array's tasks, or the runs with this job's owner and name."}
        - {name: own, in: query, schema: {type: string}, description: "Without `user`, only this user's runs, if there are any."}
        - {name: start, in: query, schema: {type: string}, description: "A time as sacct spells it. By default 90 days before the end, or the beginning if a name or user has too few runs since."}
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
        - {name: limit, in: query, schema: {type: integer, minimum: 1, maximum: 2000, default: 20}, description: The most series.}
        - {name: format, in: query, schema: {type: string, enum: [json, text], default: json}}
      responses:
        "200":
          description: A series for each cluster, user and name that the caller may see, those with the most runs first.
          content:
            application/json:
              schema:
                type: object
                properties:
                  start: {type: integer, format: int64}
                  end: {type: integer, format: int64}
                  array_job_id: {type: integer, nullable: true}
                  series: {type: array, items: {$ref: "#/components/schemas/Sizing"}}
                  notes: {type: array, items: {type: string}}
            text/plain: {}
        "400": {$ref: "#/components/responses/Error"}
        "404": {$ref: "#/components/responses/Error"}
        "503": {$ref: "#/components/responses/Error"}
components:
  schemas:
    Sizing:
      type: object
      properties:
        cluster: {type: string}
        user_name: {type: string, nullable: true}
        job_name: {type: string, nullable: true}
        runs: {type: integer, description: "All that ended, in whatever way."}
        completed: {type: integer, description: Those that did their whole work on this number of nodes.}
        out_of_memory: {type: integer}
        timed_out: {type: integer}
        nodes: {type: integer, description: The number of nodes that the advice is for.}
        fitted: {type: integer, nullable: true, description: The completed runs that would have fitted both the memory and the time.}
        summary: {type: string}
        sbatch: {type: array, items: {type: string}, description: Whole lines for the job script.}
        memory: {$ref: "#/components/schemas/Suggestion"}
        time: {$ref: "#/components/schemas/Suggestion"}
        cores: {$ref: "#/components/schemas/Suggestion"}
    Suggestion:
      type: object
      description: Memory is in bytes on each node, and time in seconds. Null means too few runs to tell.
      properties:
        advised: {type: integer, nullable: true}
        asked: {type: integer, nullable: true, description: By the latest run.}
        option: {type: string, nullable: true, example: --mem=9G}
        measured: {type: integer, nullable: true, description: The completed runs that have this figure.}
        fitted: {type: integer, nullable: true, description: Those of them for which the advice would have been enough.}
        text: {type: string}
