openapi: 3.0.3
info:
  title: Weir
  description: Slurm's jobs, their efficiency and their use, answered from Weir's log.
paths:
  /health/live:
    get:
      summary: Whether the process answers
      responses:
        "200": {description: It does.}
  /health/ready:
    get:
      summary: Whether the service takes work
      responses:
        "200": {description: It does.}
        "503": {$ref: "#/components/responses/Error"}
  /api/v1/openapi.json:
    get:
      summary: This description
      responses:
        "200": {description: An OpenAPI document.}
  /api/v1/admin:
    get:
      summary: Checks the admin token before an upload
      security: [{adminToken: []}]
      responses:
        "200": {description: The token is right.}
        "401": {$ref: "#/components/responses/Error"}
components:
  securitySchemes:
    adminToken:
      type: http
      scheme: bearer
      description: The content of admin.token in the data directory.
  schemas:
    Error:
      type: object
      required: [error]
      properties:
        error: {type: string, description: What went wrong and what to do about it.}
  responses:
    Error:
      description: The request was refused.
      content:
        application/json:
          schema: {$ref: "#/components/schemas/Error"}
