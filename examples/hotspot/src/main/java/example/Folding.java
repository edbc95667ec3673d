package example;

import java.util.List;
import java.util.Random;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.TimeUnit;
import java.util.function.IntUnaryOperator;
import org.openjdk.jmh.annotations.*;
import org.openjdk.jmh.infra.Blackhole;

/**
 * Planted plateaus. A caller gives the hot loop a constant, a function or a type, so the score drops severalfold
 * when that caller reaches C2. Each has a harmless twin, whose caller passes the same thing from a field.
 */
@Warmup(iterations = 3, time = 500, timeUnit = TimeUnit.MILLISECONDS)
@Measurement(iterations = 5, time = 200, timeUnit = TimeUnit.MILLISECONDS)
public class Folding extends Crowded {
    private static final IntUnaryOperator HALVE = value -> value >> 1;

    private final int[] values = new Random(1).ints(5_000_000, 0, 1 << 30).toArray();
    private int modulus = 16;
    private IntUnaryOperator operator = HALVE;

    /** Virtual threads from JDK 21 on, and a pool before. */
    @State(Scope.Benchmark)
    public static class Tasks {
        ExecutorService executor;

        @Setup
        public void start() throws ReflectiveOperationException {
            executor = Runtime.version().feature() >= 21
                    ? (ExecutorService) Executors.class.getMethod("newVirtualThreadPerTaskExecutor").invoke(null)
                    : Executors.newFixedThreadPool(2);
        }

        @TearDown
        public void stop() {
            executor.shutdown();
        }
    }

    @State(Scope.Thread)
    public static class Costly {
        @Setup(Level.Invocation)
        public void reset() {
            Blackhole.consumeCPU(1_300_000);
        }
    }

    private record Negate() implements IntUnaryOperator {
        @Override
        public int applyAsInt(int value) {
            return -value;
        }
    }

    /** The loop has seen too many operators to guess one. */
    @Setup
    public void mixOperators() {
        for (int i = 0; i < 3000; i++) {
            for (IntUnaryOperator each : List.<IntUnaryOperator>of(value -> value - 1, value -> value + 1, value -> ~value)) {
                map(each, 50);
            }
        }
    }

    @Benchmark
    public int direct() {
        return sum(700_000, 16);
    }

    @Benchmark
    public int directTwin() {
        return sum(700_000, modulus);
    }

    @Benchmark
    public int submitted(Tasks tasks) throws Exception {
        return tasks.executor.submit(this::direct).get();
    }

    @Benchmark
    public int submittedTwin(Tasks tasks) throws Exception {
        return tasks.executor.submit(this::directTwin).get();
    }

    @Benchmark
    @Warmup(iterations = 7, time = 1)
    @Measurement(iterations = 5, time = 400, timeUnit = TimeUnit.MILLISECONDS)
    public int afterFixture(Costly fixture) {
        return sum(30_000, 16);
    }

    @Benchmark
    @Warmup(iterations = 7, time = 1)
    @Measurement(iterations = 5, time = 400, timeUnit = TimeUnit.MILLISECONDS)
    public int afterFixtureTwin(Costly fixture) {
        return sum(30_000, modulus);
    }

    @Benchmark
    public int function() {
        return map(HALVE, 500_000);
    }

    @Benchmark
    public int functionTwin() {
        return map(operator, 500_000);
    }

    @Benchmark
    public int type() {
        return map(new Negate(), 500_000);
    }

    /** About 10 ms an operation, so its tier-up takes about 50 s. */
    @Benchmark
    public int slow() {
        return sum(values.length, 16);
    }

    @Benchmark
    public int slowTwin() {
        return sum(values.length, modulus);
    }

    @Benchmark
    public int accented() {
        return größe();
    }

    private int größe() {
        return zählen(700_000, 16);
    }

    private int zählen(int count, int modulus) {
        int total = 0;
        for (int i = 0; i < count; i++) {
            total += values[i] % modulus;
        }
        return total;
    }

    private int sum(int count, int modulus) {
        int total = 0;
        for (int i = 0; i < count; i++) {
            total += values[i] % modulus;
        }
        return total;
    }

    private int map(IntUnaryOperator each, int count) {
        int total = 0;
        for (int i = 0; i < count; i++) {
            total += each.applyAsInt(values[i]);
        }
        return total;
    }
}
