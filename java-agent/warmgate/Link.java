package warmgate;

import java.io.BufferedInputStream;
import java.io.DataInputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.Proxy;
import java.net.Socket;

/** The connection to warmgate. Once it breaks, messages are dropped and questions get no answer. */
final class Link {
    /** warmgate answers in milliseconds; one that is this late is taken for dead. */
    private static final int PATIENCE_MILLIS = 60_000;
    private static final Object WRITING = new Object();

    private static Socket socket;
    private static DataInputStream in;
    private static volatile OutputStream out;

    private Link() {}

    static synchronized void connect(int port, String token) {
        if (socket != null) {
            return;
        }
        socket = new Socket(Proxy.NO_PROXY);
        try {
            socket.connect(new InetSocketAddress(InetAddress.getByAddress(new byte[] {127, 0, 0, 1}), port), PATIENCE_MILLIS);
            socket.setTcpNoDelay(true);
            socket.setSoTimeout(PATIENCE_MILLIS);
            in = new DataInputStream(new BufferedInputStream(socket.getInputStream()));
            socket.getOutputStream().write(token.getBytes("UTF-8"));
            out = socket.getOutputStream();
        } catch (IOException | SecurityException e) {
            hangUp();
        }
    }

    static boolean isUp() {
        return out != null;
    }

    static void send(Message message) {
        send(message, null);
    }

    /** Sends a message and waits for the words of the answer; null if the link is down. */
    static synchronized String[] ask(Message message) {
        send(message);
        byte[] answer = receive();
        return answer == null ? null : new String(answer, java.nio.charset.StandardCharsets.UTF_8).split("\t");
    }

    /** The class as warmgate patched it, or null to leave it alone. */
    static synchronized byte[] patch(String name, byte[] bytes) {
        send(new Message("class").text("name", name).number("length", bytes.length), bytes);
        byte[] patched = receive();
        return patched == null || patched.length == 0 ? null : patched;
    }

    /** Reports a failure of the agent itself, after which nothing from this JVM counts as verified. */
    static void problem(Throwable cause) {
        send(new Message("problem").text("message", String.valueOf(cause)));
    }

    static void send(Message message, byte[] payload) {
        synchronized (WRITING) {
            OutputStream stream = out;
            if (stream == null) {
                return;
            }
            try {
                message.writeTo(stream);
                if (payload != null) {
                    stream.write(payload);
                }
            } catch (IOException e) {
                hangUp();
            }
        }
    }

    private static byte[] receive() {
        if (out == null) {
            return null;
        }
        try {
            byte[] answer = new byte[in.readInt()];
            in.readFully(answer);
            return answer;
        } catch (IOException e) {
            hangUp();
            return null;
        }
    }

    private static void hangUp() {
        out = null;
        try {
            socket.close();
        } catch (IOException e) {
            // Nothing more can be done with it.
        }
    }
}
