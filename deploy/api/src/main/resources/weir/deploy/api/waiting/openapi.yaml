paths:
  /api/v1/wait:
    get:
      operationId: waitForJobs
      summary: Waits for jobs, as a long poll
      description: Answers once every job has reached the goal or ended, or the time-out passes. A requeue is not an end.
      parameters:
        - {$ref: "#/components/parameters/WaitJobs"}
        - {$ref: "#/components/parameters/WaitUntil"}
        - {$ref: "#/components/parameters/WaitCluster"}
        - {$ref: "#/components/parameters/WaitGrace"}
        - {name: timeout, in: query, schema: {type: string, default: 1m}, description: At most 5m.}
      responses:
        "200":
          description: How the wait ended.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/WaitResult"}
        "400": {$ref: "#/components/responses/Error"}
        "503": {$ref: "#/components/responses/Error"}
  /api/v1/wait/events:
    get:
      operationId: followJobs
      summary: Waits for jobs, as server-sent events
      description: >-
        Sends the event "state" with a WaitState for each job now and at each change, a comment every 30 seconds, and
        at last the event "done" with a WaitResult. If the stream ends without "done", connect again.
      parameters:
        - {$ref: "#/components/parameters/WaitJobs"}
        - {$ref: "#/components/parameters/WaitUntil"}
        - {$ref: "#/components/parameters/WaitCluster"}
        - {$ref: "#/components/parameters/WaitGrace"}
        - {name: timeout, in: query, schema: {type: string}, description: Such as 90s or 2h. By default there is none.}
      responses:
        "200":
          description: The stream.
          content: {text/event-stream: {schema: {type: string}}}
        "400": {$ref: "#/components/responses/Error"}
        "503": {$ref: "#/components/responses/Error"}
components:
  parameters:
    WaitJobs: {name: jobs, in: query, required: true, schema: {type: string}, description: "Comma-separated ids such as 7, 7_2, 7_[1-5] or 7+1."}
    WaitUntil: {name: until, in: query, schema: {type: string, enum: [started, finished], default: finished}}
    WaitCluster: {name: cluster, in: query, schema: {type: string}, description: By default the cluster that used the id last.}
    WaitGrace: {name: grace, in: query, schema: {type: string}, description: How long to give a job that neither Weir nor Slurm knows. By default wait.grace.}
  schemas:
    WaitResult:
      type: object
      required: [outcome, exit_code, unknown, jobs]
      properties:
        outcome: {type: string, enum: [reached, ended, timeout, unknown]}
        exit_code: {type: integer, description: What weir wait would exit with.}
        unknown: {type: array, items: {type: string}, description: The ids of which nothing was heard.}
        jobs: {type: array, items: {$ref: "#/components/schemas/WaitState"}}
    WaitState:
      type: object
      description: The latest run of one job, task or component.
      properties:
        run_key: {type: string}
        cluster: {type: string}
        job_id: {type: integer, format: int64}
        display_id: {type: string}
        state: {type: string}
        started: {type: boolean}
        reason: {type: string, nullable: true, description: Why it is pending.}
        node_list: {type: string, nullable: true}
        exit_code: {type: string, nullable: true, description: "As code:signal."}
        summary: {type: string, description: The line that weir wait prints.}
