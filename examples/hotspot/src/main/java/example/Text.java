package example;

import java.io.StringReader;
import java.nio.charset.StandardCharsets;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.Locale;
import java.util.concurrent.TimeUnit;
import java.util.regex.Pattern;
import javax.xml.parsers.DocumentBuilder;
import javax.xml.parsers.DocumentBuilderFactory;
import javax.xml.parsers.ParserConfigurationException;
import org.openjdk.jmh.annotations.*;
import org.xml.sax.InputSource;

/** Work that is done almost wholly in the JDK's classes. */
public class Text extends Warm {
    private static final Pattern PRICE = Pattern.compile("price=\"(\\d+)\\.(\\d\\d)\"");
    private final String xml = "<shop>" + "<item name=\"lamp\" price=\"12.50\">A small lamp</item>".repeat(100) + "</shop>";
    private DocumentBuilder parser;
    private int count;

    @Setup
    public void makeParser() throws ParserConfigurationException {
        parser = DocumentBuilderFactory.newInstance().newDocumentBuilder();
    }

    @Benchmark
    public String format() {
        return String.format(Locale.ROOT, "%s has %d items at %.2f", "shop", count++ & 1023, 12.5);
    }

    @Benchmark
    public String replace() {
        return PRICE.matcher(xml).replaceAll("cents=\"$1$2\"");
    }

    @Benchmark
    @BenchmarkMode(Mode.SampleTime)
    public byte[] digest() throws NoSuchAlgorithmException {
        return MessageDigest.getInstance("SHA-256").digest(xml.getBytes(StandardCharsets.UTF_8));
    }

    @Benchmark
    @Warmup(iterations = 15, time = 1, timeUnit = TimeUnit.SECONDS)
    public Object parseXml() throws Exception {
        return parser.parse(new InputSource(new StringReader(xml)));
    }
}
