package weir.streams.views.report;

/** Something that a rule can test, or name in its text. */
public interface RuleFact {
    /** As a rule spells it. */
    String key();

    boolean numeric();
}
