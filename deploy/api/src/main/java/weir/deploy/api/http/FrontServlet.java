package weir.deploy.api.http;

import static java.nio.charset.StandardCharsets.UTF_8;

import jakarta.servlet.Servlet;
import jakarta.servlet.ServletException;
import jakarta.servlet.http.HttpServlet;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import weir.connectors.runtime.text.Json;

/** Answers the health checks from the first moment, and hands every other request to the router once there is one. */
final class FrontServlet extends HttpServlet {
    private static final long serialVersionUID = 1;

    private record Started(Servlet router, Supplier<List<String>> waitingFor) {}

    private transient volatile @Nullable Started started;

    private volatile String starting = "Weir is starting";

    void startsAfter(String service) {
        starting = "Weir is starting, and waits for " + service;
    }

    void open(Servlet router, Supplier<List<String>> waitingFor) throws ServletException {
        router.init(getServletConfig());
        started = new Started(router, waitingFor);
    }

    @Override
    protected void service(HttpServletRequest request, HttpServletResponse response)
            throws IOException, ServletException {

        response.setHeader("X-Content-Type-Options", "nosniff");
        // The address of a page may hold a signed link.
        response.setHeader("Referrer-Policy", "no-referrer");
        String path = request.getRequestURI();
        Started service = started;
        if (path.equals("/health/live")) {
            answer(response, 200, Map.of("status", "live"));
        } else if (service == null
                && RefusalPage.suits(request)
                && String.valueOf(request.getHeader("Accept")).contains("html")) {
            response.setStatus(503);
            response.setHeader("Refresh", "5");
            response.setContentType("text/plain; charset=utf-8");
            response.getOutputStream().write((starting + ". This page tries again by itself.\n").getBytes(UTF_8));
        } else if (service == null) {
            answer(response, 503, Map.of("error", starting + "; try again in a moment"));
        } else if (path.equals("/health/ready")) {
            List<String> unmet = service.waitingFor().get();
            if (unmet.isEmpty()) {
                answer(response, 200, Map.of("status", "ready"));
            } else {
                answer(response, 503, Map.of("error", "waiting for " + String.join(", ", unmet)));
            }
        } else {
            service.router().service(request, response);
        }
    }

    private static void answer(HttpServletResponse response, int status, Map<String, String> body) throws IOException {
        response.setStatus(status);
        response.setContentType("application/json");
        response.getOutputStream().write(Json.write(body).getBytes(UTF_8));
    }
}
