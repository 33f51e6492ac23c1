package weir.connectors.runtime.text;

import static java.util.Objects.requireNonNullElse;

import com.google.common.base.Throwables;
import java.net.UnknownHostException;
import java.nio.file.AccessDeniedException;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.FileSystemException;
import java.nio.file.NoSuchFileException;

/** Puts an exception into the few words that an administrator needs. */
public final class Causes {
    private Causes() {}

    /** The innermost cause's message, which is the one that names the real trouble. */
    public static String of(Throwable failure) {
        Throwable cause = Throwables.getRootCause(failure);
        if (cause instanceof NoSuchFileException) {
            return "no such file or directory";
        }
        if (cause instanceof AccessDeniedException) {
            return "permission denied";
        }
        if (cause instanceof FileAlreadyExistsException) {
            return "a file is in the way";
        }
        if (cause instanceof FileSystemException trouble && trouble.getReason() != null) {
            return trouble.getReason();
        }
        if (cause instanceof UnknownHostException) {
            return "unknown host " + cause.getMessage();
        }
        return requireNonNullElse(cause.getMessage(), cause.getClass().getSimpleName());
    }
}
