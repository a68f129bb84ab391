package statemig.interop;

import static org.junit.jupiter.api.Assertions.assertEquals;

import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

class ClusterTest {
    @Test
    void runsAJobAndHandsBackItsOutput() throws Exception {
        assertEquals(List.of(1L, 2L, 3L), Cluster.environment(Map.of()).fromSequence(1, 3).executeAndCollect(9));
    }

    @Test
    void listensOnLoopback() throws Exception {
        assertEquals("127.0.0.1", Cluster.get().getRestAddress().get().getHost());
    }
}
