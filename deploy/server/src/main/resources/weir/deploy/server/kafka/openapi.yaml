paths:
  /api/v1/client-config:
    get:
      summary: Settings with which a Kafka client reads Weir's topics
      security: [{adminToken: []}]
      parameters:
        - {name: format, in: query, schema: {type: string, enum: [java, librdkafka], default: java}}
      responses:
        "200": {description: Lines of KEY=VALUE.}
        "401": {$ref: "#/components/responses/Error"}
