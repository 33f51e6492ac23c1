package weir.deploy.api.page;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;
import static org.awaitility.Awaitility.await;

import com.google.common.io.Resources;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.openqa.selenium.By;
import org.openqa.selenium.Keys;
import org.openqa.selenium.OutputType;
import org.openqa.selenium.WebDriverException;
import org.openqa.selenium.WebElement;
import org.openqa.selenium.WindowType;
import org.openqa.selenium.chrome.ChromeDriver;
import org.openqa.selenium.chrome.ChromeDriverService;
import org.openqa.selenium.chrome.ChromeOptions;
import org.openqa.selenium.interactions.Actions;
import weir.deploy.tests.testing.TestWeir;
import weir.schemas.testing.Checkout;

/** A headless Chromium from the path. Its screenshots go to deploy/target/screenshots. */
public final class Browser implements AutoCloseable {
    private static final int MOST_TABS = 150;
    private static final List<String> LOOKS = List.of("1280-light", "360-dark", "320-light");
    private static final List<String> ALL_LOOKS =
            List.of("1280-light", "1280-dark", "360-dark", "360-light", "320-light");

    final ChromeDriver driver;

    public Browser(Path profile) {
        var options = new ChromeOptions()
                .setBinary(onPath("chromium"))
                .addArguments(
                        "--headless",
                        "--disable-gpu",
                        "--disable-quic",
                        "--disable-dev-shm-usage",
                        "--no-first-run",
                        "--disable-background-networking",
                        "--disable-component-update",
                        "--disable-sync",
                        "--hide-scrollbars",
                        "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
                        "--user-data-dir=" + profile);
        if (System.getProperty("user.name").equals("root")) {
            options.addArguments("--no-sandbox");
        }
        driver = new ChromeDriver(
                new ChromeDriverService.Builder()
                        .usingDriverExecutable(onPath("chromedriver"))
                        .withTimeout(TestWeir.PATIENCE)
                        .build(),
                options);
    }

    public void resize(int width, int height) {
        driver.executeCdpCommand(
                "Emulation.setDeviceMetricsOverride",
                Map.of("width", width, "height", height, "deviceScaleFactor", 1, "mobile", width < 600));
    }

    /** With every request from now on, as name and value in turn. */
    public void sendHeaders(String... headers) {
        var all = new HashMap<String, String>();
        for (int i = 0; i < headers.length; i += 2) {
            all.put(headers[i], headers[i + 1]);
        }
        driver.executeCdpCommand("Network.enable", Map.of());
        driver.executeCdpCommand("Network.setExtraHTTPHeaders", Map.of("headers", all));
    }

    public void open(String url) {
        driver.get(url);
    }

    /**
     * Looks at a page on a desktop and on phones, light and dark, and returns what is wrong with it: whatever is cut off,
     * hidden on a phone, too faint, shown only to a pointer, or out of the keyboard's reach. If the pattern in
     * WEIR_SCREENSHOTS matches the name, it saves the whole page as NAME-WIDTH-THEME.png.
     */
    public List<String> inspect(String name, String url) throws IOException {
        String checks = Resources.toString(Resources.getResource(Browser.class, "inspect.js"), UTF_8);
        var faults = new ArrayList<String>();
        boolean pictures = name.matches(System.getenv().getOrDefault("WEIR_SCREENSHOTS", ""));
        resize(1280, 900);
        open(url);
        for (String look : pictures ? ALL_LOOKS : LOOKS) {
            String[] parts = look.split("-", 2);
            int width = Integer.parseInt(parts[0]);
            resize(width, 900);
            driver.executeCdpCommand(
                    "Emulation.setEmulatedMedia",
                    Map.of("features", List.of(Map.of("name", "prefers-color-scheme", "value", parts[1]))));
            if (pictures && width > 320) {
                long height = ((Number) requireNonNull(driver.executeScript("return document.body.scrollHeight")))
                        .longValue();
                resize(width, (int) Math.min(2400, height));
                screenshot(name + "-" + look);
            }
            ((List<?>) requireNonNull(driver.executeScript(checks, width)))
                    .forEach(fault -> faults.add(name + " at " + look + ": " + fault));
        }
        return faults;
    }

