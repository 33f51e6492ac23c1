package weir.deploy.api.http;

import static java.util.Objects.requireNonNullElse;

import io.javalin.http.Context;
import jakarta.servlet.http.Cookie;
import java.net.URI;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Carries the links of mails on to the pages that follow. Each job has a cookie of its own, so that every open tab works. */
record LinkCookies(SignedLinks links, Optional<URI> publicUrl) {
    static final String PARAMETER = "link";

    private static final String PREFIX = "weir_link";

    /** Together they stay well within what a proxy allows for one header. */
    private static final int MOST = 20;

    /** Null if the request has no good link, or its address has a bad one. */
    Caller.@Nullable Link of(Context request) {
        var held = new LinkedHashMap<String, Caller.Link>();
        var stale = new ArrayList<String>();
        // Browsers send the oldest first.
        for (Cookie cookie : requireNonNullElse(request.req().getCookies(), new Cookie[0])) {
            if (cookie.getName().startsWith(PREFIX) && held.size() + stale.size() < 2 * MOST) {
                links.verify(cookie.getValue())
                        .ifPresentOrElse(link -> held.put(cookie.getName(), link), () -> stale.add(cookie.getName()));
            }
        }
        String token = request.queryParam(PARAMETER);
        if (token != null) {
            Caller.Link fresh = links.verify(token).orElse(null);
            if (fresh == null) {
                return null;
            }
            String name = PREFIX + "_" + fresh.jobId() + "_"
                    + Integer.toHexString(
                            List.of(fresh.cluster(), fresh.owner()).hashCode());
            held.remove(name);
            held.put(name, fresh);
            set(request, name + "=" + token);
            held.keySet().stream().limit(Math.max(0, held.size() - MOST)).forEach(stale::add);
            stale.stream().filter(old -> !old.equals(name)).forEach(old -> set(request, old + "=; Max-Age=0"));
        }
        var all = new ArrayList<>(held.values());
        if (all.isEmpty()) {
            return null;
        }
        Caller.Link latest = all.remove(all.size() - 1);
        return new Caller.Link(latest.cluster(), latest.jobId(), latest.owner(), all);
    }

    /** The cookie is limited to Weir's path, so other sites behind the same proxy do not get it. */
    private void set(Context request, String cookie) {
        String path =
                publicUrl.map(URI::getRawPath).filter(own -> !own.isEmpty()).orElse("/");
        boolean secure =
                publicUrl.filter(url -> url.getScheme().equals("https")).isPresent();
        request.res()
                .addHeader(
                        "Set-Cookie",
                        cookie + "; Path=" + path + "; HttpOnly; SameSite=Lax" + (secure ? "; Secure" : ""));
    }
}
