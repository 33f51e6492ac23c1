package weir.streams.fold;

import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;
import weir.schemas.slurm.JobState;
import weir.streams.avro.Facts;
import weir.streams.avro.Fragment;
import weir.streams.avro.Layer;
import weir.streams.avro.Phase;
import weir.streams.avro.Role;

/** The fragments that speak of one run. */
final class RunFragments {
    private final long since;
    private final boolean provisional;
    private final List<Fragment> fragments = new ArrayList<>();
    private final List<Layer> layers = new ArrayList<>();
    private @Nullable Facts facts;

    RunFragments(long since, boolean provisional) {
        this.since = since;
        this.provisional = provisional;
    }

    void add(Fragment fragment) {
        fragments.add(fragment);
        if (fragment.getIdentity().getRole() != Role.CHECK || isLastWord(fragment)) {
            layers.addAll(fragment.getLayers());
            layers.sort((a, b) -> Layers.BEST_FIRST.compare(a.getRank(), b.getRank()));
            facts = null;
        }
    }

    /** A run that Slurm seemed to have lost is open again as soon as any source has later word of it. */
    private boolean isLastWord(Fragment check) {
        long checked = check.getLayers().get(0).getRank().getStamp();
        return phase() != Phase.ENDED
                && layers.stream().allMatch(layer -> layer.getRank().getStamp() < checked);
    }

    /** The row's submit time or, while provisional, the first time at which the run was seen. */
    long since() {
        return since;
    }

    boolean provisional() {
        return provisional;
    }

    List<Fragment> fragments() {
        return fragments;
    }

    Facts facts() {
        if (facts == null) {
            facts = Layers.OF_RUN.flatten(layers, new Facts());
        }
        return facts;
    }

    Phase phase() {
        return layers.isEmpty() ? Phase.PENDING : layers.get(0).getRank().getPhase();
    }

    /** Null if it has not started, never did, or no source said when. */
    @Nullable
    Long start() {
        Long start = facts().getStartTime();
        if (start == null || start <= 0) {
            return null;
        }
        // After a resize, most sources still give the start of the job's first row.
        return provisional ? start : Math.max(start, since);
    }

    @Nullable
    Long end() {
        return Numbers.positive(facts().getEndTime());
    }

    boolean neverRan() {
        return phase() == Phase.ENDED && Long.valueOf(0).equals(facts().getStartTime());
    }

    boolean resized() {
        // Matching asks this of every run, before its facts are final.
        for (var layer : layers) {
            if (layer.getFacts().getState() != null) {
                return JobState.RESIZING.name().equals(layer.getFacts().getState());
            }
        }
        return false;
    }

    boolean has(Role role) {
        return fragments.stream().anyMatch(fragment -> fragment.getIdentity().getRole() == role);
    }

    boolean hasDbIndex(Long dbIndex) {
        return fragments.stream()
                .anyMatch(fragment -> dbIndex.equals(fragment.getIdentity().getDbIndex()));
    }
}
