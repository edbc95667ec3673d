package example;

import java.util.function.IntUnaryOperator;

/** What Causes measures. This copy has one change for the worse in each method. */
final class Library {
    private static final IntUnaryOperator[] STEPS = {new Add(), new Flip(), new Shift(), new Add()};
    private static final byte[] BYTES = new byte[256];
    static Object last;

    private Library() {}

    private record Pair(int left, int right) {}

    private static final class Add implements IntUnaryOperator {
        @Override
        public int applyAsInt(int value) {
            return value + 7;
        }
    }

    private static final class Flip implements IntUnaryOperator {
        @Override
        public int applyAsInt(int value) {
            return value ^ 7;
        }
    }

    private static final class Shift implements IntUnaryOperator {
        @Override
        public int applyAsInt(int value) {
            return value >>> 1;
        }
    }

    /** Does more work. */
    static int mix(int value) {
        return (value * 31 + (value >>> 7)) % 1_000_003;
    }

    /** Has grown past HotSpot's limit for inlining, by code that never runs. */
    static int scale(int value, boolean slowly) {
        if (slowly) {
            value = (value ^ (value >>> 7)) * 31 + (value << 1) - (value >>> 3) + 1000;
            value = (value ^ (value >>> 8)) * 33 + (value << 2) - (value >>> 4) + 1001;
            value = (value ^ (value >>> 9)) * 35 + (value << 3) - (value >>> 5) + 1002;
            value = (value ^ (value >>> 10)) * 37 + (value << 4) - (value >>> 6) + 1003;
            value = (value ^ (value >>> 11)) * 39 + (value << 5) - (value >>> 7) + 1004;
            value = (value ^ (value >>> 12)) * 41 + (value << 1) - (value >>> 8) + 1005;
            value = (value ^ (value >>> 13)) * 43 + (value << 2) - (value >>> 9) + 1006;
            value = (value ^ (value >>> 14)) * 45 + (value << 3) - (value >>> 3) + 1007;
            value = (value ^ (value >>> 15)) * 47 + (value << 4) - (value >>> 4) + 1008;
            value = (value ^ (value >>> 16)) * 49 + (value << 5) - (value >>> 5) + 1009;
            value = (value ^ (value >>> 17)) * 51 + (value << 1) - (value >>> 6) + 1010;
            value = (value ^ (value >>> 18)) * 53 + (value << 2) - (value >>> 7) + 1011;
            value = (value ^ (value >>> 19)) * 55 + (value << 3) - (value >>> 8) + 1012;
            value = (value ^ (value >>> 20)) * 57 + (value << 4) - (value >>> 9) + 1013;
            value = (value ^ (value >>> 7)) * 31 + (value << 1) - (value >>> 3) + 2000;
            value = (value ^ (value >>> 8)) * 33 + (value << 2) - (value >>> 4) + 2001;
        }
        return value + 3;
    }

    /** Calls three classes. */
    static int step(int value, int place) {
        return STEPS[place & 3].applyAsInt(value);
    }

    /** Lets its object escape. */
    static int add(int left, int right) {
        Pair pair = new Pair(left, right);
        last = pair;
        return pair.left() + pair.right();
    }

    /** Spends its time in native code. */
    static int sign(int value) {
        java.util.zip.Deflater deflater = new java.util.zip.Deflater();
        deflater.end();
        return value + BYTES[value & 255];
    }

    /** Has a second loop. */
    static int scan(int value) {
        for (int place = 0; place < BYTES.length; place++) {
            value = value * 31 + BYTES[place];
        }
        for (int place = 0; place < BYTES.length; place++) {
            value = (value >>> 3) * 17 + BYTES[place];
        }
        return value;
    }
}
