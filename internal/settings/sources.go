package settings

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/pflag"
	"go.yaml.in/yaml/v3"

	"statemig/internal/textfile"
)

// defaultConfigs are looked for in the working directory, in this order.
var defaultConfigs = []string{"statemig.yaml", "statemig.yml"}

func (l layer) set(d definition, texts []string) error {
	if _, given := l[d.name]; given {
		return fmt.Errorf("%s is set twice", d.name)
	}
	value, err := d.parse(texts)
	l[d.name] = value
	return err
}

// setText sets a value from one string, in which commas separate a list's items.
func (l layer) setText(d definition, text string) error {
	if d.shape == list {
		return l.set(d, splitList(text))
	}
	return l.set(d, []string{text})
}

func readFlags(flags *pflag.FlagSet) (layer, error) {
	l := layer{}
	for _, d := range definitions {
		if flags == nil || !flags.Changed(d.name) {
			continue
		}
		value := flags.Lookup(d.name).Value
		texts := []string{value.String()}
		if slice, ok := value.(pflag.SliceValue); ok && d.shape == list {
			texts = slice.GetSlice()
		}
		if err := l.set(d, texts); err != nil {
			return nil, &textfile.Error{File: "--" + d.name, Message: err.Error()}
		}
	}
	return l, nil
}

// readEnvironment takes an empty variable as unset, as CI systems pass them so.
func readEnvironment() (layer, error) {
	l := layer{}
	for _, d := range definitions {
		variable := "STATEMIG_" + strings.ToUpper(strings.ReplaceAll(d.name, "-", "_"))
		if text := os.Getenv(variable); strings.TrimSpace(text) != "" {
			if err := l.setText(d, text); err != nil {
				return nil, &textfile.Error{File: variable, Message: err.Error()}
			}
		}
	}
	return l, nil
}

func readOptions(sources Sources) (layer, error) {
	l := layer{}
	for _, key := range slices.Sorted(maps.Keys(sources.Options)) {
		d, err := lookup(key)
		if err == nil && d.name == FlinkConf {
			err = errors.New("flink-conf cannot be set in a schema file; use the flag or statemig.yaml")
		} else if err == nil {
			if err = l.setText(d, sources.Options[key]); err != nil {
				err = fmt.Errorf("%s: %w", key, err)
			}
		}
		if err != nil {
			return nil, &textfile.Error{File: sources.OptionsFile, Line: sources.OptionLines[key], Message: "options: " + err.Error()}
		}
	}
	return l, nil
}

// readConfig reads the named file, which must exist, or else the default one, which need not.
func readConfig(path string) (layer, error) {
	paths := defaultConfigs
	if path != "" {
		paths = []string{path}
	}
	for _, candidate := range paths {
		text, err := textfile.Read(candidate)
		if err == nil {
			return parseConfig(candidate, text)
		} else if path != "" || !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
	}
	return layer{}, nil
}

func parseConfig(path string, text []byte) (layer, error) {
	entries, err := parseEntries(path, text, func(key string) bool { return strings.HasPrefix(EvolveOption, strings.ToLower(key)+".") })
	if err != nil {
		return nil, err
	}
	l := layer{}
	for _, e := range entries {
		d, err := lookup(e.key)
		if err != nil {
			return nil, textfile.Errorf(path, e.at, "%v", err)
		}
		if err := l.setNode(d, e.value); err != nil {
			return nil, textfile.Errorf(path, e.at, "%s: %v", e.key, err)
		}
	}
	if conf, ok := l[FlinkConf].(string); ok && !filepath.IsAbs(conf) {
		l[FlinkConf] = filepath.Join(filepath.Dir(path), conf)
	}
	return l, nil
}

func (l layer) setNode(d definition, n *yaml.Node) error {
	switch {
	case textfile.IsNull(n) && d.shape == list:
		return l.set(d, nil)
	case textfile.IsNull(n):
		return errors.New("the value is missing")
	case n.Kind == yaml.ScalarNode:
		return l.setText(d, n.Value)
	case d.shape != list:
		return errors.New("expected a single value")
	case n.Kind == yaml.MappingNode && d.name != RenameField && d.name != PathPrefix:
		return errors.New("expected a list")
	}
	var texts []string
	for i, child := range n.Content {
		if child.Kind != yaml.ScalarNode || textfile.IsNull(child) {
			return fmt.Errorf("expected plain text on line %d", child.Line)
		}
		if n.Kind == yaml.SequenceNode {
			texts = append(texts, child.Value)
		} else if i%2 == 1 {
			texts = append(texts, n.Content[i-1].Value+"="+child.Value)
		}
	}
	return l.set(d, texts)
}

// entry is a value of a file under its full, dotted key.
type entry struct {
	key       string
	at, value *yaml.Node
}

// parseEntries flattens a YAML mapping, going into the nested ones whose key passes descend.
func parseEntries(path string, text []byte, descend func(key string) bool) ([]entry, error) {
	root, err := textfile.ParseYAML(path, text)
	if err != nil || textfile.IsNull(root) {
		return nil, err
	}
	if root.Kind != yaml.MappingNode {
		return nil, textfile.Errorf(path, root, `expected lines of the form "key: value", with a space after the colon`)
	}
	return flatten(root, "", descend), nil
}

func flatten(mapping *yaml.Node, prefix string, descend func(string) bool) (entries []entry) {
	for i := 0; i < len(mapping.Content); i += 2 {
		e := entry{prefix + mapping.Content[i].Value, mapping.Content[i], mapping.Content[i+1]}
		if e.value.Kind == yaml.MappingNode && descend(e.key) {
			entries = append(entries, flatten(e.value, e.key+".", descend)...)
		} else {
			entries = append(entries, e)
		}
	}
	return entries
}