    public WebElement find(String selector) {
        return driver.findElement(By.cssSelector(selector));
    }

    /** What each element shows, on one line. */
    public List<String> texts(String selector) {
        String script = "return [...document.querySelectorAll(arguments[0])]"
                + ".map(element => element.checkVisibility() ? element.innerText : '')";
        return ((List<?>) requireNonNull(driver.executeScript(script, selector)))
                .stream()
                        .map(text -> text.toString().replaceAll("\\s+", " ").strip())
                        .toList();
    }

    /** The HTTP status with which the page came. */
    public int status() {
        return ((Number) requireNonNull(
                        driver.executeScript("return performance.getEntriesByType('navigation')[0].responseStatus")))
                .intValue();
    }

    /** For a date, whose keys depend on the browser's language. */
    public void fill(String selector, String value) {
        driver.executeScript("arguments[0].value = arguments[1]", find(selector), value);
    }

    public void press(CharSequence... keys) {
        new Actions(driver).sendKeys(keys).perform();
    }

    /** Presses Tab until such an element has the focus. */
    public void tabTo(String selector) {
        for (int presses = 0; presses < MOST_TABS; presses++) {
            press(Keys.TAB);
            if (Boolean.TRUE.equals(
                    driver.executeScript("return document.activeElement.matches(arguments[0])", selector))) {
                return;
            }
        }
        throw new AssertionError("Tab does not reach " + selector);
    }

    /** Goes back to the present tab afterwards. */
    public void inNewTab(Runnable action) {
        String first = driver.getWindowHandle();
        driver.switchTo().newWindow(WindowType.TAB);
        try {
            action.run();
        } finally {
            driver.close();
            driver.switchTo().window(first);
        }
    }

    public void forgetCookies() {
        driver.executeCdpCommand("Network.clearBrowserCookies", Map.of());
    }

    /** Follows a link, and returns the file that it leaves in a new directory. */
    public Path download(String linkText, Path directory) throws IOException {
        Files.createDirectory(directory);
        driver.executeCdpCommand(
                "Browser.setDownloadBehavior", Map.of("behavior", "allow", "downloadPath", directory.toString()));
        driver.findElement(By.linkText(linkText)).click();
        File[] files = await().atMost(TestWeir.PATIENCE)
                .until(
                        () -> directory.toFile().listFiles(),
                        all -> all.length == 1
                                && all[0].length() > 0
                                && all[0].getName().matches("[^.]+\\.\\w{3,4}"));
        return files[0].toPath();
    }

    /** Does something that leads to another page, and waits until that has loaded. */
    public void leave(Runnable action) {
        String before = driver.getCurrentUrl();
        action.run();
        // A script fails if its page goes away while it runs.
        await().atMost(TestWeir.PATIENCE)
                .ignoreExceptionsInstanceOf(WebDriverException.class)
                .until(() -> !before.equals(driver.getCurrentUrl())
                        && "complete".equals(driver.executeScript("return document.readyState")));
    }

    public void follow(String linkText) {
        leave(() -> driver.findElement(By.linkText(linkText)).click());
    }

    public void screenshot(String name) throws IOException {
        Path directory = Files.createDirectories(Checkout.path("deploy").resolve("target/screenshots"));
        Files.write(directory.resolve(name + ".png"), driver.getScreenshotAs(OutputType.BYTES));
    }

    @Override
    public void close() {
        driver.quit();
    }

    private static File onPath(String program) {
        return Stream.of(System.getenv("PATH").split(File.pathSeparator))
                .map(directory -> new File(directory, program))
                .filter(File::canExecute)
                .findFirst()
                .orElseThrow(() -> new AssertionError(program + " is not on the path; deploy/bin/test installs it"));
    }
}
