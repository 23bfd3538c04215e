package coordinator_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"strings"

	"github.com/gangsaw/gangsaw/coordinator"
)

func ExampleLoadSettings() {
	settings, err := coordinator.LoadSettings("", "log.columns.order=int")
	fmt.Println(settings.Columns, err)

	_, err = coordinator.LoadSettings("", "log.columns.order")
	fmt.Println(err)
	// Output:
	// [{order int}] <nil>
	// the override "log.columns.order" has no value; write it as KEY=VALUE
}

func ExampleBuild() {
	dir, err := os.MkdirTemp("", "example")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(dir)

	settings, _ := coordinator.LoadSettings("") // the defaults
	settings.Database.Directory = dir
	settings.Sources, _ = coordinator.Paths("-")
	input := `192.0.2.1 - - [10/Mar/2025:10:00:01 +0000] "GET / HTTP/1.1" 200 512` + "\n"

	summary, err := coordinator.Build(context.Background(), coordinator.Options{Settings: settings, Stdin: strings.NewReader(input)})
	fmt.Println(summary.Records, summary.Rejected, err)
	// Output: 1 0 <nil>
}

func ExampleSession_Submit() {
	dir, err := os.MkdirTemp("", "example")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(dir)

	ctx := context.Background()
	settings, _ := coordinator.LoadSettings("")
	settings.Database.Directory = dir
	session, err := coordinator.Open(ctx, coordinator.Options{Settings: settings})
	if err != nil {
		fmt.Println(err)
		return
	}
	defer session.Close()

	receipt, err := session.Submit(ctx, coordinator.Batch{Source: "app", Format: "json", Text: []byte(`{"msg":"started"}`)})
	if err != nil {
		fmt.Println(err)
		return
	}
	counts, err := receipt.Wait(ctx)
	fmt.Println(counts.Records, err)
	// Output: 1 <nil>
}
