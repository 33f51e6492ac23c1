# The stock rules against waste. All are off until a site enables them under waste.rules, in the same form; see
# docs/waste-rules.md. A sentence that names an unknown fact is left out.

# Running jobs. A rule with a window is judged at every check.

idle-from-start:
  window: 1h
  from-start: true
  when: {idle-gpus: "> 0"}
  title: No work since the start
  text:
    - "A GPU that is never used usually means that the program was not built for GPUs, was not told to use them, or can use only one."
    - "If the program cannot use them, cancel the job and ask for fewer GPUs or none."
  line: "{idle-gpus} of {gpus} GPU(s) idle since it started {elapsed} ago"

idle-for-a-while:
  window: 4h
  when: {idle-gpus: "> 0"}
  title: No work for a long while
  text:
    - "The program may have finished its GPU work or got stuck, or a session may have been left open."
    - "If you no longer need the GPUs, cancel the job so that a waiting one can have them."
  line: "{idle-gpus} of {gpus} GPU(s) idle for the last {window}"

# Ended runs. A rule with a measure is judged for each user, on each day of the periodic mail.

gpu-unused:
  measure: idle-gpus
  when: {seconds: ">= 3660", idle-gpus: "> 0"}
  total: {unused-hours: ">= 24"}
  title: GPUs that did no work
  text:
    - "In {jobs} job(s), GPUs stood idle from start to end, for {unused-hours} GPU-hours in all."
    - "Check that the program was built for GPUs and told how many it has. If it cannot use them, ask for fewer or none."
  line: "{idle-gpus} of {gpus} GPU(s) idle for {elapsed}"

gpu-too-large:
  measure: gpu
  when:
    seconds: ">= 3660"
    cause: not out_of_memory
    gpu: "> 0 and <= 20"
    fullest-gpu-gib: "<= 10"
    cores-per-gpu: "<= 12"
    memory-used-per-gpu-gib: "<= 32"
  total: {hours: "> 24"}
  title: Jobs that would fit a smaller GPU
  text:
    - "Little of the GPUs' power or memory was needed in {jobs} job(s), which held {hours} GPU-hours."
    - "A smaller model or a slice of a GPU would run such work about as fast, and is usually free sooner."
  line: "GPU at {gpu}%, with at most {fullest-gpu-gib} GiB of its memory, for {elapsed}"

gpu-low:
  measure: gpu
  when: {seconds: ">= 3660"}
  total: {used: "<= 25", hours: ">= 50", share: ">= 2", rank: "<= 15"}
  title: Low GPU utilisation
  text:
    - "Your jobs held {hours} GPU-hours and used {used}% of them. Aim for at least half."
    - "A quiet GPU is usually waiting for data: try larger batches, more loader processes or faster storage."
  line: "{gpus} GPU(s) at {gpu}% for {elapsed}"

many-cores-per-gpu:
  measure: gpus-held
  when: {seconds: ">= 3660", cores-per-gpu: "> 18"}
  total: {hours: "> 0"}
  title: Too many cores for each GPU
  text:
    - "In {jobs} job(s) you took more than a GPU's share of a node's cores, over {hours} GPU-hours."
    - "The node's other GPUs are then left without the cores that a job needs to use them."
  sbatch: "--cpus-per-gpu=12"
  line: ["{cores} cores for {gpus} GPU(s), for {elapsed}", "CPU at {cpu}%"]

much-memory-per-gpu:
  measure: gpus-held
  when: {seconds: ">= 3660", cause: not out_of_memory, memory-per-gpu-gib: "> 128", memory: "< 80"}
  total: {hours: "> 0"}
  title: Too much memory for each GPU
  text:
    - "In {jobs} job(s) you took more than a GPU's share of a node's memory without needing it, over {hours} GPU-hours."
    - "The node's other GPUs are then left without the memory that a job needs to use them."
  sbatch: "--mem-per-gpu=115G"
  line: "{memory-used-gib} of {memory-gib} GiB used, with {gpus} GPU(s), for {elapsed}"

gpus-spread:
  measure: gpus-held
  when: {seconds: ">= 3660", nodes: "> 1", gpus-per-node: "< 8"}
  title: GPUs spread over too many nodes
  text:
    - "In {jobs} job(s) you took a few GPUs on each of several nodes."
    - "GPUs in one node exchange data faster, and whole nodes stay free for the jobs that need them. Fill a node before you ask for another."
  line: "{gpus} GPUs on {nodes} nodes for {elapsed}"

