// Command hark runs Kafka listeners from a folder of handlers, and reads,
// writes and steers topics from a shell. Run "hark help" for its commands.
package main

import (
	"context"
	"os"
	"os/signal"
	"syscall"

	"github.com/hark/hark/internal/cli"
)

func main() {
	os.Exit(cli.Main(context.Background(), os.Args[1:], cli.Process{
		Stdin:   os.Stdin,
		Stdout:  os.Stdout,
		Stderr:  os.Stderr,
		Environ: os.Environ(),
		Stops:   notify(os.Interrupt, syscall.SIGTERM),
		Reloads: func() <-chan os.Signal { return notify(syscall.SIGHUP) },
	}))
}

func notify(signals ...os.Signal) <-chan os.Signal {
	received := make(chan os.Signal, 2)
	signal.Notify(received, signals...)
	return received
}
