package weir.deploy.waiting;

/** No hook tells of a job that is only pending, so the accounting poll goes early for those who wait for one. */
public interface UnknownJobs {
    /** Whether somebody has been waiting a while for a job that Weir has never heard of. */
    boolean any();
}
