package weir.deploy.http;

import static java.nio.charset.StandardCharsets.UTF_8;

import jakarta.servlet.Filter;
import jakarta.servlet.FilterChain;
import jakarta.servlet.ServletException;
import jakarta.servlet.ServletRequest;
import jakarta.servlet.ServletResponse;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Answers the health checks, and keeps every other request from the router until all routes are in it. */
final class Health implements Filter {
    private volatile @Nullable Supplier<List<String>> waitingFor;

    void open(Supplier<List<String>> conditions) {
        waitingFor = conditions;
    }

    @Override
    public void doFilter(ServletRequest request, ServletResponse servletResponse, FilterChain routes)
            throws IOException, ServletException {
        var response = (HttpServletResponse) servletResponse;
        response.setHeader("X-Content-Type-Options", "nosniff");
        // The address of a page may hold a signed link.
        response.setHeader("Referrer-Policy", "no-referrer");
        String path = ((HttpServletRequest) request).getRequestURI();
        Supplier<List<String>> conditions = waitingFor;
        if (path.equals("/health/live")) {
            answer(response, 200, Map.of("status", "live"));
        } else if (conditions == null) {
            answer(response, 503, Map.of("error", "Weir is starting; try again in a moment"));
        } else if (path.equals("/health/ready")) {
            List<String> unmet = conditions.get();
            if (unmet.isEmpty()) {
                answer(response, 200, Map.of("status", "ready"));
            } else {
                answer(response, 503, Map.of("error", "waiting for " + String.join(", ", unmet)));
            }
        } else {
            routes.doFilter(request, response);
        }
    }

    private static void answer(HttpServletResponse response, int status, Map<String, String> body) throws IOException {
        response.setStatus(status);
        response.setContentType("application/json");
        response.getOutputStream().write(Json.write(body).getBytes(UTF_8));
    }
}