cpu-unused:
  measure: idle-nodes
  when: {seconds: ">= 3660", idle-nodes: "> 0"}
  title: Nodes that did no work
  text:
    - "In {jobs} job(s), whole nodes ran nothing at all, for {unused-hours} core-hours."
    - "A program reaches beyond its first node only if it is written for that and started with srun or mpirun."
  line: "{idle-nodes} of {nodes} node(s) idle for {elapsed}"

serial-on-many-cores:
  measure: extra-cores
  # A serial program can measure slightly above one core.
  when: {seconds: ">= 3660", gpus: 0, nodes: 1, requested-cores: "> 1", busy-cores: "> 0.85 and <= 1.05"}
  total: {unused-hours: "> 100", unused-rank: "<= 5"}
  title: One core's work on many cores
  text:
    - "In {jobs} job(s) only one core was busy, which left {unused-hours} core-hours unused."
    - "More cores do not speed up a program that runs on one. Ask for one, or start it with more threads."
  sbatch: "--ntasks=1 --cpus-per-task=1"
  line: "1 of {cores} cores busy for {elapsed}"

cpu-low:
  measure: cpu
  when: {seconds: ">= 3660", gpus: 0}
  total: {used: "<= 60", hours: ">= 100", share: ">= 2", rank: "<= 15"}
  title: Low CPU efficiency
  text:
    - "Your jobs held {hours} core-hours and used {used}% of them. Aim for 90%."
    - "Check that the program starts one thread or process for each core, and that it is not waiting for files."
  line: "{cores} core(s) at {cpu}% for {elapsed}"

cores-spread:
  measure: cores-held
  # The memory is four fifths of a node's, which leaves a margin.
  node-size: {cores: 32, memory-gib: 152}
  when:
    seconds: ">= 3660"
    cause: not out_of_memory
    nodes: "> 1"
    gpus: 0
    idle-nodes: 0
    cores-per-node: "< 25.6"
    spare-nodes: "> 0"
  title: Cores spread over too many nodes
  text:
    - "In {jobs} job(s) you took a part of each of several nodes, where fewer would have held the cores and the memory."
    - "Such a job communicates more slowly, and keeps others from getting whole nodes. Lower --nodes and raise --ntasks-per-node."
  line: "{cores} cores on {nodes} nodes, where {nodes-needed} would do, for {elapsed}"

memory-over-requested:
  measure: memory
  when: {seconds: ">= 3660", cause: not out_of_memory}
  total: {unused-hours: "> 50000", used: "<= 35", mean-used: "<= 35", median-used: "<= 35", unused-rank: "<= 15"}
  title: Memory that was asked for and not used
  text:
    - "At their peaks your jobs used {used}% of the memory that they held, which left {unused-hours} GB-hours unused."
    - "Ask for about a fifth more than the peak. A smaller request waits less, and leaves the rest to other jobs."
  line: ["{memory-used-gib} of {memory-gib} GiB used for {elapsed}", "--mem={less-memory} would do"]

time-limit-cpu:
  measure: core-time
  when: {seconds: ">= 3660", state: COMPLETED, gpus: 0}
  total: {unused-hours: "> 100000", used: "< 20", mean-used: "< 20", median-used: "< 20", unused-rank: "<= 10"}
  title: Time limits far above the run time
  text:
    - "Your jobs needed {used}% of the time that they asked for, so {unused-hours} core-hours were planned for and not used."
    - "A job with a closer limit fits into more gaps in the schedule, and so starts sooner."
  line: ["ran {elapsed} of {time-limit} on {cores} core(s)", "--time={less-time} would do"]

time-limit-gpu:
  measure: gpu-time
  when: {seconds: ">= 3660", state: COMPLETED}
  total: {unused-hours: "> 1000", used: "< 20", mean-used: "< 20", median-used: "< 20", unused-rank: "<= 10"}
  title: Time limits of GPU jobs far above the run time
  text:
    - "Your GPU jobs needed {used}% of the time that they asked for, so {unused-hours} GPU-hours were planned for and not used."
    - "A job with a closer limit fits into more gaps in the schedule, and so starts sooner."
  line: ["ran {elapsed} of {time-limit} on {gpus} GPU(s)", "--time={less-time} would do"]
