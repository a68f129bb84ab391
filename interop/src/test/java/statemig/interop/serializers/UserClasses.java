package statemig.interop.serializers;

import java.io.IOException;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import javax.tools.ToolProvider;

/**
 * Two versions of a job's enums and POJOs, generated and compiled. They are nested in the class Job:
 * enums E0…, POJOs P0… with a superclass Base0… and subclasses P0S0….
 */
final class UserClasses implements AutoCloseable {
    static final int ENUMS = 16;
    static final int POJOS = 40;
    static final int SUBCLASSES = 3;

    /** Only the enums from this number on lose constants. */
    private static final int FIRST_SHRINKING_ENUM = 13;
    private static final List<String> PLAIN_TYPES = List.of("int", "Integer", "long", "String", "double[]", "String[]",
            "java.math.BigDecimal", "java.time.Instant", "java.util.UUID");

    final URLClassLoader before;
    final URLClassLoader after;

    private final Random random;
    private final StringBuilder[] sources = {new StringBuilder(), new StringBuilder()};

    UserClasses(Random random, Path folder) throws IOException {
        this.random = random;
        for (int i = 0; i < ENUMS; i++) {
            enumeration(i);
        }
        for (int i = 0; i < POJOS; i++) {
            pojo(i);
        }
        before = compile(sources[0], folder.resolve("before"));
        after = compile(sources[1], folder.resolve("after"));
    }

    static Class<?> load(ClassLoader version, String name) throws ClassNotFoundException {
        return Class.forName("Job$" + name, true, version);
    }

    @Override
    public void close() throws IOException {
        before.close();
        after.close();
    }

    private void enumeration(int number) {
        List<String> constants = new ArrayList<>(List.of("A", "B", "C", "D"));
        sources[0].append("public enum E%d { %s }%n".formatted(number, String.join(", ", constants)));
        if (number % 2 == 1) {
            constants.add(random.nextInt(3, 5), "NEW");
        }
        if (number % 4 >= 2) {
            Collections.shuffle(constants, random);
        }
        if (number >= FIRST_SHRINKING_ENUM) {
            constants.remove("C");
        }
        sources[1].append("public enum E%d { %s }%n".formatted(number, String.join(", ", constants)));
    }

    private String plainType() {
        return PLAIN_TYPES.get(random.nextInt(PLAIN_TYPES.size()));
    }

    private String anyType(int pojo) {
        return switch (random.nextInt(8)) {
            case 0 -> "E" + random.nextInt(ENUMS);
            case 1 -> "E" + random.nextInt(FIRST_SHRINKING_ENUM) + "[]";
            case 2 -> pojo == 0 ? "int" : "P" + random.nextInt(Math.min(pojo, 10));
            default -> plainType();
        };
    }

    private static String field(String type, String name) {
        return "public " + type + " " + name + "; ";
    }

    private void pojo(int number) {
        String[] inherited = {"", ""};
        String[] own = {field("long", "id"), field("long", "id")};
        for (int i = random.nextInt(1, 5); i > 0; i--) {
            // A snapshot of the new job says nothing of a class that only a dropped field used, so those stay plain.
            String plain = field(plainType(), "f" + i);
            String any = field(anyType(number), "f" + i);
            switch (random.nextInt(24)) {
                case 0, 1 -> own[0] += plain;
                case 2, 3 -> own[1] += any;
                case 4 -> both(own, plain, field(plainType(), "f" + i));
                case 5 -> {
                    own[0] += any;
                    inherited[1] += any;
                }
                case 6 -> {
                    inherited[0] += plain;
                    own[1] += plain;
                }
                case 7, 8, 9 -> both(inherited, any, any);
                default -> both(own, any, any);
            }
        }
        for (int side = 0; side < 2; side++) {
            sources[side].append("public static class Base%d { %s }%n".formatted(number, inherited[side]))
                    .append("public static class P%d extends Base%1$d { %s }%n".formatted(number, own[side]));
        }
        for (int i = 0; i < SUBCLASSES; i++) {
            subclass("public static class P%dS%d extends P%1$d { ".formatted(number, i));
        }
    }

    private void subclass(String start) {
        String extra = field(plainType(), "extra");
        sources[0].append(start).append(extra).append("}\n");
        sources[1].append(start).append(switch (random.nextInt(10)) {
            case 0 -> field(plainType(), "extra");
            case 1 -> extra + field("int", "more");
            default -> extra;
        }).append("}\n");
    }

    private static void both(String[] sides, String before, String after) {
        sides[0] += before;
        sides[1] += after;
    }

    private static URLClassLoader compile(StringBuilder members, Path folder) throws IOException {
        Path source = Files.writeString(Files.createDirectories(folder).resolve("Job.java"), "public class Job {\n" + members + "}\n");
        if (ToolProvider.getSystemJavaCompiler().run(null, null, null, "-proc:none", "-cp", folder.toString(), source.toString()) != 0) {
            throw new IOException(source + " does not compile");
        }
        return new URLClassLoader(new URL[] {folder.toUri().toURL()}, UserClasses.class.getClassLoader());
    }
}
