package example;

import java.io.IOException;
import org.graalvm.polyglot.Value;
import org.openjdk.jmh.annotations.*;
import org.openjdk.jmh.infra.IterationParams;
import org.openjdk.jmh.runner.IterationType;

/** Planted faults in guest code. */
@Warmup(iterations = 8, time = 1)
public class GuestFaults extends Guest {
    private Value scaled;
    private Value rescale;
    private int measured;
    private long lastChange;

    @Setup
    public void load() throws IOException {
        scaled = function("scaled");
        rescale = function("rescale");
    }

    @Setup(Level.Iteration)
    public void countIterations(IterationParams iteration) {
        measured += iteration.getType() == IterationType.MEASUREMENT ? 1 : 0;
    }

    /** unwarmed: from the fourth measurement iteration the argument is no longer an integer. */
    @Benchmark
    public double lateDeoptimization() {
        return (measured >= 4 ? scaled.execute(2.5) : scaled.execute(2)).asDouble();
    }

    /** unstable: the hot function is replaced twice a second. */
    @Benchmark
    public double deoptimizationLoop() {
        long now = System.nanoTime();
        if (now - lastChange > 500_000_000L) {
            lastChange = now;
            scaled = rescale.execute();
        }
        return scaled.execute(2).asDouble();
    }
}
