"""Prints the state and the result of each job, as submitit reports them."""
import subprocess
import time

import submitit


def act(outcome):
    subprocess.run(["sh", "act", outcome], check=True)
    return outcome


executor = submitit.SlurmExecutor("submitit-logs")
executor.update_parameters(time=10, mem="500M")
jobs = {outcome: executor.submit(act, outcome) for outcome in ["completes", "fails", "requeued", "cancelled"]}
jobs.update(zip(["task 0", "task 1"], executor.map_array(abs, [-1, "no number"])))
executor.update_parameters(additional_parameters={"begin": "now+1hour"})
jobs["never started"] = executor.submit(abs, 0)
jobs["never started"].cancel()

# A result file ends submitit's own wait without sacct, so this waits for the states.
while not all(job.watcher.is_done(job.job_id) for job in jobs.values()):
    time.sleep(1)
for name, job in jobs.items():
    print(name, job.state, job.result() if job.state == "COMPLETED" else "", sep=": ")
