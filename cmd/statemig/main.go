// Command statemig checks and migrates the state in Apache Flink savepoints, without a JVM.
package main

import (
	"context"
	"os"
	"os/signal"
	"syscall"
)

// version is set by release builds.
var version = ""

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	// After the first signal the run cleans up. A second one ends it at once, which is as safe as a crash.
	context.AfterFunc(ctx, stop)
	os.Exit(execute(ctx, os.Args[1:], os.Stdin, os.Stdout, os.Stderr))
}
