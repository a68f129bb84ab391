package notify

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io"
	"maps"
	"slices"

	"go.yaml.in/yaml/v3"
)

// Request is a digest of the function and the rows. Comments, layout and encodings do not change it.
func (f *Function) Request(rows *Rows) string {
	digest := sha256.New()
	for _, part := range []any{f.operator, f.keyType, f.table, f.rowtime, f.notifies} {
		writeDigest(digest, part)
	}
	for _, d := range f.states {
		_, _ = fmt.Fprintf(digest, "%q %q %t %d %d ", d.name, d.alias, d.broadcast, d.nullLayout, d.ttlMillis)
		writeDigest(digest, d.typeText)
	}
	for phase, rules := range [][]ruleText{f.onBroadcast, f.onNotify} {
		for _, rule := range rules {
			for _, part := range []any{phase, rule.when, rule.emit, len(rule.writes)} {
				writeDigest(digest, part)
			}
			for _, w := range rule.writes {
				for _, name := range slices.Sorted(maps.Keys(w.arguments)) {
					writeDigest(digest, name)
					writeDigest(digest, w.arguments[name])
				}
				writeDigest(digest, w.action)
			}
		}
	}
	for _, row := range rows.rows {
		_, _ = fmt.Fprintf(digest, "%d %s", len(row.data), row.data)
	}
	return hex.EncodeToString(digest.Sum(nil))
}

func writeDigest(digest io.Writer, part any) {
	n, isNode := part.(*yaml.Node)
	if !isNode || n == nil {
		_, _ = fmt.Fprintf(digest, "%q ", fmt.Sprint(part))
		return
	}
	_, _ = fmt.Fprintf(digest, "%d %d %q ", n.Kind, len(n.Content), n.Value)
	for _, child := range n.Content {
		writeDigest(digest, child)
	}
}
