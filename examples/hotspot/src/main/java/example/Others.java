package example;

import java.math.BigDecimal;
import java.math.MathContext;
import java.time.LocalDateTime;
import java.time.format.DateTimeFormatter;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.PriorityQueue;
import java.util.Random;
import java.util.zip.Deflater;
import org.openjdk.jmh.annotations.*;

/** Workloads of other shapes, against which no rule was fitted. */
public class Others extends Warm {
    private static final int SIDE = 60;
    private final Random random = new Random(7);
    private final int[] costs = random.ints(SIDE * SIDE, 1, 10).toArray();
    private final String first = word(120);
    private final String second = word(120);
    private final byte[] text = word(4000).getBytes(java.nio.charset.StandardCharsets.US_ASCII);
    private final byte[] packed = new byte[8000];
    private final Deflater deflater = new Deflater();
    private final Map<Integer, int[]> recent = new LinkedHashMap<>(16, 0.75f, true);
    private int turn;

    /** Almost all in native code. */
    @Benchmark
    public int compress() {
        deflater.reset();
        deflater.setInput(text);
        deflater.finish();
        return deflater.deflate(packed);
    }

    /** Boxing, a comparator and unpredictable branches. */
    @Benchmark
    public int shortestPath() {
        int[] best = new int[costs.length];
        Arrays.fill(best, Integer.MAX_VALUE);
        PriorityQueue<int[]> open = new PriorityQueue<>((a, b) -> Integer.compare(a[1], b[1]));
        for (open.add(new int[] {0, 0}); !open.isEmpty(); ) {
            int[] at = open.poll();
            for (int next : new int[] {at[0] - SIDE, at[0] - 1, at[0] + 1, at[0] + SIDE}) {
                if (next >= 0 && next < best.length && at[1] + costs[next] < best[next]) {
                    best[next] = at[1] + costs[next];
                    open.add(new int[] {next, best[next]});
                }
            }
        }
        return best[best.length - 1];
    }

    /** Deep library code with short-lived objects. */
    @Benchmark
    public BigDecimal decimals() {
        BigDecimal balance = new BigDecimal("1000.00");
        for (int month = 0; month < 24; month++) {
            balance = balance.add(balance.divide(BigDecimal.valueOf(317), MathContext.DECIMAL128), MathContext.DECIMAL128);
        }
        return balance;
    }

    /** Many small virtual calls. */
    @Benchmark
    public String dates() {
        return LocalDateTime.parse("2020-02-28T10:15:30").plusHours(turn++ & 1023).format(DateTimeFormatter.ISO_LOCAL_DATE_TIME);
    }

    /** Nested loops in the benchmark method itself. */
    @Benchmark
    public int editDistance() {
        int[] row = new int[second.length() + 1];
        Arrays.setAll(row, column -> column);
        for (int i = 1; i <= first.length(); i++) {
            int diagonal = row[0]++;
            for (int j = 1; j < row.length; j++) {
                int replaced = diagonal + (first.charAt(i - 1) == second.charAt(j - 1) ? 0 : 1);
                diagonal = row[j];
                row[j] = Math.min(replaced, 1 + Math.min(row[j], row[j - 1]));
            }
        }
        return row[row.length - 1];
    }

    /** Objects that live long enough for the collector to copy them. */
    @Benchmark
    @BenchmarkMode(Mode.Throughput)
    public int[] cache() {
        if (recent.size() > 20_000) {
            recent.remove(recent.keySet().iterator().next());
        }
        return recent.computeIfAbsent(random.nextInt(40_000), key -> new int[16]);
    }

    private String word(int length) {
        return random.ints(length, 'a', 'i').collect(StringBuilder::new, StringBuilder::appendCodePoint, StringBuilder::append).toString();
    }
}
