paths:
  /api/v1/why/{id}:
    get:
      summary: Every event, lookup and mail of a job, and why a mail has not come
      parameters:
        - {name: id, in: path, required: true, schema: {type: string}, description: "A job, a task such as 7_2, or a whole array."}
        - {name: cluster, in: query, schema: {type: string}}
        - {name: format, in: query, schema: {type: string, enum: [json, text], default: json}}
        - {name: tz, in: query, schema: {type: string}, description: The zone of the times in sentences.}
      responses:
        "200":
          description: The job's trail through the log.
          content:
            application/json:
              schema:
                type: object
                required: [job, runs, timeline, mail, shadow, notes]
                properties:
                  job: {type: string}
                  runs: {type: array, items: {type: string}}
                  timeline:
                    type: array
                    items:
                      type: object
                      properties:
                        time: {type: integer, description: Epoch milliseconds.}
                        kind: {type: string, enum: [event, request, lookup, outbox, delivery, waste]}
                        text: {type: string}
                        times: {type: integer, description: How often in a row.}
                  mail: {type: array, items: {type: string}, description: What became of each mail.}
                  shadow: {type: array, items: {type: string}, description: The letters that shadow mode held back.}
                  notes: {type: array, items: {type: string}}
            text/plain:
              schema: {type: string}
        "400": {$ref: "#/components/responses/Error"}
        "404": {$ref: "#/components/responses/Error"}
        "503": {$ref: "#/components/responses/Error"}
