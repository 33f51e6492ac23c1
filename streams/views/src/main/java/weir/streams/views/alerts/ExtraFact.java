package weir.streams.views.alerts;

import weir.streams.views.report.RuleFact;

/** What a rule against waste can test of a run, beyond the facts of advice. docs/waste-rules.md describes each. */
enum ExtraFact implements RuleFact {
    ARRAY,
    LIMIT_HOURS,
    GPUS_PER_NODE,
    BUSY_GPUS,
    WINDOW,
    FULLEST_GPU_GIB,
    MEMORY_USED_PER_GPU_GIB,
    NODES_NEEDED,
    SPARE_NODES;

    @Override
    public boolean numeric() {
        return this != ARRAY && this != WINDOW;
    }
}
