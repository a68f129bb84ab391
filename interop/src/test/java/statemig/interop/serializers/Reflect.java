package statemig.interop.serializers;

import java.lang.invoke.MethodType;
import java.lang.reflect.Constructor;
import java.lang.reflect.Field;
import java.util.stream.IntStream;

/** Reaches the classes that Flink hides, or that only one of its lines has. Names start below org.apache.flink. */
final class Reflect {
    private Reflect() {}

    static boolean exists(String name) {
        return Reflect.class.getResource("/org/apache/flink/" + name.replace('.', '/') + ".class") != null;
    }

    static Object make(String name, Object... arguments) throws ReflectiveOperationException {
        return make(Class.forName("org.apache.flink." + name), arguments);
    }

    static Object make(Class<?> type, Object... arguments) throws ReflectiveOperationException {
        for (Constructor<?> constructor : type.getDeclaredConstructors()) {
            Class<?>[] parameters = constructor.getParameterTypes();
            if (parameters.length == arguments.length && IntStream.range(0, arguments.length).allMatch(i ->
                    arguments[i] == null || MethodType.methodType(parameters[i]).wrap().returnType().isInstance(arguments[i]))) {
                constructor.setAccessible(true);
                return constructor.newInstance(arguments);
            }
        }
        throw new NoSuchMethodException("no such constructor of " + type);
    }

    /** A static field of a class with a full name. */
    static Object constant(String fullName, String name) throws ReflectiveOperationException {
        Field field = Class.forName(fullName).getDeclaredField(name);
        field.setAccessible(true);
        return field.get(null);
    }
}
