package example;

import java.util.function.IntUnaryOperator;

/** What Causes measures. examples/hotspot/changed has a slower copy. */
final class Library {
    private static final IntUnaryOperator[] STEPS = {new Add(), new Add(), new Add(), new Add()};
    private static final byte[] BYTES = new byte[256];

    private Library() {}

    private record Pair(int left, int right) {}

    private static final class Add implements IntUnaryOperator {
        @Override
        public int applyAsInt(int value) {
            return value + 7;
        }
    }

    /** Is inlined. */
    static int mix(int value) {
        return value * 31 + (value >>> 7);
    }

    /** Is small enough to be inlined. */
    static int scale(int value, boolean slowly) {
        return value + 3;
    }

    /** Calls one class. */
    static int step(int value, int place) {
        return STEPS[place & 3].applyAsInt(value);
    }

    /** Allocates nothing, once its object is found not to escape. */
    static int add(int left, int right) {
        Pair pair = new Pair(left, right);
        return pair.left() + pair.right();
    }

    /** Stays in Java. */
    static int sign(int value) {
        return value + BYTES[value & 255];
    }

    /** Has one loop. */
    static int scan(int value) {
        for (int place = 0; place < BYTES.length; place++) {
            value = value * 31 + BYTES[place];
        }
        return value;
    }
}
