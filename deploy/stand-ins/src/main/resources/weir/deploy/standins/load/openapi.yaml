paths:
  /api/v1/load:
    get:
      summary: Who loads Slurm
      description: Where jobs are private, only for callers who may see every job.
      responses:
        "200":
          description: >-
            The stand-ins' calls that were `answered` and `handed_over` since this process started, by `users` and by
            `reasons`; the `rpcs` that sdiag counts, by `users` and by `rpc_types`; and what the `trial` has found.
        "403": {$ref: "#/components/responses/Error"}
