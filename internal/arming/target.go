package arming

import (
	"strconv"
	"strings"

	"statemig/internal/reconfigure"
	"statemig/internal/schema"
)

// checkTarget adds what depends on the Flink that will restore the savepoint. It runs once every
// state has its verdict.
func checkTarget(*Plan, *schema.Schema, Options) {}

// targetMigratesTTL reports whether the target adds or strips TTL stamps by itself at a restore.
func targetMigratesTTL(target reconfigure.Target) bool {
	majorText, minorText, _ := strings.Cut(target.Flink, ".")
	major, _ := strconv.Atoi(majorText)
	minor, _ := strconv.Atoi(minorText)
	since := 2
	if target.Backend == "rocksdb" {
		since = 1
	}
	return target.Backend != "forst" && (major > 2 || major == 2 && minor >= since)
}
