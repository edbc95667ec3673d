package warmgate;

import java.lang.reflect.InvocationHandler;
import java.lang.reflect.Method;
import java.lang.reflect.Proxy;

/**
 * Listens to the Truffle runtime, whose log benchmarks often discard. It is a proxy because the
 * listener's interface and signatures differ between versions, while its method names do not.
 */
final class TruffleListener implements InvocationHandler {
    /** Code that falls back to the interpreter on every call is reported no more often than this. */
    private static final long REPEAT_NANOS = 10_000_000;

    private volatile int lastDeoptimized;
    private volatile long lastDeoptimizedAt;

    static void attach(Object runtime) throws Throwable {
        Method add = Reflect.method(runtime.getClass(), "addListener", 1);
        Class<?> type = add.getParameterTypes()[0];
        Reflect.invoke(add, runtime, Proxy.newProxyInstance(type.getClassLoader(), new Class<?>[] {type}, new TruffleListener()));
    }

    @Override
    public Object invoke(Object proxy, Method method, Object[] arguments) {
        long now = System.nanoTime();
        try {
            switch (method.getName()) {
                case "hashCode": return System.identityHashCode(proxy);
                case "equals": return proxy == arguments[0];
                case "toString": return "warmgate";
                case "onCompilationQueued": report(now, "queued", arguments); break;
                case "onCompilationDequeued": report(now, "dequeued", arguments); break;
                case "onCompilationStarted": report(now, "started", arguments); break;
                case "onCompilationSuccess": report(now, "finished", arguments); break;
                case "onCompilationFailed": report(now, isPermanent(arguments) ? "given_up" : "failed", arguments); break;
                case "onCompilationInvalidated": report(now, "invalidated", arguments); break;
                case "onCompilationDeoptimized": deoptimized(now, arguments); break;
                default: break;
            }
        } catch (Throwable e) {
            Link.problem(e);
        }
        return null;
    }

    /** The arguments are the target, the reason, whether it bailed out, and whether for good. */
    private static boolean isPermanent(Object[] arguments) {
        return !(Boolean) arguments[2] || (Boolean) arguments[3];
    }

    private void deoptimized(long now, Object[] arguments) throws Throwable {
        int target = System.identityHashCode(arguments[0]);
        if (target != lastDeoptimized || now - lastDeoptimizedAt > REPEAT_NANOS) {
            lastDeoptimized = target;
            lastDeoptimizedAt = now;
            report(now, "deoptimized", arguments);
        }
    }

    private static void report(long now, String what, Object[] arguments) throws Throwable {
        if (!Trial.recording) {
            return;
        }
        Object target = arguments[0];
        long tier = 0;
        String reason = null;
        for (Object argument : arguments) {
            if (argument instanceof Integer) {
                tier = (Integer) argument;
            } else if (argument instanceof CharSequence) {
                reason = argument.toString();
            }
        }
        // Later versions pass the compilation's task in place of its tier.
        if (tier == 0 && (what.equals("started") || what.equals("finished")) && Reflect.method(arguments[1].getClass(), "isLastTier", 0) != null) {
            tier = (Boolean) Reflect.get(arguments[1], "isLastTier") ? 2 : 1;
        }
        if (what.equals("finished")) {
            if (tier == 1) {
                Climbers.compiled(target);
            }
            Link.send(new Message("guest").number("compilation", Sampler.compilationAt(Reflect.number(target, "getCodeAddress")))
                    .number("id", System.identityHashCode(target)).number("tier", tier).text("name", Reflect.text(target, "getName"))
                    .flag("is_last_tier", tier != 1 || (Boolean) Reflect.read(Reflect.read(target, "engine"), "firstTierOnly")));
        }
        Link.send(new Message("jit").number("t", now).text("engine", "truffle").text("what", what)
                .number("id", System.identityHashCode(target)).number("tier", tier)
                .flag("osr", Reflect.get(target, "getRootNode").getClass().getName().contains("OSR"))
                .text("name", Reflect.text(target, "getName")).text("source", source(target)).text("reason", reason));
    }

    private static String source(Object target) {
        try {
            // Looked up on RootNode itself: reflecting on the language's subclass would load classes.
            Class<?> rootNode = Reflect.method(target.getClass(), "getRootNode", 0).getReturnType();
            Object section = Reflect.invoke(Reflect.method(rootNode, "getSourceSection", 0), Reflect.get(target, "getRootNode"));
            return section == null ? null : Reflect.text(section, "getSource", "getName") + ":" + Reflect.number(section, "getStartLine");
        } catch (Throwable e) {
            return null; // A language may need an entered context for this, and a compiler thread has none.
        }
    }
}
