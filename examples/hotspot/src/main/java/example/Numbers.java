package example;

import java.math.BigInteger;
import java.util.Arrays;
import java.util.Random;
import java.util.concurrent.TimeUnit;
import org.openjdk.jmh.annotations.*;

/** Computation, from nanoseconds to tens of milliseconds an operation. */
public class Numbers extends Warm {
    private static final int SIDE = 300;
    private final Random random = new Random(1);
    private final int[] unsorted = random.ints(10_000).toArray();
    private final double[] matrix = random.doubles(SIDE * SIDE).toArray();
    private final BigInteger base = new BigInteger(512, random);
    private final BigInteger modulus = new BigInteger(512, random).setBit(0);
    private long state = 1;

    @Benchmark
    @OutputTimeUnit(TimeUnit.NANOSECONDS)
    public long mix() {
        state = (state ^ (state >>> 31)) * 0x9E3779B97F4A7C15L + 1;
        return state;
    }

    @Benchmark
    public int[] sort() {
        int[] copy = unsorted.clone();
        Arrays.sort(copy);
        return copy;
    }

    @Benchmark
    public BigInteger modPow() {
        return base.modPow(base, modulus);
    }

    @Benchmark
    @OutputTimeUnit(TimeUnit.MILLISECONDS)
    public double[] squareMatrix() {
        double[] square = new double[SIDE * SIDE];
        for (int row = 0; row < SIDE; row++) {
            for (int column = 0; column < SIDE; column++) {
                double sum = 0;
                for (int k = 0; k < SIDE; k++) {
                    sum += matrix[row * SIDE + k] * matrix[k * SIDE + column];
                }
                square[row * SIDE + column] = sum;
            }
        }
        return square;
    }
}
