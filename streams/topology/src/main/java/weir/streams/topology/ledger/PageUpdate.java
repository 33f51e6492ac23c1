package weir.streams.topology.ledger;

import static com.google.common.base.Preconditions.checkArgument;

import com.google.common.hash.Hashing;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import weir.schemas.RunKey;
import weir.schemas.Runs;
import weir.schemas.avro.Charge;
import weir.schemas.avro.Run;
import weir.schemas.avro.Step;
import weir.streams.avro.JobHistory;
import weir.streams.avro.Publication;
import weir.streams.fold.JobFold;
import weir.streams.fold.usage.Charges;
import weir.streams.topology.ledger.JobPages.Page;

/**
 * One change of one page: its events merged, its runs worked out once, and what differs published and charged.
 * Everything that input can make fail happens before {@link #apply}, so a failure leaves no trace.
 */
final class PageUpdate {
    /** A run that is heard again unchanged is published again once its record is older than this share of the retention. */
    private static final int REFRESHES_PER_RETENTION = 100;

    /** The names of a user, an account and a partition, which together are the key of an hourly total. */
    private static final int LONGEST_NAMES = 10_000;

    /** What is published even if it has not changed. */
    enum Scope {
        HEARD_AGAIN,
        OPEN_RUNS,
        EVERYTHING
    }

    /** The parts of a task that an update works with. */
    record Parts(JobPages pages, ExpiredCharges expired, SliceByHour usage, LedgerOutput output, Duration retention) {}

    private final Parts parts;
    private final Page page;
    private final JobHistory history;
    private final Map<String, @Nullable Step> changedSteps = new LinkedHashMap<>();
    private final Set<String> revived = new HashSet<>();
    private final JobPages.Writes writes = new JobPages.Writes();
    private final List<Runnable> effects = new ArrayList<>();
    private boolean changed;

    /** When Weir heard what caused this update, in epoch milliseconds, or 0 if nothing did. */
    private long caused;

    PageUpdate(Parts parts, Page page) {
        this.parts = parts;
        this.page = page;
        this.history = page.history();
    }

    /** An update that starts from nothing, and takes the page's place. */
    static PageUpdate replacing(Parts parts, Page former) {
        var history = JobPages.emptyHistory();
        history.setPublished(former.history().getPublished());
        history.setPageFloors(former.history().getPageFloors());
        history.setHeard(former.history().getHeard());
        history.setReplay(former.history().getReplay());
        var update = new PageUpdate(parts, parts.pages().open(former.key(), history));
        for (String runKey : former.history().getStepTotals().keySet()) {
            former.steps().ofRun(runKey).forEach((id, step) -> {
                if (step.getListed()) {
                    update.changedSteps.put(RunKey.step(runKey, id), null);
                }
                if (former.history().getSteps() == null) {
                    update.writes.steps().put(RunKey.step(runKey, id), null);
                }
            });
        }
        return update;
    }

    void add(List<HeardEvent> events) {
        var readings = new ArrayList<JobFold.Reading>(events.size());
        for (var event : events) {
            readings.add(event.reading());
            heardAt(event.logged().getHeard());
        }
        page.fold().add(readings, changedSteps::put);
    }

    void heardAt(long time) {
        caused = Math.max(caused, time);
        history.setHeard(Math.max(history.getHeard(), time));
    }

    /** Works out and encodes all that is to be written. */
    void prepare(Scope scope) {
        long heard = history.getHeard();
        var before = history.getPublished();
        var after = new HashMap<String, Publication>();
        page.fold().runs().forEach((key, run) -> after.put(key, prepare(run, before.get(key), scope)));
        before.forEach((key, former) -> {
            if (!after.containsKey(key)) {
                changed = true;
                effects.add(() -> parts.output().run(key, null, heard));
                effects.add(() -> parts.usage().replace(key, former.getCharge(), null));
            }
        });
        changedSteps.forEach((key, step) -> {
            byte[] bytes = step == null ? null : parts.output().encode(step);
            var publication = step == null ? null : after.get(step.getRunKey());
            long time = publication != null
                    ? Math.max(publication.getHeard(), scope == Scope.EVERYTHING ? 0 : caused)
                    : heard;
            effects.add(() -> parts.output().step(key, bytes, time));
        });
        history.setPublished(after);
        history.setWithheld(false);
        parts.pages().encode(page, writes);
    }

    /** Whether any run now looks different. */
    boolean changed() {
        return changed;
    }

    /** A measure of the work that {@link #apply} takes. */
    int size() {
        return effects.size() + 1;
    }

    void apply() {
        parts.pages().write(writes);
        revived.forEach(parts.expired()::forget);
        effects.forEach(Runnable::run);
    }

    private Publication prepare(Run run, @Nullable Publication former, Scope scope) {
        String key = run.getRunKey();
        byte[] bytes = parts.output().encode(run);
        long digest = Hashing.farmHashFingerprint64().hashBytes(bytes).asLong();
        boolean differs = former == null || former.getDigest() != digest;
        changed |= differs;
        boolean ended = Runs.ended(run);
        long retention = parts.retention().toMillis();
        long heard = heard(former, scope);
        boolean again = switch (scope) {
            case HEARD_AGAIN ->
                former != null
                        && heard - former.getStepsHeard() > retention / REFRESHES_PER_RETENTION
                        && (differs || page.fold().wasHeardOf(key));
            case OPEN_RUNS -> !ended;
            case EVERYTHING -> !ended || parts.output().now() - heard < retention;
        };
        var publication = new Publication(digest, heard, heard, ended, null);
        if (again) {
            page.fold().publishSteps(key, changedSteps::put);
        } else if (former != null) {
            publication.setStepsHeard(former.getStepsHeard());
            publication.setHeard(differs ? heard : former.getHeard());
        }
        if (again || differs) {
            effects.add(() -> parts.output().run(key, bytes, heard));
        }
        Charge charged = former == null ? null : former.getCharge();
        Charge charge = differs || !ended || scope == Scope.EVERYTHING ? charge(run, charged, differs) : charged;
        if (charge != null && scope == Scope.EVERYTHING) {
            effects.add(() -> parts.usage().republish(charge));
        }
        publication.setCharge(charge);
        return publication;
    }

    /** Null also where the run had expired, and what was charged then still stands. */
    private @Nullable Charge charge(Run run, @Nullable Charge charged, boolean differs) {
        String key = run.getRunKey();
        Charge charge = Charges.credible(run, () -> page.fold().lastWord(key), history.getHeard() / 1000, remark -> {
            if (differs) {
                effects.add(() -> parts.output().remark("run " + key, remark));
            }
        });
        if (charge != null) {
            checkArgument(
                    length(charge.getUserName()) + length(charge.getAccount()) + length(charge.getPartition())
                            <= LONGEST_NAMES,
                    "the names of the user, the account and the partition have more than %s characters",
                    LONGEST_NAMES);
        }
        var expired = charge == null || charged != null ? null : parts.expired().find(key, charge, revived);
        if (charge != null && expired != null) {
            if (!Charges.knowsAsMuch(charge, expired.value)) {
                return null;
            }
            revived.add(expired.key);
        }
        effects.add(() -> parts.usage().replace(key, expired != null ? expired.value : charged, charge));
        return charge;
    }

    private long heard(@Nullable Publication former, Scope scope) {
        if (former == null) {
            return caused > 0 ? caused : history.getHeard();
        }
        // A replay is no news, and must not make anything last longer.
        return scope == Scope.EVERYTHING ? former.getHeard() : Math.max(former.getHeard(), caused);
    }

    private static int length(@Nullable String name) {
        return name == null ? 0 : name.length();
    }
}
