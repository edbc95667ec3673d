package example;

import java.util.Random;
import java.util.concurrent.TimeUnit;
import org.openjdk.jmh.annotations.*;

/** The same work twice: once with enough warmup, and once with none. */
@State(Scope.Thread)
@BenchmarkMode(Mode.AverageTime)
@OutputTimeUnit(TimeUnit.MICROSECONDS)
@Fork(1)
public class QuickStart {
    private final byte[] message = new byte[500];

    @Setup
    public void writeMessage() {
        new Random(1).nextBytes(message);
    }

    @Benchmark
    @Warmup(iterations = 8, time = 200, timeUnit = TimeUnit.MILLISECONDS)
    @Measurement(iterations = 5, time = 200, timeUnit = TimeUnit.MILLISECONDS)
    public int patient() {
        return checksum();
    }

    @Benchmark
    @Warmup(iterations = 0)
    @Measurement(iterations = 5, time = 20, timeUnit = TimeUnit.MILLISECONDS)
    public int hasty() {
        return checksum();
    }

    private int checksum() {
        int sum = 1;
        for (byte next : message) {
            sum = (sum * 257 + (next & 0xFF)) % 65521;
        }
        return sum;
    }
}
