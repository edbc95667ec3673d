package warmgate;

import java.lang.ref.WeakReference;
import java.lang.reflect.Method;

/** Truffle's compiled call targets, and how near the counters of those in the first tier are to the second. */
final class Climbers {
    /** A list, since a HashMap would take on the agent's type profile. */
    private static Known known;

    private static final class Known extends WeakReference<Object> {
        final int id;
        final Known next = known;

        Known(Object target) {
            super(target);
            id = System.identityHashCode(target);
        }
    }

    private Climbers() {}

    static synchronized void compiled(Object target) {
        known = new Known(target);
    }

    /** The ids are the words of an answer, after the first. */
    static void describe(Message message, String[] ids) throws Throwable {
        message.open("climbers", '[');
        for (int i = 1; ids != null && i < ids.length; i++) {
            Object target = inFirstTier(ids[i]);
            if (target != null) {
                describe(message, target, Reflect.read(target, "engine"));
            }
        }
        message.close(']');
    }

    /** Has them compiled in the second tier now. The ids follow an answer's word and length. */
    static void promote(String[] ids) throws Throwable {
        for (int i = 2; i < ids.length; i++) {
            Object target = inFirstTier(ids[i]);
            if (target != null) {
                Reflect.call(target, "compile", true);
            }
        }
    }

    private static Object inFirstTier(String word) throws Throwable {
        Object target = find(Integer.parseInt(word));
        return target != null && (Boolean) Reflect.get(target, "isValid") && !(Boolean) Reflect.get(target, "isValidLastTier") ? target : null;
    }

    private static synchronized Object find(int id) {
        for (Known each = known; each != null; each = each.next) {
            if (each.id == id) {
                return each.get();
            }
        }
        return null;
    }

    private static void describe(Message message, Object target, Object engine) throws Throwable {
        // Truffle lowers the threshold while its queue is short.
        Object threshold = Reflect.read(engine, "callAndLoopThresholdInFirstTier");
        Method scale = Reflect.method(target.getClass(), "scaledThreshold", 1);
        message.open(null, '{').number("id", System.identityHashCode(target))
                .number("calls", Reflect.number(target, "getCallCount"))
                .number("calls_needed", (Integer) Reflect.read(engine, "callThresholdInFirstTier"))
                .number("count", Reflect.number(target, "getCallAndLoopCount"))
                .number("count_needed", (Integer) (scale == null ? threshold : Reflect.invoke(scale, target, threshold))).close('}');
    }
}
