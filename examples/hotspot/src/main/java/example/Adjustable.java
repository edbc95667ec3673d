package example;

import java.util.concurrent.TimeUnit;
import org.openjdk.jmh.annotations.*;

/** Quick benchmarks for trying comparisons: -Dwork=110 makes them a tenth slower. The label "chatty" floods the output. */
@Warmup(iterations = 4, time = 100, timeUnit = TimeUnit.MILLISECONDS)
@Measurement(iterations = 5, time = 100, timeUnit = TimeUnit.MILLISECONDS)
public class Adjustable extends Warm {
    @Param("plain")
    public String label;

    private final int rounds = 10 * Integer.getInteger("work", 100);
    private long state = 1;

    @Setup
    public void open() {
        System.out.println("trial setup");
        for (int line = 0; label.equals("chatty") && line < 300_000; line++) {
            System.out.println("chatter " + line);
        }
    }

    @TearDown
    public void close() {
        System.out.println("trial teardown");
    }

    @Benchmark
    public long time() {
        return scramble();
    }

    @Benchmark
    @BenchmarkMode(Mode.Throughput)
    public long rate() {
        return scramble();
    }

    private long scramble() {
        long value = state;
        for (int round = 0; round < rounds; round++) {
            value = value * 31 + (value >>> 7) + round;
        }
        state = value;
        return value;
    }
}
