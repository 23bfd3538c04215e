package parseserver_test

import (
	"context"
	"log"
	"log/slog"
	"os"
	"os/signal"

	"github.com/gangsaw/gangsaw/parseserver"
)

// A program lends two of its machine's processors to a farm, until it is interrupted.
func Example() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	server, err := parseserver.Listen(ctx, parseserver.Config{
		Address: "10.0.0.2:9987",
		Workers: 2,
		Secret:  os.Getenv("GANGSAW_SECRET"),
		Gossip:  "10.0.0.2:7946",
		Join:    []string{"10.0.0.1:7946"},
		Log:     slog.Default(),
	})
	if err == nil {
		err = server.Serve(ctx)
	}
	if err != nil {
		log.Print(err)
	}
}
