//go:build linux

package main

import (
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
)

// A row compares the time of a subject with that of a reference.
type row struct {
	name               string
	subject, reference work
	maxRatio           float64 // 0: no target
	maxMegabytes       float64 // 0: no target
	optional           bool    // too slow to run unasked
}

// work is one timed command, with the untimed ones around it.
type work struct {
	label   string
	input   input
	prepare []command
	timed   command
	// export leaves a migrated Flink savepoint in bench.out, where timed has not.
	export   []command
	migrates bool
}

// An input is a savepoint of one of the workloads in interop's bench package.
type input struct {
	workload string
	keys     int
}

type bench struct{ options }

func (b bench) folder(in input) string {
	return filepath.Join(b.dir, strconv.Itoa(in.keys), in.workload)
}
func (b bench) savepoint(in input) string { return filepath.Join(b.folder(in), "before") }
func (b bench) scratch() string           { return filepath.Join(b.dir, "scratch") }
func (b bench) out() string               { return filepath.Join(b.scratch(), "out") }

func (b bench) table() []row {
	of := func(workload string) input { return input{workload, b.keys} }
	bulk, tenTimes := of("bulk"), input{"bulk", 10 * b.keys}
	copying, migrating := b.copying(bulk), b.migrating(bulk)
	oneStream := b.reading(of("one-stream"), "migrate", "--dry-run")
	return []row{
		{name: "migrate", subject: migrating, reference: copying, maxRatio: 1.5, maxMegabytes: 64},
		{name: "in-place", subject: b.inPlace(bulk), reference: copying, maxRatio: 1.5, maxMegabytes: 64},
		{name: "dry-run", subject: b.reading(bulk, "migrate", "--dry-run"), reference: copying, maxRatio: 0.5},
		{name: "scan", subject: b.reading(bulk, "inspect", "--scan"), reference: copying, maxRatio: 0.5},
		{name: "check", subject: b.reading(bulk, "check"), reference: copying, maxRatio: 0.05},
		{name: "inspect", subject: b.reading(bulk, "inspect"), reference: copying, maxRatio: 0.05},
		{name: "snappy", subject: b.migrating(of("snappy")), reference: copying, maxRatio: 2, maxMegabytes: 128},
		{name: "deep", subject: b.migrating(of("row-keys")), reference: b.copying(of("row-keys")), maxRatio: 2, maxMegabytes: 128},
		{name: "to-pebble", subject: b.converting(bulk), reference: copying, maxMegabytes: 128},
		{name: "pebble", subject: b.inPebble(bulk), reference: copying, maxRatio: 2, maxMegabytes: 128},
		{name: "native", subject: b.migrating(of("native")), reference: copying, maxRatio: 3, maxMegabytes: 128},
		{name: "one-stream", subject: oneStream.on("0,1"), reference: oneStream.on("0"), maxRatio: 1 / 1.7},
		{name: "peer", subject: migrating, reference: b.peer(bulk), maxRatio: 1.0 / 20, optional: true},
		{name: "migrate-10x", subject: b.migrating(tenTimes), reference: migrating, maxRatio: 11, maxMegabytes: 64, optional: true},
		{name: "check-10x", subject: b.reading(tenTimes, "check"), reference: copying, maxRatio: 0.05, optional: true},
		b.shape("fields", 500), b.shape("elements", 1_000_000), b.shape("groups", 32_768), b.shape("subtasks", 2000), b.shape("inline", 500),
	}
}

// shapePrefix marks the workloads that ./shapes writes. Their keys is the size of the shape.
const shapePrefix = "shape-"

// shape compares a shape with itself at a quarter of the size: time must grow no faster than size.
func (b bench) shape(name string, size int) row {
	name = shapePrefix + name
	whole, quarter := b.migrating(input{name, size}), b.migrating(input{name, size / 4})
	whole.migrates, quarter.migrates, quarter.label = false, false, "a quarter of the size"
	return row{name: name, subject: whole, reference: quarter, maxRatio: 4.4, optional: true}
}

func rowNames(optional bool) (names []string) {
	for _, r := range (bench{}).table() {
		if r.optional == optional {
			names = append(names, r.name)
		}
	}
	return names
}

// statemig runs a subcommand on a savepoint, with the input's schema where the subcommand takes one.
func (b bench) statemig(in input, subcommand, savepoint string, more ...string) command {
	args := append([]string{b.binary, subcommand, savepoint}, more...)
	if subcommand == "migrate" || subcommand == "check" {
		arming := "--evolve"
		if in.workload == "row-keys" {
			arming = "--deep"
		}
		args = append(args, "--schema", filepath.Join(b.folder(in), "schema.yaml"), arming)
	}
	return command{args: args}
}

func (b bench) copying(in input) work {
	// A file system that shares blocks between copies would do no work at all.
	script := `cp -r --reflink=never "$1" "$2" && sync`
	return work{label: "cp -r, sync", input: in, timed: command{args: []string{"sh", "-c", script, "sh", b.savepoint(in), b.out()}}}
}

func (b bench) reading(in input, subcommand string, more ...string) work {
	return work{label: subcommand, input: in, timed: b.statemig(in, subcommand, b.savepoint(in), more...)}
}

func (b bench) migrating(in input) work {
	w := b.reading(in, "migrate", "--out", b.out())
	w.migrates = true
	return w
}

func (b bench) inPlace(in input) work {
	return work{input: in, prepare: []command{b.copying(in).timed}, timed: b.statemig(in, "migrate", b.out()), migrates: true}
}

func (b bench) pebble() string { return filepath.Join(b.scratch(), "pebble") }

func (b bench) converting(in input) work {
	return b.reading(in, "convert", b.pebble(), "--to", "pebble")
}

func (b bench) inPebble(in input) work {
	return work{
		input:    in,
		prepare:  []command{b.converting(in).timed},
		timed:    b.statemig(in, "migrate", b.pebble()),
		export:   []command{b.statemig(in, "convert", b.pebble(), b.out(), "--to", "canonical")},
		migrates: true,
	}
}

func (b bench) peer(in input) work {
	jvm := fmt.Sprintf("-XX:+UseParallelGC -Xms%s -Xmx%[1]s -Dinterop.managed-memory=4g -Dinterop.slots=%d", b.peerHeap, cores())
	timed := flink(jvm, "bench.StateProcessorJob", b.peerBackend, b.savepoint(in), b.out())
	return work{label: "State Processor API, " + b.peerBackend, input: in, timed: timed, migrates: true}
}

// on confines the timed command to a list of cores.
func (w work) on(cores string) work {
	w.label += " on core " + cores
	w.timed.args = slices.Concat([]string{"taskset", "-c", cores}, w.timed.args)
	return w
}
