package warmgate;

/**
 * Leaves to chance where in a page the workers' first objects come to lie. Every fork allocates much the same before
 * its trial, so what the agent adds could otherwise put them all at one slow address that no plain fork has.
 */
final class Heap {
    /** Together they overflow a usual allocation buffer, and are too little to bring a collection much nearer. */
    private static final int BLOCKS = 8;
    private static final int BLOCK = 128 * 1024;
    /** A prime near the size of a page, so that a coarse clock gives every remainder too. */
    private static final int SPREAD = 4093;

    static volatile byte[] last;

    private Heap() {}

    /** Only an array that overflows this thread's allocation buffer moves the next thread's, and then by its own size. */
    static void shift() {
        for (int i = 0; i < BLOCKS; i++) {
            last = new byte[BLOCK + (int) Math.abs(System.nanoTime() % SPREAD)];
        }
        last = null;
    }
}
