package example;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.function.IntUnaryOperator;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.openjdk.jmh.annotations.*;

/** Collections, allocation and virtual calls. */
public class Structures extends Warm {
    private final List<String> words = IntStream.range(0, 1024).mapToObj(n -> "w" + n * 7919).collect(Collectors.toList());
    private final Map<String, Integer> lengths = new HashMap<>();
    private final IntUnaryOperator[] steps = {x -> x + 3, x -> x * 5, x -> x ^ 77, x -> x >>> 1, x -> -x};
    private int next;

    @Setup
    public void fill() {
        words.forEach(word -> lengths.put(word, word.length()));
    }

    /** Shares HashMap with JMH's own code. */
    @Benchmark
    @BenchmarkMode(Mode.Throughput)
    public Integer lookUp() {
        return lengths.get(words.get(next++ & 1023));
    }

    @Benchmark
    public Map<Integer, Long> groupStream() {
        return words.stream().filter(word -> word.indexOf('7') < 0).collect(Collectors.groupingBy(String::length, Collectors.counting()));
    }

    @Benchmark
    public Object[] allocateTree() {
        return tree(12);
    }

    @Benchmark
    @OutputTimeUnit(TimeUnit.NANOSECONDS)
    public int dispatch() {
        int value = next;
        for (IntUnaryOperator step : steps) {
            value = step.applyAsInt(value);
        }
        return value;
    }

    private static Object[] tree(int depth) {
        return depth == 0 ? new Object[0] : new Object[] {tree(depth - 1), tree(depth - 1)};
    }
}
