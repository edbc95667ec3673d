package example;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.concurrent.TimeUnit;
import org.openjdk.jmh.annotations.*;

/** Benchmarks that the changed Library makes slower, each in one way, and one whose forks differ by what is inlined. */
@Warmup(iterations = 5, time = 200, timeUnit = TimeUnit.MILLISECONDS)
@Measurement(iterations = 4, time = 200, timeUnit = TimeUnit.MILLISECONDS)
public class Causes extends Warm {
    private static final int ROUNDS = 100;
    private int seed = 1;

    @Benchmark
    public int extraWork() {
        int value = seed;
        for (int round = 0; round < ROUNDS; round++) {
            value = Library.mix(value);
        }
        return value;
    }

    @Benchmark
    public int grown() {
        int value = seed;
        for (int round = 0; round < ROUNDS; round++) {
            value ^= Library.scale(round, false);
        }
        return value;
    }

    @Benchmark
    public int megamorphic() {
        int value = seed;
        for (int round = 0; round < ROUNDS; round++) {
            value = Library.step(value, round);
        }
        return value;
    }

    @Benchmark
    public int escaping() {
        int value = seed;
        for (int round = 0; round < ROUNDS; round++) {
            value = Library.add(value * 3, round);
        }
        return value;
    }

    @Benchmark
    public int nativeCode() {
        return Library.sign(seed);
    }

    @Benchmark
    public int secondLoop() {
        return Library.scan(seed);
    }

    /** In every other fork, `cases` is compiled by itself first, into more code than HotSpot then inlines. */
    @State(Scope.Benchmark)
    public static class Race {
        final long[] table = new long[64];

        @Setup
        public void decide() throws IOException {
            Path turn = Path.of(System.getProperty("java.io.tmpdir"), "warmgate-example-race");
            if (Files.deleteIfExists(turn)) {
                for (int call = 0; call < 3_000_000; call++) {
                    cases(table, call & 63, call % 61 + 1);
                }
            } else {
                Files.createFile(turn);
            }
        }
    }

    static long cases(long[] table, int from, int count) {
        if (count == 0) {
            return table[from];
        }
        for (int place = 0; place < count; place++) {
            table[place] += (table[place] >>> 3) ^ from;
        }
        for (int place = 0; place < count; place++) {
            table[place] -= table[place] / 7 + table[63 - place] % 5;
        }
        for (int place = 1; place < count; place++) {
            table[place] ^= table[place - 1] / 11 + Long.hashCode(table[place] % 13);
        }
        return table[from];
    }

    @Benchmark
    @Fork(value = 4, jvmArgsAppend = "-XX:InlineSmallCode=500")
    public long race(Race race) {
        long sum = 0;
        for (int round = 0; round < ROUNDS; round++) {
            sum += cases(race.table, round & 63, 0);
        }
        return sum;
    }
}
