paths:
  /api/v1/export:
    get:
      summary: The events, usage, samples, receipts and pending mail, for `weir ingest`
      security: [{adminToken: []}]
      responses:
        "200": {description: An Avro container file.}
        "401": {$ref: "#/components/responses/Error"}
