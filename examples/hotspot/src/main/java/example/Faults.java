package example;

import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MutableCallSite;
import java.util.Arrays;
import java.util.Random;
import java.util.concurrent.TimeUnit;
import java.util.stream.Collectors;
import org.openjdk.jmh.annotations.*;
import org.openjdk.jmh.infra.IterationParams;
import org.openjdk.jmh.runner.IterationType;

/** Planted faults. JMH reports a plausible score for most of them, and exits 0 for all. */
@Warmup(iterations = 5, time = 300, timeUnit = TimeUnit.MILLISECONDS)
@Measurement(iterations = 8, time = 300, timeUnit = TimeUnit.MILLISECONDS)
public class Faults extends Warm {
    private static final MutableCallSite FACTOR = new MutableCallSite(MethodHandles.constant(int.class, 3));
    private static final MethodHandle READ_FACTOR = FACTOR.dynamicInvoker();
    private final int[] values = new Random(1).ints(1000, 0, 1000).toArray();
    private long started;
    private long lastSwitch;
    private int measured;
    private long operations;
    private boolean rare;

    @Setup(Level.Trial)
    public void start() {
        started = System.nanoTime();
    }

    @Setup(Level.Iteration)
    public void countIterations(IterationParams iteration) {
        measured += iteration.getType() == IterationType.MEASUREMENT ? 1 : 0;
        rare = measured >= 4;
    }

    /** unwarmed: measured from the first instruction. */
    @Benchmark
    @Warmup(iterations = 0)
    public String noWarmup() {
        return describe();
    }

    /** unwarmed: the fourth measurement iteration takes a branch that C2 left out, at almost the same speed. */
    @Benchmark
    public int lateDeoptimization() {
        return rare ? sum(5) : sum(3);
    }

    /** unstable: a constant that the compiled code relies on changes five times a second. */
    @Benchmark
    public int deoptimizationLoop() throws Throwable {
        long now = System.nanoTime();
        if (now - lastSwitch > 200_000_000L) {
            lastSwitch = now;
            FACTOR.setTarget(MethodHandles.constant(int.class, (int) now));
        }
        return sum((int) READ_FACTOR.invokeExact());
    }

    /** unwarmed: JMH's single-shot default has no warmup. */
    @Benchmark
    @BenchmarkMode(Mode.SingleShotTime)
    @Warmup(iterations = 0)
    public String coldSingleShot() {
        return describe();
    }

    /** unstable: every operation is a little slower than the last. */
    @Benchmark
    public int leak() {
        int total = 0;
        for (long rounds = (System.nanoTime() - started) / 20_000_000L; rounds >= 0; rounds--) {
            total += sum(total);
        }
        return total;
    }

    /** failed: JMH leaves it out of its results. */
    @Benchmark
    public int exception() {
        if (++operations > 100_000) {
            throw new IllegalStateException("planted failure");
        }
        return sum(3);
    }

    /** failed: the fork dies in its fourth measurement iteration. */
    @Benchmark
    public int crash() {
        if (rare) {
            Runtime.getRuntime().halt(9);
        }
        return sum(3);
    }

    private String describe() {
        return Arrays.stream(values).sorted().mapToObj(Integer::toHexString).collect(Collectors.joining(","));
    }

    private int sum(int factor) {
        int total = 0;
        for (int value : values) {
            total = total * factor + value;
        }
        return total;
    }
}
