package example;

import java.util.concurrent.TimeUnit;
import org.openjdk.jmh.annotations.*;

/** Benchmarks with fixtures for each iteration, to which its length does or does not matter. */
@Warmup(iterations = 3, time = 600, timeUnit = TimeUnit.MILLISECONDS)
@Measurement(iterations = 2, time = 600, timeUnit = TimeUnit.MILLISECONDS)
public class Lengths extends Warm {
    private long state = 1;

    @State(Scope.Thread)
    public static class Clock {
        long started;

        @Setup(Level.Iteration)
        public void start() {
            started = System.nanoTime();
        }

        int millis() {
            return (int) ((System.nanoTime() - started) / 1_000_000);
        }
    }

    @State(Scope.Thread)
    public static class Checked extends Clock {
        @TearDown(Level.Iteration)
        public void check() {
            if (millis() < Integer.getInteger("least", 100)) {
                throw new IllegalStateException("too little work");
            }
        }
    }

    /** Gets slower throughout each iteration, as a structure does that its fixture empties. */
    @Benchmark
    public long growing(Clock clock) {
        return scramble(200 + 2 * clock.millis());
    }

    @Benchmark
    public long checked(Checked clock) {
        return scramble(1000);
    }

    private long scramble(int rounds) {
        for (int round = 0; round < rounds; round++) {
            state = state * 31 + (state >>> 7) + round;
        }
        return state;
    }
}
