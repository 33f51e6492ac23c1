paths:
  /api/v1/nodes:
    get:
      summary: When nodes were down or drained and why, and which fail more runs than their peers
      description: For operators and scrapers.
      parameters:
        - {name: node, in: query, schema: {type: string}, description: "Only these nodes, as a host list such as c[01-16],g3."}
        - $ref: "#/components/parameters/TotalsCluster"
        - {name: start, in: query, schema: {type: string}, description: "A time as sacct spells it. By default 30 days before the end."}
        - {name: end, in: query, schema: {type: string}, description: "A time as sacct spells it. By default now."}
        - $ref: "#/components/parameters/TotalsMonth"
        - $ref: "#/components/parameters/TotalsZone"
        - {name: state, in: query, schema: {type: string}, description: "List only these kinds of event: any of down, drained, power-saving and other."}
        - {name: events, in: query, schema: {type: boolean}, description: "As text or CSV, give only the events. The CSV otherwise has the nodes."}
        - $ref: "#/components/parameters/TotalsFormat"
      responses:
        "200":
          description: Times are epoch seconds, and null means unknown.
          content:
            application/json:
              schema:
                type: object
                required: [start, end, nodes, events, failed_runs, notes]
                properties:
                  start: {type: integer, format: int64}
                  end: {type: integer, format: int64}
                  nodes: {type: array, items: {$ref: "#/components/schemas/NodeRow"}, description: The worst first.}
                  events: {type: array, items: {$ref: "#/components/schemas/NodeEvent"}, description: "Those that touch the period, the latest first."}
                  failed_runs: {type: array, items: {$ref: "#/components/schemas/NodeFailedRun"}, description: "The latest 20, if nodes were named."}
                  notes: {type: array, items: {type: string}, description: What is missing.}
            text/csv: {}
            text/plain: {}
        "400": {$ref: "#/components/responses/Error"}
        "403": {$ref: "#/components/responses/Error"}
        "503": {$ref: "#/components/responses/Error"}
components:
  schemas:
    NodeRow:
      type: object
      properties:
        cluster: {type: string}
        node: {type: string}
        state_now: {type: string, nullable: true, description: As sinfo shows it.}
        outages: {type: integer, nullable: true, description: Unbroken stretches in which it was down or drained.}
        down_seconds: {type: integer, format: int64, nullable: true}
        drained_seconds: {type: integer, format: int64, nullable: true}
        runs: {type: integer, format: int64, description: Those that ended in the period.}
        failed: {type: integer, format: int64, description: "Those that ended as FAILED, NODE_FAIL or BOOT_FAIL."}
        node_failures: {type: integer, format: int64, description: Those that ended as NODE_FAIL or BOOT_FAIL.}
        failed_users: {type: integer, description: How many users the failed runs belong to.}
        failed_percent: {type: number, nullable: true}
        peer_percent: {type: number, nullable: true, description: How often the same users' runs failed on the other nodes of the partition.}
        stands_out: {type: boolean, description: "It fails more runs than its peers, by more than chance explains."}
    NodeEvent:
      type: object
      properties:
        cluster: {type: string}
        node: {type: string}
        start_time: {type: integer, format: int64}
        end_time: {type: integer, format: int64, nullable: true, description: Null while it lasts.}
        kind: {type: string, enum: [down, drained, power-saving, other]}
        state: {type: string, description: "As sacctmgr shows it, such as DOWN*."}
        full_state: {type: string, description: "As scontrol shows it, such as DOWN+NOT_RESPONDING."}
        reason: {type: string, nullable: true}
        user: {type: string, nullable: true, description: Who gave the reason.}
        source: {type: string, enum: [accounting, poll]}
    NodeFailedRun:
      type: object
      properties:
        run_key: {type: string}
        display_id: {type: string}
        user_name: {type: string, nullable: true}
        end_time: {type: integer, format: int64}
        state: {type: string}
        node_list: {type: string}
        cause: {type: string, nullable: true}
