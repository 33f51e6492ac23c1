paths:
  /api/v1/jobs:
    get:
      operationId: listJobs
      summary: Runs, selected by sacct's rules
      description: >-
        Lists are comma-separated. The answer is streamed in order of submission, and holds only runs that the caller
        may see. An unknown parameter is refused.
      parameters:
        - {name: jobs, in: query, schema: {type: string}, description: "Ids such as 7, 7_2, 7_[1-5], 7+1, 7.batch or a SLUID."}
        - {name: users, in: query, schema: {type: string}, description: Names or uids. By default everyone.}
        - {name: accounts, in: query, schema: {type: string}}
        - {name: partitions, in: query, schema: {type: string}}
        - {name: nodes, in: query, schema: {type: string}, description: A Slurm host list.}
        - {name: clusters, in: query, schema: {type: string}}
        - {name: states, in: query, schema: {type: string}, description: Names or abbreviations of states held within the window.}
        - {name: start, in: query, schema: {type: string}, description: "As for sacct -S, or epoch seconds, or ISO 8601 with an offset. By default midnight; with states, now; with jobs, 1970."}
        - {name: end, in: query, schema: {type: string}, description: "By default now; with states, the start."}
        - {name: tz, in: query, schema: {type: string}, description: "The zone of local times, such as Europe/Oslo. By default the service's."}
        - {name: groups, in: query, schema: {type: string}}
        - {name: qos, in: query, schema: {type: string}}
        - {name: names, in: query, schema: {type: string}, description: Job names.}
        - {name: wckeys, in: query, schema: {type: string}}
        - {name: ncpus, in: query, schema: {type: string}, description: A count or a range such as 2-8.}
        - {name: nnodes, in: query, schema: {type: string}, description: A count or a range.}
        - {name: duplicates, in: query, schema: {type: boolean, default: false}, description: Every run of a job id.}
        - {name: steps, in: query, schema: {type: boolean, default: true}}
        - {name: truncate, in: query, schema: {type: boolean, default: false}, description: "As sacct -T: times outside the window move to its edges."}
        - {name: array, in: query, schema: {type: boolean, default: false}, description: "As sacct --array: a run for each waiting task. Those of one record count as one for the limit."}
        - {name: limit, in: query, schema: {type: integer, minimum: 1}, description: The most runs in this answer.}
        - {name: after, in: query, schema: {type: string}, description: The value of next in the answer before.}
        - {name: format, in: query, schema: {type: string, enum: [json, text], default: json}}
        - {name: columns, in: query, schema: {type: string}, description: "For text: as for sacct -o."}
        - {name: header, in: query, schema: {type: boolean, default: true}, description: For text.}
        - {name: delimiter, in: query, schema: {type: string}, description: "For text: separates the columns instead of aligning them."}
        - {name: trailing_delimiter, in: query, schema: {type: boolean, default: false}, description: For text.}
        - {name: time_format, in: query, schema: {type: string}, description: "For text: as SLURM_TIME_FORMAT."}
        - {name: units, in: query, schema: {type: string, enum: [K, M, G, T, P]}, description: For text.}
        - {name: convert, in: query, schema: {type: boolean, default: true}, description: "For text: false is sacct's --noconvert."}
        - {name: explain, in: query, schema: {type: boolean, default: false}, description: Follows the answer with a NUL and the line "examined N".}
      responses:
        "200": {$ref: "#/components/responses/Jobs"}
        "400": {$ref: "#/components/responses/Error"}
        "503": {$ref: "#/components/responses/Error"}
  /api/v1/jobs/{id}:
    get:
      operationId: getJob
      summary: The runs of one job, array or heterogeneous job
      description: Takes the other parameters of /api/v1/jobs as well.
      parameters:
        - {name: id, in: path, required: true, schema: {type: string}}
      responses:
        "200": {$ref: "#/components/responses/Jobs"}
        "400": {$ref: "#/components/responses/Error"}
        "404": {$ref: "#/components/responses/Error"}
        "503": {$ref: "#/components/responses/Error"}
  /api/v1/columns:
    get:
      operationId: listColumns
      summary: The names of the columns of a text answer
      responses:
        "200":
          description: One name a line.
          content: {text/plain: {schema: {type: string}}}
