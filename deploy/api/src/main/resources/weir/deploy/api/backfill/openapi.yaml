paths:
  /api/v1/backfill:
    post:
      operationId: backfill
      security: [{adminToken: []}]
      summary: Load history from Slurm's accounting
      description: >-
        Runs for as long as the caller reads the answer. The same request goes on where one was broken off. Needs the
        admin token.
      parameters:
        - {name: since, in: query, required: true, schema: {type: string}, description: As for sacct -S.}
        - {name: tz, in: query, schema: {type: string}, description: "The zone of since. By default the service's."}
        - {name: cluster, in: query, schema: {type: string}, description: Comma-separated. By default those that are polled.}
        - {name: restart, in: query, schema: {type: boolean, default: false}, description: Do not go on from an earlier backfill.}
      responses:
        "200":
          description: One JSON object a line. The last has the type finished, failed or refused.
          content:
            application/x-ndjson:
              schema:
                type: object
                properties:
                  type: {type: string, enum: [resuming, progress, retrying, waiting, finished, failed, refused]}
                  cluster: {type: string}
                  share: {type: number, description: The part of the time span that has been read.}
                  reached: {type: integer, description: Epoch seconds.}
                  runs: {type: integer}
                  steps: {type: integer}
                  reason: {type: string}
                  seconds: {type: integer, description: Until the next try.}
        "400":
          description: The time is wrong, or the service has no accounting source.
        "409":
          description: A backfill is running already.
        "503": {$ref: "#/components/responses/Error"}
