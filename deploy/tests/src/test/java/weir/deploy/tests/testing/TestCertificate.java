package weir.deploy.tests.testing;

import java.nio.file.Path;

/** A self-signed certificate that names 127.0.0.1 and not localhost, and its key, as PEM files. */
public record TestCertificate(Path file, Path key) {
    public static TestCertificate in(Path directory) {
        var made = new TestCertificate(directory.resolve("certificate.pem"), directory.resolve("key.pem"));
        Shell.run("sh", "-ec", """
                openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=weir \\
                  -addext subjectAltName=IP:127.0.0.1 -keyout "$0" -out "$1"
                chmod 644 "$1"
                """, made.key.toString(), made.file.toString()).checked();
        return made;
    }
}
