package example;

import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.atomic.LongAdder;
import org.openjdk.jmh.annotations.*;

/** Several threads on one structure. */
@State(Scope.Benchmark)
@BenchmarkMode(Mode.Throughput)
public class Shared extends Warm {
    private static final int KEYS = 4096;
    private final ConcurrentHashMap<Integer, Integer> map = new ConcurrentHashMap<>();
    private final LongAdder hits = new LongAdder();

    @Setup
    public void fill() {
        for (int key = 0; key < KEYS; key++) {
            map.put(key, key);
        }
    }

    @Benchmark
    @Threads(2)
    public Integer read() {
        return map.get(ThreadLocalRandom.current().nextInt(KEYS));
    }

    @Benchmark
    @Group("roles")
    public void count() {
        hits.add(map.size());
    }

    @Benchmark
    @Group("roles")
    public boolean probe() {
        return map.containsKey(ThreadLocalRandom.current().nextInt(2 * KEYS));
    }
}
