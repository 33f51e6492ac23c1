paths:
  /api/v1/replay:
    post:
      summary: Rebuilds the ledger from the events, or feeds one sink again
      security: [{adminToken: []}]
      parameters:
        - {name: sink, in: query, schema: {type: string, enum: [influx, connect]}}
        - {name: since, in: query, description: A time as sacct spells it. Only with a sink., schema: {type: string}}
        - {name: tz, in: query, description: The zone of that time., schema: {type: string}}
        - {name: dry_run, in: query, schema: {type: boolean}}
      responses:
        "200": {description: "`records`, the number to be read again."}
        "400": {$ref: "#/components/responses/Error"}
    get:
      summary: How far the replay has come
      security: [{adminToken: []}]
      parameters:
        - {name: sink, in: query, schema: {type: string, enum: [influx, connect]}}
      responses:
        "200": {description: "`left`, the records still to be read, and `done`."}
