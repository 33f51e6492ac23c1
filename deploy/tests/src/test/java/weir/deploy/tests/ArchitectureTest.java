package weir.deploy.tests;

import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;
import static com.tngtech.archunit.library.Architectures.layeredArchitecture;
import static com.tngtech.archunit.library.dependencies.SlicesRuleDefinition.slices;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.collect.ImmutableMap;
import com.tngtech.archunit.ArchConfiguration;
import com.tngtech.archunit.core.domain.JavaClass;
import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Clock;
import java.time.Instant;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import weir.schemas.testing.Checkout;

class ArchitectureTest {
    /** The modules that each may use. Maven would also let it use whatever those depend on. */
    private static final Map<String, String> USES = ImmutableMap.<String, String>builder()
            .put("schemas", "")
            .put("streams/fold", "schemas")
            .put("streams/topology", "schemas runtime fold")
            .put("streams/views", "schemas runtime fold")
            .put("connectors/runtime", "schemas")
            .put("connectors/relay", "schemas runtime")
            .put("connectors/slurm", "schemas runtime views relay")
            .put("connectors/prometheus", "schemas runtime views")
            .put("connectors/notify", "schemas runtime views")
            .put("connectors/sinks", "schemas runtime views")
            .put("deploy/broker", "runtime")
            .put("deploy/cli", "schemas runtime")
            .put("deploy/api", "schemas runtime fold topology views relay slurm prometheus notify sinks cli")
            .put("deploy/stand-ins", "schemas runtime fold topology views relay slurm cli api")
            .put(
                    "deploy/server",
                    "schemas runtime topology views relay slurm prometheus notify sinks cli broker api stand-ins")
            .build();

    private static final Pattern GENERATED = Pattern.compile(".*/weir/[a-z]+/avro/[^/]*");

    private static JavaClasses weir;

    @BeforeAll
    static void readMainClasses() throws IOException {
        Set<String> main = new HashSet<>();
        for (String module : USES.keySet()) {
            sources(module).forEach(file -> main.add(file.toString().replaceAll(".*/src/main/java/|\\.java$", "")));
        }
        ArchConfiguration.get().setResolveMissingDependenciesFromClassPath(false);
        weir = new ClassFileImporter()
                .withImportOption(location -> location.matches(GENERATED)
                        || main.contains(location.asURI().toString().replaceAll(".*/(?=weir/[a-z]+/)|[$.][^/]*$", "")))
                .importPackages("weir");
    }

    @AfterAll
    static void freeMemory() {
        weir = null;
    }

    @Test
    void eachModuleUsesOnlyTheModulesListedForIt() {
        var modules = layeredArchitecture().consideringOnlyDependenciesInLayers();
        for (String module : USES.keySet()) {
            // The stores' Avro types keep the namespace under which they were released.
            modules = module.equals("streams/fold")
                    ? modules.layer("fold").definedBy(packageOf(module) + "..", "weir.streams.avro")
                    : modules.layer(nameOf(module)).definedBy(packageOf(module) + "..");
        }
        for (var uses : USES.entrySet()) {
            var module = modules.whereLayer(nameOf(uses.getKey()));
            modules = uses.getValue().isEmpty()
                    ? module.mayNotAccessAnyLayer()
                    : module.mayOnlyAccessLayers(uses.getValue().split(" "));
        }
        modules.ensureAllClassesAreContainedInArchitecture().check(weir);
    }

    @Test
    void eachModuleHoldsItsOwnPackages() throws IOException {
        for (String module : USES.keySet()) {
            Path own =
                    Checkout.path(module + "/src/main/java/" + packageOf(module).replace('.', '/'));
            assertThat(sources(module)).isNotEmpty().allMatch(file -> file.startsWith(own));
        }
    }

    @Test
    void packagesFormNoCycle() {
        slices().matching("weir.(**)").should().beFreeOfCycles().check(weir);
    }

    @Test
    void noTwoClassesShareAName() {
        assertThat(weir.stream().filter(JavaClass::isTopLevelClass).map(JavaClass::getSimpleName))
                .doesNotHaveDuplicates();
    }

    @Test
    void noModuleHoldsOverAQuarterOfTheCode() throws IOException {
        Map<String, Long> bytes = new HashMap<>();
        for (String module : USES.keySet()) {
            for (Path file : sources(module)) {
                bytes.merge(module, Files.size(file), Long::sum);
            }
        }
        long all = bytes.values().stream().mapToLong(Long::longValue).sum();

        assertThat(bytes)
                .allSatisfy((module, size) -> assertThat(size).as(module).isLessThanOrEqualTo(all / 4));
    }

    @Test
    void apiSharesOnlyTheProtocolWithTheClientCommands() {
        noClasses()
                .that()
                .resideInAPackage("weir.deploy.api..")
                .should()
                .dependOnClassesThat()
                .haveNameMatching("weir\\.deploy\\.cli\\.(?!protocol\\.).*")
                .check(weir);
    }

    @Test
    void onlyTheBrokerModuleSeesKafkasServer() {
        noClasses()
                .that()
                .resideOutsideOfPackage("weir.deploy.broker..")
                .should()
                .dependOnClassesThat()
                .resideInAnyPackage("kafka..", "scala..", "org.apache.kafka.server..", "org.apache.kafka.metadata..")
                .check(weir);
    }

    @Test
    void foldKnowsNothingOfKafka() {
        noClasses()
                .that()
                .resideInAPackage("weir.streams.fold..")
                .should()
                .dependOnClassesThat()
                .resideInAPackage("org.apache.kafka..")
                .check(weir);
    }

    @Test
    void foldAndTopologiesOpenNoSocket() {
        noClasses()
                .that()
                .resideInAnyPackage(
                        "weir.streams.fold..", "..topology.ledger..", "..topology.dispatch..", "..topology.store..")
                .should()
                .dependOnClassesThat()
                .haveNameMatching(
                        "(java\\.net\\.http|javax?\\.sql)\\..*|java\\..*Socket.*|.*\\.(KafkaProducer|KafkaConsumer|Admin)")
                .check(weir);
    }

    @Test
    void streamsIsToldTheTime() {
        noClasses()
                .that()
                .resideInAPackage("weir.streams..")
                .should()
                .callMethod(System.class, "currentTimeMillis")
                .orShould()
                .callMethod(Instant.class, "now")
                .orShould()
                .callMethod(Clock.class, "systemUTC")
                .orShould()
                .callMethod(Clock.class, "systemDefaultZone")
                .check(weir);
    }

    private static String nameOf(String module) {
        return Path.of(module).getFileName().toString();
    }

    private static String packageOf(String module) {
        return "weir." + module.replace('/', '.').replace("-", "");
    }

    private static List<Path> sources(String module) throws IOException {
        try (Stream<Path> files = Files.walk(Checkout.path(module + "/src/main/java"))) {
            return files.filter(Files::isRegularFile).toList();
        }
    }
}
