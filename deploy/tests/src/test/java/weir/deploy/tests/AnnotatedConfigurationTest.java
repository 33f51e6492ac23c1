package weir.deploy.tests;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatNoException;

import com.fasterxml.jackson.dataformat.yaml.YAMLMapper;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import weir.deploy.server.service.Configuration;
import weir.schemas.testing.Checkout;

class AnnotatedConfigurationTest {
    private static final Path SHIPPED = Checkout.path("deploy/packaging/weir.yaml");

    @Test
    void asShippedItChangesNothing() throws IOException {
        assertThat(new YAMLMapper().readTree(SHIPPED.toFile()).properties())
                .as("the keys that it sets")
                .isEmpty();
        assertThatNoException().isThrownBy(() -> Configuration.read(SHIPPED, List.of()));
    }

    @Test
    void everyExampleIsAccepted(@TempDir Path dir) throws IOException {
        Path password = Files.writeString(dir.resolve("password"), "secret");
        String uncommented = Files.readString(SHIPPED)
                .replaceAll("(?m)^#(?=[a-z])", "")
                .replace("/etc/weir/db-password", password.toString());

        assertThat(Configuration.read(Files.writeString(dir.resolve("weir.yaml"), uncommented), List.of())
                        .service()
                        .shadow())
                .isTrue();
    }
}
