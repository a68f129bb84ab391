package snapshot

import "slices"

// cepCodecs are those of the pattern matcher, which MATCH_RECOGNIZE uses too.
func cepCodecs() []*codec {
	const (
		nfa    = "org.apache.flink.cep.nfa."
		buffer = nfa + "sharedbuffer."
	)
	owned := func(pkg, name string) string { return innerSnapshot(pkg+name+"$", name) }
	return []*codec{
		listOf(i32).leaf("DeweyNumber", Variable, owned(nfa, "DeweyNumber")),
		record(i32.as("id"), i64.as("timestamp")).leaf("EventId", 12, owned(buffer, "EventId")),
		plainComposite(1, 1).codec(ifPresent(record(child(0).as("event"), str.as("page"))).laidOut(codec{
			kind: "NodeId", classes: []string{owned(buffer, "NodeId")},
		})),
		plainComposite(1, 2).codec(record(child(0).as("target"), child(1).as("version")).laidOut(codec{
			kind: "SharedBufferEdge", classes: []string{owned(buffer, "SharedBufferEdge")},
		})),
		plainComposite(1, 1).codec(lockable.laidOut(codec{
			kind: "Lockable", classes: []string{buffer + "LockableTypeSerializerSnapshot"}, open: true,
		})),
		plainComposite(1, 1).codec(listOf(lockable).laidOut(codec{
			kind: "SharedBufferNode", classes: []string{buffer + "SharedBufferNodeSerializerSnapshotV2"},
		})),
		// Before Flink 1.13 a node was a plain list of edges, in a state of another name.
		plainComposite(1, 1).codec(wrapper(codec{kind: "SharedBufferNodeV1", classes: []string{owned(buffer, "SharedBufferNode")}})),
		evolvedComposite(2, 2, 3).codec(byAge(nfaState(), nfaState(i64.as("previous_time"))).laidOut(codec{
			kind: "NfaState", classes: []string{nfa + "NFAStateSerializerSnapshot"},
		})),
	}
}

var lockable = record(i32.as("references"), child(0).as("element"))

// The children of an NfaState are DeweyNumber, NodeId and EventId.
func nfaState(added ...namedLayout) layout {
	matches := listOf(record(slices.Concat(
		[]namedLayout{str.as("state"), child(1).as("previous_entry"), child(0).as("version"), i64.as("start_time")},
		added,
		[]namedLayout{ifPresent(child(2)).as("start_event")},
	)...))
	return record(matches.as("partial_matches"), matches.as("completed_matches"))
}
