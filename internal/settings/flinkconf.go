package settings

import (
	"path/filepath"
	"strings"

	"go.yaml.in/yaml/v3"

	"statemig/internal/textfile"
)

const (
	backendOption           = "state.backend.type"
	deprecatedBackendOption = "state.backend"
)

func readFlinkConf(path string) (layer, error) {
	if path == "" {
		return layer{}, nil
	}
	text, err := textfile.Read(path)
	if err != nil {
		return nil, err
	}
	return parseFlinkConf(path, text)
}

// parseFlinkConf takes two options and leaves the rest, which may hold secrets, unread.
// As in Flink, the file's name decides the syntax, and keys are case-sensitive.
func parseFlinkConf(path string, text []byte) (layer, error) {
	var entries []entry
	if strings.EqualFold(filepath.Base(path), "flink-conf.yaml") {
		entries = parseLegacyEntries(text)
	} else {
		var err error
		entries, err = parseEntries(path, text, func(key string) bool {
			return strings.HasPrefix(EvolveOption, key+".") || strings.HasPrefix(backendOption, key+".")
		})
		if err != nil {
			return nil, err
		}
	}
	last := map[string]*yaml.Node{}
	for _, e := range entries {
		if !textfile.IsNull(e.value) {
			last[e.key] = e.value
		}
	}
	l := layer{}
	if n := last[EvolveOption]; n != nil {
		evolve, err := parseBool(n.Value)
		if err != nil {
			return nil, textfile.Errorf(path, n, "%s: %v", EvolveOption, err)
		}
		l[Evolve] = evolve
	}
	for _, key := range []string{backendOption, deprecatedBackendOption} {
		if n := last[key]; n != nil {
			backend, known := flinkBackend(n.Value)
			if !known {
				return nil, textfile.Errorf(path, n, "%s: unknown backend %q; %s", key, n.Value, suggest(n.Value, Backends))
			}
			l[TargetBackend] = backend
			break
		}
	}
	return l, nil
}

// parseLegacyEntries reads flink-conf.yaml, which need not be YAML: a # starts
// a comment anywhere, and each line is cut at its first ": ".
func parseLegacyEntries(text []byte) (entries []entry) {
	for i, line := range strings.Split(string(text), "\n") {
		line, _, _ = strings.Cut(line, "#")
		if key, value, ok := strings.Cut(strings.TrimSpace(line), ": "); ok {
			n := &yaml.Node{Kind: yaml.ScalarNode, Value: strings.Trim(value, " \t\"'"), Line: i + 1}
			entries = append(entries, entry{strings.TrimSpace(key), n, n})
		}
	}
	return entries
}

// flinkBackend maps a short name or a factory class. Someone else's factory gives "".
func flinkBackend(value string) (backend string, known bool) {
	value = strings.ToLower(value)
	if value == "jobmanager" || value == "filesystem" {
		return "hashmap", true
	}
	for _, backend := range Backends {
		if value == backend || strings.HasPrefix(value, "org.apache.flink.") && strings.HasSuffix(value, backend+"statebackendfactory") {
			return backend, true
		}
	}
	return "", strings.Contains(value, ".")
}
