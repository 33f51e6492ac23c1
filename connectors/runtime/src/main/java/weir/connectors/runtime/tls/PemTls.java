package weir.connectors.runtime.tls;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.security.KeyFactory;
import java.security.KeyStore;
import java.security.PrivateKey;
import java.security.Signature;
import java.security.SignatureException;
import java.security.cert.Certificate;
import java.security.cert.CertificateException;
import java.security.cert.CertificateFactory;
import java.security.spec.InvalidKeySpecException;
import java.security.spec.PKCS8EncodedKeySpec;
import java.util.Base64;
import java.util.regex.Pattern;
import javax.net.ssl.KeyManager;
import javax.net.ssl.KeyManagerFactory;
import javax.net.ssl.SSLContext;
import javax.net.ssl.SSLSocketFactory;
import javax.net.ssl.TrustManager;
import javax.net.ssl.TrustManagerFactory;
import org.jspecify.annotations.Nullable;

/** TLS, for a client or a server, from the PEM files that certificate authorities hand out. */
public final class PemTls {
    private static final Pattern KEY =
            Pattern.compile("-----BEGIN PRIVATE KEY-----([A-Za-z0-9+/=\\s]+)-----END PRIVATE KEY-----");

    private PemTls() {}

    /** Without an authority, Java's own are trusted. Without a certificate and key, none is shown. */
    public static SSLContext context(@Nullable Path authority, @Nullable Path certificate, @Nullable Path key)
            throws IOException, GeneralSecurityException {
        var context = SSLContext.getInstance("TLS");
        context.init(
                certificate == null || key == null ? null : identity(certificate, key),
                authority == null ? null : trust(certificates(authority)),
                null);
        return context;
    }

    /** Sockets that accept the certificates in a file, and only those. */
    public static SSLSocketFactory trusting(Path authority) throws IOException, GeneralSecurityException {
        return context(authority, null, null).getSocketFactory();
    }

    /** For a client that accepts the certificates in a PEM text, and only those. */
    public static SSLContext trustingText(String name, String pem) throws IOException, GeneralSecurityException {
        var context = SSLContext.getInstance("TLS");
        context.init(null, trust(certificates(name, pem.getBytes(ISO_8859_1))), null);
        return context;
    }

    private static TrustManager[] trust(Certificate[] authorities) throws IOException, GeneralSecurityException {
        KeyStore store = emptyStore();
        for (Certificate certificate : authorities) {
            store.setCertificateEntry("authority-" + store.size(), certificate);
        }
        var factory = TrustManagerFactory.getInstance(TrustManagerFactory.getDefaultAlgorithm());
        factory.init(store);
        return factory.getTrustManagers();
    }

    private static KeyManager[] identity(Path certificate, Path key) throws IOException, GeneralSecurityException {
        Certificate[] chain = certificates(certificate);
        var pem = KEY.matcher(Files.readString(key, ISO_8859_1));
        if (!pem.find()) {
            throw new InvalidKeySpecException(
                    key + " holds no unencrypted PKCS #8 key; convert it with openssl pkcs8 -topk8 -nocrypt");
        }
        var spec = new PKCS8EncodedKeySpec(Base64.getMimeDecoder().decode(pem.group(1)));
        var privateKey =
                KeyFactory.getInstance(chain[0].getPublicKey().getAlgorithm()).generatePrivate(spec);
        if (!belongTogether(chain[0], privateKey)) {
            throw new InvalidKeySpecException(key + " is not the key of the certificate in " + certificate);
        }
        KeyStore store = emptyStore();
        store.setKeyEntry("weir", privateKey, new char[0], chain);
        var factory = KeyManagerFactory.getInstance(KeyManagerFactory.getDefaultAlgorithm());
        factory.init(store, new char[0]);
        return factory.getKeyManagers();
    }

    /** Halfway through a renewal they do not, and every handshake would fail. */
    private static boolean belongTogether(Certificate certificate, PrivateKey key) throws GeneralSecurityException {
        var signature = Signature.getInstance(
                switch (key.getAlgorithm()) {
                    case "EC" -> "SHA256withECDSA";
                    case "EdDSA" -> "EdDSA";
                    case "DSA" -> "SHA256withDSA";
                    default -> "SHA256withRSA";
                });
        signature.initSign(key);
        signature.update(certificate.getEncoded());
        byte[] signed = signature.sign();
        signature.initVerify(certificate.getPublicKey());
        signature.update(certificate.getEncoded());
        try {
            return signature.verify(signed);
        } catch (SignatureException ofAnotherLength) {
            return false;
        }
    }

    /** The certificates in a file, of which there is at least one. */
    public static Certificate[] certificates(Path file) throws IOException, GeneralSecurityException {
        return certificates(file.toString(), Files.readAllBytes(file));
    }

    private static Certificate[] certificates(String file, byte[] pem) throws IOException, GeneralSecurityException {
        Certificate[] found;
        try (var in = new ByteArrayInputStream(pem)) {
            found = CertificateFactory.getInstance("X.509")
                    .generateCertificates(in)
                    .toArray(Certificate[]::new);
        } catch (CertificateException e) {
            throw new CertificateException(file + " is not a PEM certificate");
        }
        if (found.length == 0) {
            throw new CertificateException(file + " holds no certificate");
        }
        return found;
    }

    private static KeyStore emptyStore() throws IOException, GeneralSecurityException {
        KeyStore store = KeyStore.getInstance(KeyStore.getDefaultType());
        store.load(null, null);
        return store;
    }
}
