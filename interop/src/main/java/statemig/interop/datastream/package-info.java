/**
 * DataStream jobs that are described as data.
 *
 * <p>A {@link statemig.interop.datastream.Scenario} pairs an old job with a new one. Flink runs the
 * old job and writes a savepoint, statemig migrates it, and Flink restores it into the new job, which
 * reports each entry as a line of text. The lines must equal those that the scenario computes in
 * plain Java, without a savepoint and without statemig.
 */
package statemig.interop.datastream;
