paths:
  /api/v1/ingest:
    post:
      operationId: ingest
      security: [{adminToken: []}]
      summary: Load one file of history
      description: >-
        Takes a DBD capture, jobcomp records, the output of sacct -P with its header, or an export, gzipped or not.
        What can be read is loaded, and the rest is listed under problems. Needs the admin token.
      parameters:
        - {name: cluster, in: query, schema: {type: string}, description: Load the jobs under this cluster.}
        - {name: time_zone, in: query, schema: {type: string}, description: The zone of times that have none.}
        - {name: tz, in: query, schema: {type: string}, description: "The caller's zone, which sacct output is otherwise taken to be in."}
        - {name: name, in: query, schema: {type: string}, description: What to call the file in the topic rejected.}
        - {name: wait, in: query, schema: {type: boolean, default: true}, description: Answer only once queries show the result.}
      requestBody:
        required: true
        content:
          application/octet-stream:
            schema: {type: string, format: binary}
      responses:
        "200":
          description: What was loaded.
          content:
            application/json:
              schema:
                type: object
                properties:
                  format: {type: string, description: Empty if it was not recognised.}
                  loaded: {type: object, additionalProperties: {type: integer}}
                  clusters: {type: array, items: {type: string}}
                  problem_count: {type: integer}
                  problems: {type: array, items: {type: string}, description: "The first 100, each with its place."}
                  notes: {type: array, items: {type: string}}
        "400":
          description: A parameter is wrong, or the cluster must be named.
