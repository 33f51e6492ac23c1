package weir.connectors.relay.dbd;

import static org.assertj.core.api.Assertions.assertThat;
import static weir.connectors.relay.dbd.Frames.about;
import static weir.connectors.relay.dbd.Frames.waiting;
import static weir.connectors.relay.dbd.Frames.with;

import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

class RepeatFilterTest {
    private RepeatFilter filter = new RepeatFilter(1 << 20);

    @ParameterizedTest
    @CsvSource({"db_flags, 0", "job_state, 1", "job_state, 512", "job_state, 32768", "db_index, 0", "db_index, -2"})
    void onlyAnUpdateOfAJobThatPlainlyWaitsIsARepeat(String field, long value) {
        byte[] start = with(waiting(1, 20), field, value);
        isRepeat(start);

        assertThat(isRepeat(start)).isFalse();
    }

    @Test
    void onlyTheLatestUpdateOfARowCanBeRepeated() {
        assertThat(LongStream.of(10, 20, 20, 10, 10).mapToObj(limit -> isRepeat(waiting(1, limit))))
                .containsExactly(false, false, true, false, true);
    }

    @ParameterizedTest
    @CsvSource({"alloc_nodes, false", "het_job_offset, false", "priority, true", "qos_id, false", "uid, false"})
    void everyFieldButThePriorityIsCompared(String field, boolean isIgnored) {
        isRepeat(with(waiting(1, 20), field, 0));

        assertThat(isRepeat(with(waiting(1, 20), field, 0x0100_0000))).isEqualTo(isIgnored);
        assertThat(isRepeat(with(waiting(1, 20), field, 0x0100_0001))).isEqualTo(isIgnored);
    }

    @Test
    void aStartWithAScriptHashIsNeverARepeat() {
        byte[] plain = waiting(1, 20);
        byte[] hashed = Arrays.copyOf(plain, plain.length + 2);
        ByteBuffer.wrap(hashed, plain.length - 4, 6).putInt(2).put((byte) 'f');
        isRepeat(hashed);

        assertThat(isRepeat(hashed)).isFalse();
    }

    @ParameterizedTest
    @EnumSource(names = {"JOB_COMPLETE", "JOB_SUSPEND", "STEP_START", "STEP_COMPLETE"})
    void anotherMessageAboutTheRowForgetsThatRowAlone(MessageType type) {
        for (long index : new long[] {Frames.indexOf(1), 0}) {
            isRepeat(waiting(1, 20));
            isRepeat(waiting(2, 20));

            isRepeat(with(about(type, 1), "db_index", index));

            assertThat(isRepeat(waiting(1, 20))).isFalse();
            assertThat(isRepeat(waiting(2, 20))).isTrue();
        }
    }

    @ParameterizedTest
    @ValueSource(ints = {1401, 1408, 1434, 1476, 1486, 9999})
    void anyOtherTypeForgetsEverything(int code) {
        isRepeat(waiting(1, 20));
        filter.passed(MessageType.of(code));

        assertThat(isRepeat(waiting(1, 20))).isFalse();
    }

    @ParameterizedTest
    @EnumSource(names = {"NODE_STATE", "CLUSTER_TRES", "JOB_HEAVY"})
    void messagesThatTouchNoJobRowForgetNothing(MessageType type) {
        isRepeat(waiting(1, 20));
        filter.passed(type);

        assertThat(isRepeat(waiting(1, 20))).isTrue();
    }

    @Test
    void aFloodLargerThanTheMemoryIsStillThinned() {
        filter = new RepeatFilter(50_000);
        LongStream.rangeClosed(1, 1000).forEach(job -> isRepeat(waiting(job, 20)));

        assertThat(LongStream.rangeClosed(1, 1000)
                        .filter(job -> isRepeat(waiting(job, 20)))
                        .count())
                .isBetween(50L, 150L);
    }

    private boolean isRepeat(byte[] frame) {
        return filter.isRepeat(Message.decode(frame, Frames.RELEASE));
    }
}
