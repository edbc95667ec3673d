package example;

import org.openjdk.jmh.annotations.*;
import org.openjdk.jmh.infra.Blackhole;

/** Its own short-lived threads keep every core busy, and are no other program. */
public class Threaded extends Warm {
    @Benchmark
    public void spawn() throws InterruptedException {
        Thread[] threads = new Thread[2 * Runtime.getRuntime().availableProcessors()];
        for (int i = 0; i < threads.length; i++) {
            threads[i] = new Thread(() -> Blackhole.consumeCPU(50_000));
            threads[i].start();
        }
        Blackhole.consumeCPU(50_000);
        for (Thread thread : threads) {
            thread.join();
        }
    }
}
