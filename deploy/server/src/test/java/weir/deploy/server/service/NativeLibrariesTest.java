package weir.deploy.server.service;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class NativeLibrariesTest {
    @Test
    void onlyTheCopiesThatThisProcessUnpackedAreDeleted(@TempDir Path dir) throws IOException {
        Path tmp = Files.createDirectory(dir.resolve("my tmp"));
        List<String> loaded = List.of("liblz4-java-12.so", "snappy-1.1.10-a3-libsnappyjava.so", "liblz4-java.so");
        List<String> others = List.of("liblz4-java-12.so.lck", "liblz4-java-34.so", "liblz4-java-34.so.lck");
        for (String name : Stream.concat(loaded.stream(), others.stream()).toList()) {
            Files.createFile(tmp.resolve(name));
        }
        Path maps = Files.write(
                dir.resolve("maps"),
                loaded.stream()
                        .map(name -> "7f10a000-7f10b000 r-xp 00000000 fe:01 42    " + tmp.resolve(name))
                        .toList());

        NativeLibraries.deleteCompressorCopies(maps);

        assertThat(tmp.toFile().list())
                .containsExactlyInAnyOrder("liblz4-java.so", "liblz4-java-34.so", "liblz4-java-34.so.lck");
    }
}
