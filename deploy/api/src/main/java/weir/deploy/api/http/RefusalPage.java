package weir.deploy.api.http;

import static java.util.Objects.requireNonNullElse;

import io.javalin.http.Context;
import jakarta.servlet.http.HttpServletRequest;
import java.util.regex.Pattern;

/** Tells a person, in a page, what a program is told in JSON. */
public interface RefusalPage {
    /** The paths of the API, the Schema Registry and monitoring, which always answer in JSON. */
    Pattern PATHS_OF_PROGRAMS =
            Pattern.compile("/(api|subjects|schemas|config|mode|compatibility|contexts|metrics|health)(/.*)?");

    void explain(Context request, int status, String message);

    static boolean suits(HttpServletRequest request) {
        return request.getMethod().equals("GET")
                && !PATHS_OF_PROGRAMS.matcher(request.getRequestURI()).matches()
                && !requireNonNullElse(request.getHeader("Accept"), "").contains("json");
    }
}
