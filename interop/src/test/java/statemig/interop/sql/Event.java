package statemig.interop.sql;

import java.io.IOException;
import java.nio.file.Files;
import java.time.LocalDateTime;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.apache.flink.shaded.jackson2.com.fasterxml.jackson.core.JsonParser;
import org.apache.flink.shaded.jackson2.com.fasterxml.jackson.databind.ObjectMapper;
import org.apache.flink.shaded.jackson2.com.fasterxml.jackson.databind.node.ObjectNode;
import org.apache.flink.types.RowKind;
import statemig.interop.Folders;

/** One line of events.txt: a change to a table, a watermark, or the place where the old job stops. */
record Event(String line, String table, RowKind kind, ObjectNode row, long watermark) {
    private static final ObjectMapper JSON = new ObjectMapper()
            .enable(JsonParser.Feature.ALLOW_UNQUOTED_FIELD_NAMES, JsonParser.Feature.ALLOW_SINGLE_QUOTES);
    private static final DateTimeFormatter TIME = DateTimeFormatter.ofPattern("yyyy-MM-dd HH:mm:ss");

    static List<Event> script() throws IOException {
        List<Event> events = new ArrayList<>();
        for (String line : Files.readAllLines(Folders.repository("interop/src/test/resources/sql/events.txt"))) {
            if (!line.startsWith("#")) {
                events.add(parse(line));
            }
        }
        return events;
    }

    private static Event parse(String line) throws IOException {
        String[] words = line.split(" ", 3);
        if (words.length < 3) {
            return new Event(line, words[0], null, null, words.length == 2 ? 1000 * Long.parseLong(words[1]) : 0);
        }
        RowKind kind = Arrays.stream(RowKind.values()).filter(k -> k.shortString().equals(words[1])).findAny().orElseThrow();
        ObjectNode row = (ObjectNode) JSON.readTree(words[2]);
        row.put("ts", TIME.format(LocalDateTime.ofEpochSecond(row.get("ts").asLong(), 0, ZoneOffset.UTC)));
        // Some tables have the same values in other columns.
        row.set("lot", row.deepCopy());
        row.set("article", row.get("item"));
        return new Event(line, words[0], kind, row, 0);
    }

    boolean isWatermark() {
        return table.equals("watermark");
    }

    boolean isStop() {
        return table.equals("stop");
    }
}
