package weir.schemas;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.toSet;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.lang.reflect.Member;
import java.lang.reflect.Modifier;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
import java.util.zip.GZIPInputStream;
import org.junit.jupiter.api.Test;
import weir.schemas.avro.QueueEntry;

/** Programs are compiled against this module, so every public member of a release stays. */
class ReleasedClassesTest {
    @Test
    void everyMemberOfRelease010IsStillThere() throws IOException, ClassNotFoundException {
        var missing = new ArrayList<String>();
        try (var in = new GZIPInputStream(getClass().getResourceAsStream("members-0.1.0.txt.gz"))) {
            List<String> lines = new String(in.readAllBytes(), UTF_8).lines().toList();
            assertThat(lines).hasSizeGreaterThan(1000);
            Set<String> present = Set.of();
            // A class's name stands on a line of its own, before its members.
            for (String line : lines) {
                if (!line.contains(" ")) {
                    present = members(Class.forName(line));
                } else if (!present.contains(line)) {
                    missing.add(line);
                }
            }
        }

        assertThat(missing).isEmpty();
    }

    @Test
    void constructorOfAnEarlierReleaseGivesNewFieldsTheirDefaults() {
        assertThat(new QueueEntry(7L, "Priority"))
                .isEqualTo(QueueEntry.newBuilder()
                        .setSubmitTime(7)
                        .setReason("Priority")
                        .build());
    }

    private static Set<String> members(Class<?> type) {
        return Stream.<Member[]>of(type.getDeclaredConstructors(), type.getDeclaredMethods(), type.getDeclaredFields())
                .flatMap(Stream::of)
                .filter(member -> Modifier.isPublic(member.getModifiers()))
                .map(Member::toString)
                .collect(toSet());
    }
}
