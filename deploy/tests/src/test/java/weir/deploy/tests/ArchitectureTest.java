package weir.deploy.tests;

import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.classes;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;
import static com.tngtech.archunit.library.Architectures.layeredArchitecture;

import com.tngtech.archunit.ArchConfiguration;
import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import java.time.Clock;
import java.time.Instant;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;

class ArchitectureTest {
    private static JavaClasses weir;

    @BeforeAll
    static void readMainClasses() {
        ArchConfiguration.get().setResolveMissingDependenciesFromClassPath(false);
        weir = new ClassFileImporter()
                .withImportOption(location -> !location.contains("/test-classes/") && !location.contains("-tests.jar"))
                .importPackages("weir");
    }

    @AfterAll
    static void freeMemory() {
        weir = null;
    }

    @Test
    void modulesDependOneWay() {
        layeredArchitecture()
                .consideringOnlyDependenciesInLayers()
                .ensureAllClassesAreContainedInArchitecture()
                .layer("schemas")
                .definedBy("weir.schemas..")
                .layer("streams")
                .definedBy("weir.streams..")
                .layer("connectors")
                .definedBy("weir.connectors..")
                .layer("deploy")
                .definedBy("weir.deploy..")
                .whereLayer("schemas")
                .mayNotAccessAnyLayer()
                .whereLayer("streams")
                .mayOnlyAccessLayers("schemas")
                .whereLayer("connectors")
                .mayOnlyAccessLayers("schemas")
                .check(weir);
    }

    @Test
    void packagesAreNamedForWhatTheyDo() {
        classes()
                .should()
                .resideOutsideOfPackages("..util..", "..utils..", "..impl..", "..model..")
                .check(weir);
    }

    @Test
    void streamsOpensNoSocket() {
        noClasses()
                .that()
                .resideInAPackage("weir.streams..")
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
}
