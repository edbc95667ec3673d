package example;

import java.util.Random;
import org.openjdk.jmh.annotations.*;

/**
 * A planted fault. The loop is compiled at once, but its division becomes a multiplication only when
 * C2 compiles the caller and sees the constant. That takes 5,000 calls, some seconds of flat scores.
 * The score changes again when JMH's own loop is compiled, after 100,000.
 */
public class Plateau extends Warm {
    private final long[] values = new Random(1).longs(300_000).toArray();
    private long divisor = 1009;

    @Benchmark
    @Warmup(iterations = 2, time = 1)
    @Measurement(iterations = 8, time = 1)
    public long lateTierUp() {
        return remainders(1009);
    }

    /** No fault: its caller reaches C2 as late, but has no constant to give. */
    @Benchmark
    public long fromField() {
        return remainders(divisor);
    }

    private long remainders(long divisor) {
        long total = 0;
        for (long value : values) {
            total += value % divisor;
        }
        return total;
    }
}
