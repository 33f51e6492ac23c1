package weir.deploy.server.demo.madeup;

import static java.time.Duration.ofHours;
import static java.time.Duration.ofMinutes;
import static java.time.Duration.ofSeconds;

import java.time.Duration;
import java.util.List;
import weir.schemas.slurm.JobState;

/**
 * A job that one user submits again and again.
 *
 * @param every the mean time between two submissions
 * @param usual the mean running time
 * @param failure how one job in ten ends
 */
record JobKind(String name, Owner owner, Request request, Use use, Duration every, Duration usual, JobState failure) {
    record Owner(String name, long uid, String account) {}

    /** All but the nodes and the limit are for each node. */
    record Request(int nodes, int cpus, int memoryGib, int gpus, Duration limit) {
        String partition() {
            return gpus > 0 ? "gpu" : "cpu";
        }

        String qos() {
            return limit.compareTo(ofHours(12)) > 0 ? "long" : "normal";
        }

        String tres(int nodeCount) {
            return "cpu=" + cpus * nodeCount + ",mem=" + memoryGib * nodeCount + "G,node=" + nodeCount + ",billing="
                    + cpus * nodeCount + (gpus > 0 ? ",gres/gpu:a100=" + gpus + ",gres/gpu=" + gpus : "");
        }
    }

    /** Percentages of the request. The GPUs after the busy ones do nothing. */
    record Use(int cpu, int memory, int gpu, int busyGpus) {}

    /** Two GPUs, of which the program knows only the first. */
    static JobKind training(Owner visitor) {
        return new JobKind(
                "train-model",
                visitor,
                new Request(1, 8, 64, 2, ofHours(12)),
                new Use(31, 22, 84, 1),
                ofHours(3),
                ofHours(2),
                JobState.FAILED);
    }

    /** Short and frequent, so that something is always starting or ending. */
    static JobKind workflow() {
        return new JobKind(
                "workflow-step",
                new Owner("frank", 61_006, "genomics"),
                new Request(1, 2, 4, 0, ofMinutes(30)),
                new Use(88, 61, 0, 0),
                ofSeconds(25),
                ofMinutes(2),
                JobState.FAILED);
    }

    /** It is left open, and its GPU does nothing. */
    static JobKind notebook() {
        return new JobKind(
                "notebook",
                new Owner("erin", 61_005, "ml"),
                new Request(1, 4, 32, 1, ofHours(8)),
                new Use(2, 6, 0, 0),
                ofMinutes(140),
                ofHours(6),
                JobState.TIMEOUT);
    }

    static List<JobKind> daily(Owner visitor) {
        return List.of(
                training(visitor),
                new JobKind(
                        "md-production",
                        visitor,
                        new Request(1, 16, 64, 0, ofHours(24)),
                        new Use(94, 11, 0, 0),
                        ofHours(1),
                        ofHours(3),
                        JobState.CANCELLED),
                new JobKind(
                        "ocean-model",
                        new Owner("alice", 61_001, "climate"),
                        new Request(2, 32, 120, 0, ofHours(6)),
                        new Use(91, 74, 0, 0),
                        ofHours(3),
                        ofHours(4),
                        JobState.TIMEOUT),
                new JobKind(
                        "assemble-genome",
                        new Owner("bob", 61_002, "genomics"),
                        new Request(1, 16, 64, 0, ofHours(8)),
                        new Use(7, 83, 0, 0),
                        ofHours(1),
                        ofMinutes(90),
                        JobState.OUT_OF_MEMORY),
                new JobKind(
                        "dft-relax",
                        new Owner("carol", 61_003, "chemistry"),
                        new Request(1, 8, 16, 0, ofHours(2)),
                        new Use(86, 58, 0, 0),
                        ofMinutes(20),
                        ofMinutes(50),
                        JobState.FAILED),
                new JobKind(
                        "finetune",
                        new Owner("dave", 61_004, "ml"),
                        new Request(1, 16, 192, 4, ofHours(24)),
                        new Use(64, 57, 91, 4),
                        ofMinutes(200),
                        ofHours(5),
                        JobState.FAILED),
                notebook());
    }
}
