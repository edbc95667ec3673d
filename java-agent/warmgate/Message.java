package warmgate;

import java.io.IOException;
import java.io.OutputStream;

/**
 * One line of JSON, {"kind":{...}}. It uses none of the JDK's builders, encoders or number
 * formatting: a score passed through Double.toString can deoptimize a benchmark that formats numbers.
 */
final class Message {
    private byte[] bytes = new byte[256];
    private int length;
    private boolean first = true;

    Message(String kind) {
        put('{');
        open(kind, '{');
    }

    /** Opens an object or an array; inside an array the key is null. */
    Message open(String key, char bracket) {
        key(key);
        put(bracket);
        first = true;
        return this;
    }

    Message close(char bracket) {
        put(bracket);
        first = false;
        return this;
    }

    Message text(String key, String value) {
        key(key);
        if (value == null) {
            return raw("null");
        }
        put('"');
        escape(value);
        put('"');
        return this;
    }

    Message list(String key, Iterable<?> values) {
        open(key, '[');
        for (Object value : values) {
            text(null, String.valueOf(value));
        }
        return close(']');
    }

    Message number(String key, long value) {
        key(key);
        if (value < 0) {
            put('-');
        }
        digits(value);
        return this;
    }

    /** Written as '#' and its bits in hexadecimal, which warmgate turns into JSON. */
    Message real(String key, double value) {
        key(key);
        put('#');
        hex(Double.doubleToRawLongBits(value), 16);
        return this;
    }

    Message flag(String key, boolean value) {
        key(key);
        return raw(value ? "true" : "false");
    }

    void writeTo(OutputStream out) throws IOException {
        raw("}}\n");
        out.write(bytes, 0, length);
    }

    private void key(String key) {
        if (!first) {
            put(',');
        }
        first = false;
        if (key != null) {
            put('"');
            escape(key);
            raw("\":");
        }
    }

    private void escape(String text) {
        for (int i = 0; i < text.length(); i++) {
            char c = text.charAt(i);
            if (c >= ' ' && c <= '~' && c != '"' && c != '#' && c != '\\') {
                put(c);
                continue;
            }
            boolean paired = Character.isHighSurrogate(c)
                    ? i + 1 < text.length() && Character.isLowSurrogate(text.charAt(i + 1))
                    : i > 0 && Character.isHighSurrogate(text.charAt(i - 1));
            int unit = Character.isSurrogate(c) && !paired ? 0xFFFD : c;
            raw("\\u");
            hex(unit, 4);
        }
    }

    private void hex(long value, int count) {
        for (int shift = 4 * (count - 1); shift >= 0; shift -= 4) {
            int digit = (int) (value >>> shift) & 15;
            put((char) (digit < 10 ? '0' + digit : 'a' + digit - 10));
        }
    }

    private void digits(long value) {
        if (value / 10 != 0) {
            digits(value / 10);
        }
        put((char) ('0' + Math.abs(value % 10)));
    }

    private Message raw(String ascii) {
        for (int i = 0; i < ascii.length(); i++) {
            put(ascii.charAt(i));
        }
        return this;
    }

    private void put(char c) {
        if (length == bytes.length) {
            byte[] larger = new byte[2 * length];
            System.arraycopy(bytes, 0, larger, 0, length);
            bytes = larger;
        }
        bytes[length++] = (byte) c;
    }
}
