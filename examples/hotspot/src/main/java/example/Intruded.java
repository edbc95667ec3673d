package example;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.concurrent.TimeUnit;
import org.openjdk.jmh.annotations.*;

/** Benchmarks that notice a tool which intrudes on them. */
@Warmup(iterations = 1, time = 50, timeUnit = TimeUnit.MILLISECONDS)
@Measurement(iterations = 2, time = 50, timeUnit = TimeUnit.MILLISECONDS)
public class Intruded extends Warm {
    /** Fails unless a JVM that it starts says nothing but its version. */
    @Benchmark
    public int child() throws IOException {
        String java = Path.of(System.getProperty("java.home"), "bin", "java").toString();
        String said = new String(new ProcessBuilder(java, "-version").redirectErrorStream(true).start().getInputStream().readAllBytes());
        if (said.contains("Picked up")) {
            throw new IllegalStateException(said);
        }
        return said.length();
    }

    /** Ends the second fork that runs in the working directory: by an exception, or with -Dhalt=N by that status. */
    @State(Scope.Benchmark)
    public static class Second {
        @Setup
        public void count() throws IOException {
            Path marks = Path.of("forks.txt");
            Files.writeString(marks, (Files.exists(marks) ? Files.readString(marks) : "") + "x");
            if (Files.size(marks) == 2 && Integer.getInteger("halt") != null) {
                Runtime.getRuntime().halt(Integer.getInteger("halt"));
            } else if (Files.size(marks) == 2) {
                throw new IllegalStateException("the second fork");
            }
        }
    }

    @Benchmark
    public void secondFork(Second second) {}

    @State(Scope.Benchmark)
    public static class Slow {
        @Setup
        public void load() throws InterruptedException {
            Thread.sleep(4000);
        }
    }

    @Benchmark
    public void slowSetup(Slow slow) {}

    @State(Scope.Benchmark)
    public static class Login {
        @Param("none")
        public String password;
        @Param("none")
        public String url;
        @Param("128")
        public int keySize;

        @Setup
        public void connect() {
            System.out.println("connecting to " + url + " with " + password + " and " + System.getProperty("header"));
            if (keySize == 0) {
                throw new IllegalStateException("refused " + password + " at " + url);
            }
        }
    }

    @Benchmark
    public void login(Login login) {}
}
