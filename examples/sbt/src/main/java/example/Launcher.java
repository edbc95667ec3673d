package example;

import java.util.Collection;
import java.util.List;
import java.util.regex.Pattern;
import org.openjdk.jmh.infra.BenchmarkParams;
import org.openjdk.jmh.infra.IterationParams;
import org.openjdk.jmh.results.BenchmarkResult;
import org.openjdk.jmh.results.IterationResult;
import org.openjdk.jmh.results.RunResult;
import org.openjdk.jmh.runner.BenchmarkList;
import org.openjdk.jmh.runner.BenchmarkListEntry;
import org.openjdk.jmh.runner.Runner;
import org.openjdk.jmh.runner.RunnerException;
import org.openjdk.jmh.runner.format.OutputFormat;
import org.openjdk.jmh.runner.options.ChainedOptionsBuilder;
import org.openjdk.jmh.runner.options.OptionsBuilder;

/** Calls JMH once for each benchmark, and prints in a format of its own, without JMH's headers. */
public final class Launcher implements OutputFormat {
    private Launcher() {}

    public static void main(String[] arguments) throws RunnerException {
        Launcher out = new Launcher();
        for (BenchmarkListEntry entry : BenchmarkList.defaultList().find(out, List.of(arguments), List.of())) {
            ChainedOptionsBuilder options = new OptionsBuilder().include("^" + Pattern.quote(entry.getUsername()) + "$");
            if (Boolean.getBoolean("bench.dryRun")) {
                options.forks(0).warmupIterations(0).measurementIterations(1);
            }
            RunResult result = new Runner(options.build(), out).runSingle();
            System.out.println(entry.getUsername() + " scored " + result.getPrimaryResult().getScore());
        }
    }

    @Override
    public void iterationResult(BenchmarkParams benchmark, IterationParams stage, int number, IterationResult result) {
        System.out.println("  " + stage.getType() + " " + number + " took " + result.getPrimaryResult());
    }

    @Override
    public void write(int b) {
        System.out.write(b);
    }

    @Override
    public void write(byte[] bytes) {
        System.out.write(bytes, 0, bytes.length);
    }

    @Override public void iteration(BenchmarkParams benchmark, IterationParams stage, int number) {}
    @Override public void startBenchmark(BenchmarkParams benchmark) {}
    @Override public void endBenchmark(BenchmarkResult result) {}
    @Override public void startRun() {}
    @Override public void endRun(Collection<RunResult> results) {}
    @Override public void print(String text) {}
    @Override public void println(String text) {}
    @Override public void verbosePrintln(String text) {}
    @Override public void flush() {}
    @Override public void close() {}
}
