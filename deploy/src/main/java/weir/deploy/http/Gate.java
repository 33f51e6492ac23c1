package weir.deploy.http;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.javalin.http.Context;
import java.net.URI;
import java.security.MessageDigest;
import java.time.Clock;
import java.util.Optional;
import weir.deploy.cli.Target;
import weir.deploy.config.Config;

/** Decides who a caller is, and whether that is enough for the route. */
public final class Gate {
    private final byte[] adminToken;
    private final Optional<URI> publicUrl;

    public Gate(Config config, Clock clock, String adminToken) {
        this.adminToken = ("Bearer " + adminToken).getBytes(UTF_8);
        this.publicUrl = config.get(HttpSettings.PUBLIC_URL);
    }

    Optional<String> jobLink(Caller.Link job) {
        return publicUrl.map(url -> Target.of(url + "/jobs/" + Target.encode(job.cluster()) + "/" + job.jobId())
                .toString());
    }

    Caller admit(Context request, Access access) {
        String authorization = request.header("Authorization");
        if (authorization != null && MessageDigest.isEqual(adminToken, authorization.getBytes(UTF_8))) {
            return Caller.ADMIN;
        }
        if (access == Access.ADMIN) {
            throw new ApiException(
                    401, "this needs the admin token, which is admin.token in the service's data directory");
        }
        return Caller.EVERYONE;
    }
}
