package statemig.interop.datastream;

import java.io.Serializable;

/** One state of a job. {@code type} is its whole serializer, as in a schema file. */
public record State(Kind kind, String name, String type, Shape shape, boolean ttl, boolean nullValues)
        implements Serializable {
    /** How Flink keeps a state. */
    public enum Kind {
        VALUE, REDUCING, AGGREGATING, LIST, MAP, OPERATOR_LIST, UNION_LIST, BROADCAST;

        boolean isKeyed() {
            return compareTo(MAP) <= 0;
        }

        boolean isList() {
            return this == LIST || this == OPERATOR_LIST || this == UNION_LIST;
        }

        boolean isMap() {
            return this == MAP || this == BROADCAST;
        }
    }

    public static State of(Kind kind, String name, String type) {
        return new State(kind, name, type, Shape.parse(type), false, false);
    }

    public State withTtl(boolean enabled) {
        return new State(kind, name, type, shape, enabled, nullValues);
    }

    /** A map state in which some values are null. */
    public State withNullValues() {
        return new State(kind, name, type, shape, ttl, true);
    }

    public State withType(String newType) {
        return new State(kind, name, newType, Shape.parse(newType), ttl, nullValues);
    }

    public State withName(String newName) {
        return new State(kind, newName, type, shape, ttl, nullValues);
    }

    /** The shape of a map entry's key. */
    Shape mapKey() {
        return shape.part(0);
    }

    /** The shape of the one value, of a list's element or of a map's value. */
    Shape value() {
        return kind.isList() ? shape.part(0) : kind.isMap() ? shape.part(1) : shape;
    }
}
