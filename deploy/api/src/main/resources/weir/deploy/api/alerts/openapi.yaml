paths:
  /api/v1/waste/try:
    get:
      summary: Whom the rules against waste would have warned, cancelled or mailed in a past period
      description: Nothing is sent, cancelled or stored.
      security: [{adminToken: []}]
      parameters:
        - {name: rule, in: query, schema: {type: string}, description: "Only this rule, enabled or not. By default those that are enabled, or all if none is."}
        - {name: start, in: query, schema: {type: string}, description: "As sacct's -S. By default waste.mail.days before the end."}
        - {name: end, in: query, schema: {type: string}, description: "As sacct's -E. By default now."}
        - {name: month, in: query, schema: {type: string}, description: "In place of start and end: 2026-11, this or last."}
        - {name: zone, in: query, schema: {type: string}, description: The time zone of the period.}
        - {name: loaded, in: query, schema: {type: boolean, default: true}, description: "Whether to judge loaded history too, which the service never does."}
        - {name: format, in: query, schema: {type: string, enum: [json, csv, text], default: json}}
      responses:
        "200":
          description: What would have happened, in order of time.
          content:
            application/json:
              schema:
                type: object
                properties:
                  start: {type: integer}
                  end: {type: integer}
                  rules: {type: array, items: {type: string}}
                  warned_users: {type: array, items: {type: string}}
                  cancelled_users: {type: array, items: {type: string}}
                  mailed_users: {type: array, items: {type: string}}
                  rows:
                    type: array
                    items:
                      type: object
                      properties:
                        time: {type: integer, description: "Of the check, or the end of the days that a mail covers."}
                        action: {type: string, enum: [warn, resume, cancel, mail]}
                        rule: {type: string}
                        user: {type: string}
                        cluster: {description: Null for a mail.}
                        job_id: {description: Null for a mail.}
                        jobs: {type: integer, description: The runs that it rests on.}
                        loaded_jobs: {type: integer, description: Those of them that are loaded history.}
                        hours: {description: "Of a cancellation, what the job went on to hold. Of a mail, what its runs held."}
                        unused_hours: {description: Of a mail whose rule rates what was held.}
                        unit: {description: "GPU-hours, core-hours or GB-hours."}
                        detail: {type: string}
                  notes: {type: array, items: {type: string}}
        "400": {$ref: "#/components/responses/Error"}
        "401": {$ref: "#/components/responses/Error"}
        "502": {$ref: "#/components/responses/Error"}
        "503": {$ref: "#/components/responses/Error"}
