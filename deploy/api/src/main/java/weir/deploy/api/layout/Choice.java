package weir.deploy.api.layout;

/** A link among alternatives. Like every link, it is relative to the root. */
public record Choice(String label, String link, boolean current) {}