components:
  responses:
    Jobs:
      description: The runs.
      content:
        text/plain: {schema: {type: string}}
        application/json:
          schema:
            type: object
            required: [jobs]
            properties:
              jobs: {type: array, items: {$ref: "#/components/schemas/Run"}}
              next: {type: string, nullable: true, description: Pass it as after to get the next page. Null on the last.}
              examined: {type: integer, nullable: true, description: Index entries read. Null unless the caller may see every job.}
  schemas:
    Run:
      type: object
      description: The fields of the topic jobs. Times are epoch seconds, and null means unknown.
      properties:
        run_key: {type: string}
        cluster: {type: string}
        job_id: {type: integer, format: int64}
        display_id: {type: string}
        provisional: {type: boolean}
        state: {type: string}
        complete: {type: boolean}
        imported: {type: boolean}
        relayed: {type: boolean}
        slurm_version: {type: string, nullable: true}
        db_index: {type: string, nullable: true}
        sluid: {type: string, nullable: true}
        array_job_id: {type: integer, format: int64, nullable: true}
        array_task_id: {type: integer, format: int64, nullable: true}
        array_tasks: {type: string, nullable: true}
        het_job_id: {type: integer, format: int64, nullable: true}
        het_job_offset: {type: integer, format: int64, nullable: true}
        restart_count: {type: integer, format: int64, nullable: true}
        job_name: {type: string, nullable: true}
        user_name: {type: string, nullable: true}
        uid: {type: integer, format: int64, nullable: true}
        group_name: {type: string, nullable: true}
        gid: {type: integer, format: int64, nullable: true}
        account: {type: string, nullable: true}
        partition: {type: string, nullable: true}
        qos: {type: string, nullable: true}
        reservation: {type: string, nullable: true}
        wckey: {type: string, nullable: true}
        constraints: {type: string, nullable: true}
        work_dir: {type: string, nullable: true}
        std_out: {type: string, nullable: true}
        std_err: {type: string, nullable: true}
        comment: {type: string, nullable: true}
        admin_comment: {type: string, nullable: true}
        reason: {type: string, nullable: true}
        exit_code: {type: integer, format: int64, nullable: true}
        exit_signal: {type: integer, format: int64, nullable: true}
        derived_exit_code: {type: string, nullable: true}
        cancelled_by: {type: integer, format: int64, nullable: true}
        failed_node: {type: string, nullable: true}
        submit_time: {type: integer, format: int64, nullable: true}
        eligible_time: {type: integer, format: int64, nullable: true}
        start_time: {type: integer, format: int64, nullable: true}
        end_time: {type: integer, format: int64, nullable: true}
        elapsed_seconds: {type: integer, format: int64, nullable: true}
        suspended_seconds: {type: integer, format: int64}
        suspensions: {type: string, nullable: true}
        time_limit_minutes: {type: integer, format: int64, nullable: true}
        time_limit_text: {type: string, nullable: true}
        node_list: {type: string, nullable: true}
        nodes: {type: integer, format: int64, nullable: true}
        cpus: {type: integer, format: int64, nullable: true}
        memory_bytes: {type: integer, format: int64, nullable: true}
        gpus: {type: integer, format: int64, nullable: true}
        alloc_tres: {type: string, nullable: true}
        req_tres: {type: string, nullable: true}
        req_cpus: {type: integer, format: int64, nullable: true}
        mem_per_cpu_mib: {type: integer, format: int64, nullable: true}
        mem_per_node_mib: {type: integer, format: int64, nullable: true}
        req_mem: {type: string, nullable: true}
        step_count: {type: integer, format: int64}
        user_cpu_micros: {type: integer, format: int64, nullable: true}
        system_cpu_micros: {type: integer, format: int64, nullable: true}
        total_cpu_micros: {type: integer, format: int64, nullable: true}
        max_rss_bytes: {type: integer, format: int64, nullable: true}
        memory_used_bytes: {type: integer, format: int64, nullable: true}
        cpu_efficiency: {type: number, nullable: true}
        memory_efficiency: {type: number, nullable: true}
        time_efficiency: {type: number, nullable: true}
        stats_summary: {type: string, nullable: true}
        stats_cpu_efficiency: {type: number, nullable: true}
        stats_memory_efficiency: {type: number, nullable: true}
        gpu_efficiency: {type: number, nullable: true}
        gpu_memory_efficiency: {type: number, nullable: true}
        gpu_peak_percent: {type: number, nullable: true}
        gpu_peak_memory_bytes: {type: integer, format: int64, nullable: true}
        cpu_used_micros: {type: integer, format: int64, nullable: true}
        array_tasks_queued: {type: string, nullable: true}
        default_output: {type: boolean}
        failed_step_count: {type: integer}
        failed_step_id: {type: string, nullable: true}
        failed_step_name: {type: string, nullable: true}
        failed_step_state: {type: string, nullable: true}
        failed_step_exit: {type: string, nullable: true}
        failed_step_nodes: {type: string, nullable: true}
        shares_usage: {type: boolean}
        partial_summary: {type: string, nullable: true}
        stats_exporters: {type: string, nullable: true}
        host_energy_joules: {type: integer, format: int64, nullable: true}
        gpu_energy_joules: {type: integer, format: int64, nullable: true}
        gpu_energy_shared: {type: boolean, nullable: true}
        priority: {type: integer, format: int64, nullable: true}
        flags: {type: string, nullable: true}
        submit_line: {type: string, nullable: true}
        consumed_energy_joules: {type: integer, format: int64, nullable: true}
        accounted_state: {type: string, nullable: true}
        accounted_reason: {type: string, nullable: true}
        accounted_start_time: {type: integer, format: int64, nullable: true}
        accounted_nodes: {type: integer, format: int64, nullable: true}
        accounted_array_tasks: {type: string, nullable: true}
        accounted_elapsed_seconds: {type: integer, format: int64, nullable: true}
        steps: {type: array, items: {$ref: "#/components/schemas/Step"}}
    Step:
      type: object
      description: The fields of the topic steps. Times are epoch seconds, and null means unknown.
      properties:
        run_key: {type: string}
        cluster: {type: string}
        job_id: {type: integer, format: int64}
        step_id: {type: string}
        step_name: {type: string, nullable: true}
        state: {type: string, nullable: true}
        exit_code: {type: integer, format: int64, nullable: true}
        exit_signal: {type: integer, format: int64, nullable: true}
        cancelled_by: {type: integer, format: int64, nullable: true}
        start_time: {type: integer, format: int64, nullable: true}
        end_time: {type: integer, format: int64, nullable: true}
        suspended_seconds: {type: integer, format: int64, nullable: true}
        node_list: {type: string, nullable: true}
        nodes: {type: integer, format: int64, nullable: true}
        tasks: {type: integer, format: int64, nullable: true}
        alloc_tres: {type: string, nullable: true}
        user_cpu_micros: {type: integer, format: int64, nullable: true}
        system_cpu_micros: {type: integer, format: int64, nullable: true}
        total_cpu_micros: {type: integer, format: int64, nullable: true}
        max_rss_bytes: {type: integer, format: int64, nullable: true}
        total_rss_bytes: {type: integer, format: int64, nullable: true}
        max_vm_bytes: {type: integer, format: int64, nullable: true}
        disk_read_bytes: {type: integer, format: int64, nullable: true}
        disk_write_bytes: {type: integer, format: int64, nullable: true}
        sampled_cpu_seconds: {type: integer, format: int64, nullable: true}
        gpu_percent_total: {type: integer, format: int64, nullable: true}
        gpu_memory_bytes: {type: integer, format: int64, nullable: true}
        usage_in: {type: string, nullable: true}
        usage_out: {type: string, nullable: true}
        consumed_energy_joules: {type: integer, format: int64, nullable: true}
        average_cpu_kilohertz: {type: integer, format: int64, nullable: true}
        req_cpu_frequency: {type: string, nullable: true}
        submit_line: {type: string, nullable: true}
