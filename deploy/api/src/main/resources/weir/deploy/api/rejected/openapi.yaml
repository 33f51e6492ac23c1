paths:
  /api/v1/rejected:
    get:
      summary: Input that could not be read, oldest first
      security: [{adminToken: []}]
      parameters:
        - {name: format, in: query, schema: {type: string, enum: [json, text], default: json}}
      responses:
        "200": {description: "Under `rejected`, the id, time, source, reason and size of each."}
  /api/v1/rejected/{id}:
    get:
      summary: The content of one rejected input
      security: [{adminToken: []}]
      parameters:
        - {name: id, in: path, required: true, schema: {type: integer}}
      responses:
        "200": {description: The bytes as they came.}
        "404": {$ref: "#/components/responses/Error"}
  /api/v1/rejected/retry:
    post:
      summary: Reads rejected inputs again
      security: [{adminToken: []}]
      parameters:
        - {name: ids, in: query, required: true, description: "Ids with commas between them, or `all`.", schema: {type: string}}
      responses:
        "200": {description: "Under `outcomes`, whether each was done, and why not."}
        "400": {$ref: "#/components/responses/Error"}
        "404": {$ref: "#/components/responses/Error"}
  /api/v1/rejected/discard:
    post:
      summary: Takes rejected inputs off the list
      security: [{adminToken: []}]
      parameters:
        - {name: ids, in: query, required: true, description: "Ids with commas between them, or `all`.", schema: {type: string}}
      responses:
        "200": {description: "Under `outcomes`, each that was discarded."}
        "400": {$ref: "#/components/responses/Error"}
        "404": {$ref: "#/components/responses/Error"}
