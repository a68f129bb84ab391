package statemig.interop;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.stream.Stream;

/** Finds the repository's files and copies savepoints. */
public final class Folders {
    private Folders() {}

    /** A path in the repository, such as "testdata/savepoints". */
    public static Path repository(String relative) {
        return Path.of(System.getProperty("statemig.root", "..")).resolve(relative).toAbsolutePath().normalize();
    }

    /** Copies a folder to a place that does not exist yet, and returns that place. */
    public static Path copy(Path from, Path to) throws IOException {
        Files.createDirectories(to.toAbsolutePath().getParent());
        try (Stream<Path> paths = Files.walk(from)) {
            for (Path path : paths.toList()) {
                Files.copy(path, to.resolve(from.relativize(path)));
            }
        }
        return to;
    }
}
