paths:
  /api/v1/reports/{job}:
    get:
      summary: Why a run failed, its efficiency, and advice
      parameters:
        - {name: job, in: path, required: true, schema: {type: string}, description: "7, 7_2, 7+1 or a SLUID."}
        - {name: cluster, in: query, schema: {type: string}, description: Needed if several clusters have this id.}
        - {name: attempt, in: query, schema: {type: integer, minimum: 1}, description: By default the latest.}
        - {name: format, in: query, schema: {type: string, enum: [json, text, js1], default: json}}
        - {name: tz, in: query, schema: {type: string}, description: The time zone of the text.}
      responses:
        "200":
          description: The report.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Report"}
            text/plain:
              schema: {type: string}
        "400": {$ref: "#/components/responses/Error"}
        "404": {$ref: "#/components/responses/Error"}
components:
  schemas:
    ReportFigure:
      type: object
      properties:
        name: {type: string, enum: [cpu, memory, gpu, gpu_peak, gpu_memory, time]}
        percent: {type: number, nullable: true}
        detail: {type: string}
    Report:
      type: object
      description: Null means unknown. Times are epoch seconds.
      properties:
        run_key: {type: string}
        cluster: {type: string}
        job_id: {type: integer}
        display_id: {type: string}
        job_name: {type: string, nullable: true}
        user_name: {type: string, nullable: true}
        state: {type: string}
        start_time: {type: integer, nullable: true}
        end_time: {type: integer, nullable: true}
        attempt: {type: integer}
        attempts: {type: integer}
        cause:
          type: object
          nullable: true
          description: Why the run went wrong.
          properties:
            kind:
              type: string
              enum: [out_of_memory, time_limit, node_failure, preempted, deadline, cancelled, launch, signal, exit_code,
                     failed_step, stopped_step, unknown]
            title: {type: string, example: ran out of memory}
            text: {type: string}
            step: {type: string, nullable: true}
            nodes: {type: string, nullable: true}
        output_path: {type: string, nullable: true, description: With its patterns expanded.}
        error_path: {type: string, nullable: true}
        array:
          type: object
          nullable: true
          description: >-
            If the id is a whole array's, the summary of its mail, with the fields of the Avro record ArrayDigest. The
            other fields are then those of the first task that went wrong.
          properties:
            title: {type: string}
            failed_tasks: {type: string, nullable: true, description: Ready for --array=.}
            outcomes: {type: array, items: {type: object}}
            causes: {type: array, items: {type: object}}
        source: {type: string, enum: [jobstats, accounting, combined, none]}
        energy:
          type: object
          nullable: true
          description: Null if nothing has metered the run.
          properties:
            kwh: {type: number}
            carbon_grams: {type: number, nullable: true, description: Of CO2 equivalent. Null without energy.carbon-factor.}
            meter: {type: string, enum: [share_of_nodes, whole_nodes, gpus_only]}
            shared: {type: boolean, nullable: true, description: Whether other jobs could use what was metered. Null if that is not known.}
        gpu_peak_percent: {type: number, nullable: true, description: "Slurm's gres/gpuutil for each GPU: a peak, and no mean."}
        gpu_peak_memory_bytes: {type: integer, format: int64, nullable: true}
        figures: {type: array, items: {$ref: "#/components/schemas/ReportFigure"}}
        seff:
          type: object
          description: From Slurm's accounting, by seff's formulas.
          properties:
            cpu_percent: {type: number, nullable: true}
            memory_percent: {type: number, nullable: true}
            time_percent: {type: number, nullable: true}
            cpus: {type: integer, nullable: true}
            elapsed_seconds: {type: integer, nullable: true}
            cpu_seconds: {type: number, nullable: true}
            memory_used_bytes: {type: integer, nullable: true}
            memory_bytes: {type: integer, nullable: true}
        js1: {type: string, nullable: true, description: The jobstats string.}
        jobstats:
          type: object
          nullable: true
          description: From Prometheus, by jobstats' formulas.
          properties:
            cpu_percent: {type: number, nullable: true}
            memory_percent: {type: number, nullable: true}
            gpu_percent: {type: number, nullable: true}
            gpu_memory_percent: {type: number, nullable: true}
            time_percent: {type: number, nullable: true}
            summary: {type: object, description: The JSON inside the jobstats string.}
        advice:
          type: array
          items:
            type: object
            properties:
              name: {type: string}
              severity: {type: string, enum: [high, normal]}
              text: {type: string}
              sbatch: {type: string, nullable: true}
        notes: {type: array, items: {type: string}}
        group:
          type: array
          description: If the id is an array's or a heterogeneous job's, the latest run of each task or component.
          items:
            type: object
            properties:
              display_id: {type: string}
              state: {type: string}
              cause: {type: string, nullable: true}
              source: {type: string}
              figures: {type: array, items: {$ref: "#/components/schemas/ReportFigure"}}
