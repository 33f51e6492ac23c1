package weir.deploy.api.layout;

import weir.deploy.api.http.Caller;

/** The places in the navigation, in order. One is shown once a page has been added at its path. */
public enum Tab {
    CLUSTER("Cluster", ""),
    QUEUE("Queue", "queue"),
    JOBS("Jobs", "jobs"),
    ADVICE("Advice", "advise"),
    USAGE("Usage", "usage"),
    WASTE("Waste", "waste"),
    WAITS("Waits", "waits"),
    NODES("Nodes", "nodes"),
    LOAD("Load", "load"),
    STATUS("Status", "status");

    private final String label;
    private final String path;

    Tab(String label, String path) {
        this.label = label;
        this.path = path;
    }

    String label() {
        return label;
    }

    /** Relative to the root. */
    public String path() {
        return path;
    }

    /** Between these, the chosen period goes along. */
    boolean isAboutAPeriod() {
        return this == USAGE || this == WASTE || this == WAITS || this == NODES;
    }

    boolean opensOnlyForOperators() {
        return this == NODES || this == LOAD || this == STATUS;
    }

    boolean opensFor(Caller caller) {
        return opensOnlyForOperators()
                ? caller.seesAll()
                : this == CLUSTER || this == JOBS || !PageVisit.holdsOnlyALink(caller);
    }
}
