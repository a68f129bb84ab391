package snapshot

import "statemig/internal/javaio"

func timeWindowLeaf(kind Kind, pkg string) *codec {
	c := record(i64.as("start"), i64.as("end")).leaf(kind, 16, windowSnapshot(pkg, "TimeWindow"))
	c.encode = encoder(func(out []byte, _ *Node, window Object) ([]byte, error) {
		return New(Tuple, New(Long), New(Long)).Encode(out, []any{window.Get("start"), window.Get("end")})
	})
	return c
}

func windowSnapshot(pkg, window string) string {
	return pkg + window + "$Serializer$" + window + "SerializerSnapshot"
}

// streamingCodecs are those of the DataStream operators' own state.
func streamingCodecs() []*codec {
	const windows = streamPackage + "api.windowing.windows."
	return []*codec{
		timeWindowLeaf("TimeWindow", windows),
		voidLeaf("GlobalWindow", windowSnapshot(windows, "GlobalWindow")),
		plainComposite(2, 1).codec(record(flag.as("joined"), child(0).as("element")).laidOut(codec{
			kind: "BufferEntry", open: true,
			classes: []string{streamPackage + "api.operators.co.IntervalJoinOperator$BufferEntrySerializerSnapshot"},
		})),
		plainComposite(2, 2).codec(tagged(1, record(child(0).as("one")), record(child(1).as("two"))).laidOut(codec{
			kind: "TaggedUnion", open: true,
			classes: []string{streamPackage + "api.datastream.CoGroupedStreams$UnionSerializerSnapshot"},
		})),
		plainComposite(1, 1).codec(wrapper(codec{
			kind: "SingleThreaded", open: true, size: sizeOfFields,
			classes: []string{innerSnapshot("org.apache.flink.api.common.typeutils.", "SingleThreadAccessCheckingType")},
		})),
		streamElementCodec(), twoPhaseCommitCodec(), ttlAwareCodec(),
	}
}

func streamElementCodec() *codec {
	return plainComposite(2, 1).codec(tagged(0,
		record(i64.as("timestamp"), child(0).as("value")),
		record(child(0).as("value")),
		record(i64.as("watermark")),
		record(i64.as("marked_time"), i64.as("operator_low"), i64.as("operator_high"), i32.as("subtask")),
		record(i32.as("watermark_status")),
		record(flag.as("backlog")),
		record(i32.as("subpartition"), i64.as("watermark")),
	).laidOut(codec{
		kind: "StreamElement", classes: []string{innerSnapshot(streamPackage+"runtime.streamrecord.", "StreamElement")}, open: true,
	}))
}

// The children of a TwoPhaseCommit serialize a transaction and the sink's context.
func twoPhaseCommitCodec() *codec {
	const class = "TwoPhaseCommitSinkFunction$StateSerializerSnapshot"
	transaction := record(child(0).as("handle"), i64.as("start_time"))
	return evolvedComposite(3, 4, 2).codec(record(
		byAge(transaction, ifPresent(transaction)).as("pending"),
		listOf(transaction).as("pending_commits"),
		ifPresent(child(1)).as("context"),
	).laidOut(codec{
		kind: "TwoPhaseCommit", open: true,
		classes: []string{streamPackage + "api.functions.sink." + class, streamPackage + "api.functions.sink.legacy." + class},
	}))
}

// TTLAware is the wrapper with which Flink 2 compares state that has a time to live to state that has none.
const TTLAware Kind = "TtlAware"

// Its body is a bool, set when the serializer inside is a Ttl, and that serializer's snapshot.
func ttlAwareCodec() *codec {
	syntax := arguments{children: 1}
	c := wrapper(codec{
		kind: TTLAware, classes: []string{statePackage + "ttl.TtlAwareSerializerSnapshot"}, version: 1,
		open: true, size: sizeOfFields, parse: syntax.parse, print: syntax.print,
		read: func(r *reader, n *Node) {
			r.requireVersion(n, n.Version, 1)
			r.Bool()
			n.Children = []*Node{r.snapshot()}
		},
		write: func(out []byte, n *Node) ([]byte, error) {
			return n.Children[0].Append(javaio.AppendBool(out, n.Children[0].Kind == TTL))
		},
	})
	return &c
}

// kafkaCodecs are those of FlinkKafkaProducer, the most common two-phase-commit sink.
func kafkaCodecs() []*codec {
	class := func(name string) string {
		return innerSnapshot(streamPackage+"connectors.kafka.FlinkKafkaProducer$", name)
	}
	return []*codec{
		record(ifPresent(utf).as("transactional_id"), i64.as("producer_id"), signed(2).as("epoch")).
			leaf("KafkaTransaction", Variable, class("TransactionState")),
		record(listOf(utf).as("transactional_ids")).leaf("KafkaTransactionContext", Variable, class("ContextState")),
		record(i64.as("next_free_id"), i32.as("last_parallelism")).leaf("KafkaTransactionHint", 12, class("NextTransactionalIdHint")),
	}
}
