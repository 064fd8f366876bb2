// Command devkafka runs one real Kafka broker on loopback, in the foreground.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"stride/internal/rig/broker"
	"stride/internal/rig/child"
)

func main() {
	fetch := flag.Bool("fetch", false, "only fetch Kafka into the cache, and print the directory of its jars")
	dir := flag.String("dir", ".cluster/kafka", "where the broker keeps its data")
	port := flag.Int("port", 9092, "the port for clients, on 127.0.0.1")
	flag.Parse()

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	var err error
	if *fetch {
		err = printJars(ctx)
	} else {
		err = serve(ctx, broker.Options{Dir: *dir, Port: *port})
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "devkafka:", err)
		os.Exit(1)
	}
}

func printJars(ctx context.Context) error {
	jars, err := broker.Fetch(ctx)
	if err == nil {
		fmt.Println(jars)
	}
	return err
}

func serve(ctx context.Context, options broker.Options) error {
	fmt.Println("Starting Kafka. The first run fetches it with Maven.")
	kafka, err := broker.Start(ctx, options)
	if err != nil {
		return err
	}
	defer kafka.Close()
	fmt.Printf("Kafka is ready on %s, with its data in %s. Ctrl-C stops it.\n", kafka.Brokers(), options.Dir)
	select {
	case <-ctx.Done():
		kafka.Stop(0)
		return nil
	case <-kafka.Done(0):
		return errors.New("the broker exited\n" + child.Tail(kafka.Output(0), 20))
	}
}
