# The stock advice. A site changes it under advice.rules, in the same form; see docs/advice.md.
# A sentence or sbatch line that names an unknown fact is left out.

gpu-unused:
  severity: high
  when: {seconds: "> 300", idle-gpus: "> 0"}
  text:
    - "{idle-gpus} of the job's {gpus} GPU(s) did no work at all."
    - "Check that the program was built for GPUs and told how many it has. If it cannot use them, ask for fewer or none."
  sbatch: "--gpus-per-node={fewer-gpus-per-node}"

cpu-unused:
  severity: high
  when: {seconds: "> 300", idle-nodes: "> 0"}
  text:
    - "{idle-nodes} of the job's {nodes} node(s) did no work at all."
    - "A program reaches beyond its first node only if it is written for that and started with srun or mpirun."
  sbatch: "--nodes={fewer-nodes}"

gpu-low:
  severity: high
  when: {idle-gpus: 0, gpu: "<= 15", interactive: false}
  text:
    - "GPU utilisation averaged only {gpu}%."
    - "A GPU this quiet is usually waiting for data: try larger batches, more loader processes or faster storage."

gpu-low-interactive:
  severity: high
  when: {idle-gpus: 0, gpu: "<= 15", interactive: true, seconds: "> 28800"}
  text:
    - "This interactive session held its GPUs for {elapsed} and used {gpu}% of them."
    - "Close a session when you leave it, and send long work to the queue as a batch job."
  sbatch: "--time=04:00:00"

cpu-low:
  severity: high
  when: {gpus: 0, idle-nodes: 0, cpu: "< 65", request-filled: false}
  text:
    - "On average the job kept {busy-cores} of its {cores} core(s) busy."
    - "Check that the program starts one thread or process for each core, and that it is not waiting for files."
    - "It asked for {requested-cores} core(s) and was given {unasked-cores} more, as happens with --exclusive or a large memory request."
    - "If it cannot use more, {fewer-cores} would do (for MPI, lower --ntasks instead)."
  sbatch: "--cpus-per-task={fewer-cores}"

out-of-memory:
  severity: high
  when: {cause: out_of_memory, idle-nodes: 0}
  text:
    - "The job was killed because it ran out of memory. A sudden peak can be missing from the figures."
    - "Ask for more, then trim the request once a run has finished."
  sbatch: "--mem={more-memory}"

timeout:
  severity: high
  when: {state: TIMEOUT, idle-nodes: 0, idle-gpus: 0}
  text:
    - "The job was stopped at its time limit."
    - "Ask for more time, or have it save checkpoints so that another job can carry on."
  sbatch: "--time={more-time}"

time-limit-far-too-long:
  severity: high
  when: {seconds: "> 900", time: "<= 10", idle-nodes: 0, idle-gpus: 0}
  text:
    - "The job needed {elapsed}, only {time}% of its limit of {time-limit}."
    - "Slurm must find room for the whole limit, so a much shorter one would start it sooner."
  sbatch: "--time={less-time}"

time-limit-too-long:
  when: {seconds: "> 900", time: "> 10 and < 60", idle-nodes: 0, idle-gpus: 0}
  text:
    - "The job needed {elapsed} of its limit of {time-limit}."
    - "A closer limit lets Slurm fit it into gaps between other jobs."
  sbatch: "--time={less-time}"

gpu-somewhat-low:
  when: {seconds: "> 300", idle-gpus: 0, gpu: "> 15 and < 25"}
  text:
    - "GPU utilisation averaged {gpu}%."
    - "A profiler can show whether the time goes to loading data or to work on the CPU."

cpu-somewhat-low:
  when: {gpus: 0, idle-nodes: 0, cpu: ">= 65 and <= 80", request-filled: false}
  text:
    - "On average the job kept {busy-cores} of its {cores} core(s) busy."
    - "Time a run with fewer cores, or with less reading and writing: it may be nearly as fast."

memory-over-requested:
  when:
    seconds: "> 300"
    idle-nodes: 0
    idle-gpus: 0
    memory: "< 70"
    # The site's default memory for a core, and 85% of a node of 64 cores.
    memory-per-core-gb: "> 4"
    cores-per-node: "< 54.4"
    cause: not out_of_memory
    partition: not mig
    memory-per-gpu-gib: ">= 50 or unknown"
  text:
    - "At its peak the job used {memory-used-gib} GiB of the {memory-gib} GiB that it asked for."
    - "A smaller request waits less, and leaves the rest to other jobs."
  sbatch: "--mem={less-memory}"

serial-on-many-cores:
  when: {nodes: 1, cores: "> 1", requested-cores: "> 1", gpus: 0, busy-cores: "> 0.85 and < 1.01"}
  text:
    - "The job did one core's worth of work on {cores} cores, so the program is probably serial."
    - "More cores do not make it faster."
  sbatch: "--ntasks=1 --cpus-per-task=1"

test-qos:
  when: {qos: "*test* or *debug*", cpu: known}
  text:
    - "The job ran under the QOS {qos}, which is meant for short trials. Use another for production work."
