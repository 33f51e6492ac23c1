paths:
  /api/v1/stats/comparison:
    get:
      summary: Compares stored jobstats summaries with Weir's own
      security: [{adminToken: []}]
      parameters:
        - {name: jobs, in: query, schema: {type: string}, description: "Job ids, with commas between them."}
        - {name: clusters, in: query, schema: {type: string}}
        - {name: start, in: query, schema: {type: string}, description: "As sacct's -S. By default 24 hours ago, or any time with jobs."}
        - {name: end, in: query, schema: {type: string}, description: As sacct's -E.}
        - {name: tz, in: query, schema: {type: string}, description: The time zone of start and end.}
        - {name: limit, in: query, schema: {type: integer, default: 1000}}
      responses:
        "200":
          description: The counts, and each run that differs.
          content:
            application/json:
              schema:
                type: object
                properties:
                  compared: {type: integer}
                  same: {type: integer}
                  without_stored_summary: {type: integer}
                  limit_reached: {type: boolean}
                  differing:
                    type: array
                    items:
                      type: object
                      properties:
                        run_key: {type: string}
                        cluster: {type: string}
                        display_id: {type: string}
                        stored: {type: string}
                        weir: {type: string}
                        differences: {type: array, items: {type: string}}
        "400": {$ref: "#/components/responses/Error"}
        "401": {$ref: "#/components/responses/Error"}
        "503": {$ref: "#/components/responses/Error"}
