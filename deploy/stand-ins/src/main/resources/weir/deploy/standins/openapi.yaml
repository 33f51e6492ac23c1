paths:
  /api/v1/stand-ins/{command}:
    post:
      summary: A call of a stand-in for one of Slurm's commands
      parameters:
        - {name: command, in: path, required: true, schema: {type: string, enum: [sacct, squeue, seff, jobstats]}}
      requestBody:
        required: true
        description: >-
          Fields with a NUL after each: first `NAME=VALUE`, then `--`, then the command's arguments. A name in capitals
          is a variable of the caller's environment. The others are `cluster`, `zone` (of the host), `uid`, `terminal`,
          `alone` (the real command is not installed) and `foreign` (a variable that Weir cannot imitate). On trial, a
          second request has `same`, or `real` with the real exit code, a space, the output and a full stop.
        content:
          application/octet-stream: {}
      responses:
        "200":
          description: >-
            Either the line `handed-over REASON: DETAIL`, or the line `answered CODE` or `trial CODE`, a line with
            standard error in which backslashes and line feeds are escaped, the output, a line feed and `.end.`
        "400": {$ref: "#/components/responses/Error"}
        "404": {$ref: "#/components/responses/Error"}
