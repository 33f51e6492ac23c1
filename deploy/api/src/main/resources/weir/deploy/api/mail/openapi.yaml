paths:
  /api/v1/mail/preview/{id}:
    get:
      summary: The mail about a job, which is not sent
      parameters:
        - {name: id, in: path, required: true, schema: {type: string}, description: "A job, a task such as 7_2, or a whole array."}
        - {name: cluster, in: query, schema: {type: string}}
        - {name: type, in: query, schema: {type: string}, description: Such as began or time-limit-90. The default is what happened last.}
        - {name: format, in: query, schema: {type: string, enum: [text, html, eml], default: text}}
      responses:
        "200":
          description: The mail's source, as plain text in every format.
          content: {text/plain: {schema: {type: string}}}
        "400": {$ref: "#/components/responses/Error"}
        "404": {$ref: "#/components/responses/Error"}
  /api/v1/mail/test:
    post:
      summary: Sends one mail by the configured route
      security: [{adminToken: []}]
      parameters:
        - {name: to, in: query, required: true, schema: {type: string}, description: An address or a user name.}
      responses:
        "200":
          description: Where it went, and the answer.
          content: {text/plain: {schema: {type: string}}}
        "400": {$ref: "#/components/responses/Error"}
        "502": {$ref: "#/components/responses/Error"}
  /api/v1/mail/retry:
    post:
      summary: Queues again the mails and posts that failed
      security: [{adminToken: []}]
      parameters:
        - {name: jobs, in: query, schema: {type: string}, description: Job ids with commas between them.}
        - {name: cluster, in: query, schema: {type: string}}
        - {name: recipient, in: query, schema: {type: string}}
        - {name: since, in: query, schema: {type: string, default: now-7days}}
        - {name: tz, in: query, schema: {type: string}, description: "The zone of since, by default the service's."}
        - {name: skipped, in: query, schema: {type: boolean}, description: Also those that were never tried.}
        - {name: dry_run, in: query, schema: {type: boolean}}
      responses:
        "200":
          description: A line for each message, and their number.
          content: {text/plain: {schema: {type: string}}}
        "400": {$ref: "#/components/responses/Error"}
