// Caller runs Checkout once and prints what it saw. Arguments: ADDRESS NAMESPACE ENDPOINT.
package main

import (
	"context"
	"encoding/json"
	"fmt"
	"log"
	"log/slog"
	"os"

	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/interceptor"
	sdklog "go.temporal.io/sdk/log"
	"go.temporal.io/sdk/worker"
)

const name = "checkout-go"

func main() {
	if len(os.Args) != 4 {
		log.Fatal("usage: caller ADDRESS NAMESPACE ENDPOINT")
	}
	if err := run(context.Background(), os.Args[1], os.Args[2], os.Args[3]); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context, address, namespace, endpoint string) error {
	logger := sdklog.NewStructuredLogger(slog.Default())
	c, err := client.Dial(client.Options{HostPort: address, Namespace: namespace, Logger: logger})
	if err != nil {
		return err
	}
	defer c.Close()

	w := worker.New(c, name, worker.Options{Interceptors: []interceptor.WorkerInterceptor{&tenant{}}})
	w.RegisterWorkflow(Checkout)
	if err := w.Start(); err != nil {
		return err
	}
	defer w.Stop()

	options := client.StartWorkflowOptions{ID: name, TaskQueue: name}
	checkout, err := c.ExecuteWorkflow(ctx, options, Checkout, endpoint)
	if err != nil {
		return err
	}
	var seen json.RawMessage
	if err := checkout.Get(ctx, &seen); err != nil {
		return err
	}
	fmt.Println(string(seen))
	return nil
}
