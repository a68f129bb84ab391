package savepoint

import (
	"bytes"
	"errors"
	"fmt"
	"slices"

	"statemig/internal/javaio"
	"statemig/internal/snapshot"
)

// A header describes each state as StateMetaInfoSnapshotReadersWriters writes it:
//
//	info = utf name, body
//	body = i32 backend type, list<utf key, utf value> options, list<utf role, envelope> serializers
const (
	keyValueBackend  = 0
	operatorBackend  = 1
	broadcastBackend = 2
	timerBackend     = 3
	asyncBackend     = 4

	keyedTypeOption    = "KEYED_STATE_TYPE"
	distributionOption = "OPERATOR_STATE_DISTRIBUTION_MODE"

	valueRole     = "VALUE_SERIALIZER"
	keyRole       = "KEY_SERIALIZER"
	userKeyRole   = "USER_KEY_SERIALIZER"
	namespaceRole = "NAMESPACE_SERIALIZER"
)

var keyedKinds = map[string]Kind{
	"VALUE": Value, "LIST": List, "MAP": Map, "REDUCING": Reducing, "AGGREGATING": Aggregating, "FOLDING": Aggregating,
}

type stateInfo struct {
	name               string
	offset, bodyOffset int64
	body               []byte

	backend     int32
	options     map[string]string
	prefix      []byte // the body up to its serializers
	roles       []string
	serializers map[string]*snapshot.Node
	// unknown is the class of the snapshot at which reading stopped.
	unknown string
}

func readStateInfo(d *javaio.Decoder) *stateInfo {
	info := &stateInfo{offset: d.Offset(), name: d.UTF(), options: map[string]string{}, serializers: map[string]*snapshot.Node{}}
	info.bodyOffset, info.backend = d.Offset(), d.I32()
	if info.backend < 0 || info.backend > asyncBackend {
		d.Unsupportedf("state %q has the backend type %d", info.name, info.backend)
	}
	for n := d.Count(4); n > 0 && d.Err() == nil; n-- {
		key := d.UTF()
		info.options[key] = d.UTF()
	}
	info.prefix = d.Since(info.bodyOffset)
	for n := d.Count(12); n > 0 && d.Err() == nil; n-- {
		role := d.UTF()
		if node := snapshot.ReadEnvelope(d); d.Err() == nil {
			info.roles, info.serializers[role] = append(info.roles, role), node
		}
	}
	info.body = d.Since(info.bodyOffset)
	return info
}

var infoBodyStarts = func() (starts [][]byte) {
	for backend, option := range []string{keyedTypeOption, distributionOption, distributionOption, "", keyedTypeOption} {
		start := javaio.AppendI32(nil, backend)
		if option == "" {
			start, option = javaio.AppendI32(start, 0), valueRole
		}
		starts = append(starts, javaio.AppendUTF(javaio.AppendI32(start, 1), option))
	}
	return starts
}()

func looksLikeInfoBody(data []byte) bool {
	return len(data) > 3 && data[3] <= asyncBackend && bytes.HasPrefix(data, infoBodyStarts[data[3]])
}

func (info *stateInfo) kind() (Kind, error) {
	switch info.backend {
	case timerBackend:
		return Timer, nil
	case broadcastBackend:
		return Broadcast, nil
	case operatorBackend:
		if info.options[distributionOption] == "UNION" {
			return UnionList, nil
		}
		return OperatorList, nil
	}
	kind, ok := keyedKinds[info.options[keyedTypeOption]]
	if !ok {
		return "", fmt.Errorf("has the type %q", info.options[keyedTypeOption])
	}
	return kind, nil
}

// state turns the info into the model. key is nil in an operator header.
func (info *stateInfo) state(key *snapshot.Node) (*State, error) {
	kind, err := info.kind()
	if err != nil {
		return nil, err
	}
	s := &State{Name: info.name, Kind: kind, Key: key, Namespace: info.serializers[namespaceRole], Async: info.backend == asyncBackend, info: info}
	if info.unknown != "" {
		if s.Type = snapshot.NewCustom(info.unknown, info.body); s.Namespace == nil && key != nil {
			s.Namespace = snapshot.NewCustom(info.unknown, nil)
		}
		return s, nil
	}
	s.Type = info.wholeType(kind)
	switch {
	case s.Type == nil || slices.Contains(s.Type.Children, nil):
		return nil, errors.New("lacks a serializer")
	case kind == Timer && s.Type.Kind == snapshot.Timer:
		s.Namespace = s.Type.Children[1]
		return s, nil
	case kind == Timer, kind.IsList() && s.Type.Kind != snapshot.List && s.Type.Kind != "ArrayList", kind.IsMap() && s.Type.Kind != snapshot.Map:
		return nil, fmt.Errorf("is a %s state with the serializer %s", kind, s.Type.Kind)
	case kind.Keyed() && s.Namespace == nil:
		return nil, errors.New("lacks a namespace serializer")
	}
	if item := s.Item(); item.Kind == snapshot.TTL && kind.Keyed() {
		s.TTL, s.Type = true, s.withItem(s.Type, item.Children[1])
	}
	return s, nil
}

// wholeType wraps the serializers of kinds that store those of their elements alone.
func (info *stateInfo) wholeType(kind Kind) *snapshot.Node {
	value := info.serializers[valueRole]
	switch {
	case kind == Broadcast:
		return snapshot.New(snapshot.Map, info.serializers[keyRole], value)
	case info.serializers[userKeyRole] != nil:
		return snapshot.New(snapshot.Map, info.serializers[userKeyRole], value)
	case info.backend == operatorBackend, info.backend == asyncBackend && kind == List:
		return snapshot.New(snapshot.List, value)
	}
	return value
}

func (s *State) withItem(whole, item *snapshot.Node) *snapshot.Node {
	switch {
	case s.Kind.IsList():
		return whole.WithChildren(item)
	case s.Kind.IsMap():
		return whole.WithChildren(whole.Children[0], item)
	}
	return item
}

// Renamed returns the state under another name.
func (s *State) Renamed(name string) *State {
	renamed := *s
	renamed.Name, renamed.Variants = name, nil
	return &renamed
}

// WithType returns the state with another serializer, given as Type is, ready to go into a header.
func (s *State) WithType(whole *snapshot.Node, ttl bool) (*State, error) {
	changed := s.Renamed(s.Name)
	changed.Type, changed.TTL = whole, ttl
	if s.info == nil {
		return changed, nil
	}
	if !s.Readable() || s.Async {
		return nil, fmt.Errorf("the snapshot of state %q cannot be rewritten: %w", s.Name, errors.ErrUnsupported)
	}
	replaced := map[string]*snapshot.Node{valueRole: changed.StoredItem()}
	switch {
	case s.Kind == Broadcast:
		replaced[keyRole] = changed.MapKey()
	case s.Kind.Keyed():
		replaced[valueRole] = s.withItem(whole, changed.StoredItem())
	}
	info := *s.info
	info.body = javaio.AppendI32(slices.Clone(info.prefix), len(info.roles))
	for _, role := range info.roles {
		node, ok := replaced[role]
		if !ok {
			node = info.serializers[role]
		}
		var err error
		if info.body, err = node.AppendEnvelope(javaio.AppendUTF(info.body, role)); err != nil {
			return nil, err
		}
	}
	changed.info = &info
	return changed, nil
}
