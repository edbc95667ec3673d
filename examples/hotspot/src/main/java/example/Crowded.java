package example;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.channels.Selector;
import org.openjdk.jmh.annotations.*;

/** With -Didle=40, a benchmark runs beside that many threads that wait in a selector, which Java calls runnable. */
public abstract class Crowded extends Warm {
    @Setup
    public void startIdleThreads() throws IOException {
        for (int i = 0; i < Integer.getInteger("idle", 0); i++) {
            Selector selector = Selector.open();
            Thread thread = new Thread(() -> {
                try {
                    selector.select();
                } catch (IOException e) {
                    throw new UncheckedIOException(e);
                }
            });
            thread.setDaemon(true);
            thread.start();
        }
    }
}
