// Worker is an ordinary Temporal worker, which knows nothing of Nexus or of the gateway.
// Arguments: ADDRESS NAMESPACE. orders.yaml puts its workflow behind an endpoint.
package main

import (
	"log"
	"os"
	"time"

	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/worker"
	"go.temporal.io/sdk/workflow"
)

type Order struct {
	ID       string `json:"order_id"`
	Country  string `json:"country"`
	HoldDays int    `json:"hold_days"`
}

type Shipment struct {
	Tracking string `json:"tracking"`
}

func Ship(ctx workflow.Context, order Order) (*Shipment, error) {
	if order.Country == "AQ" {
		details := map[string]string{"country": order.Country}
		return nil, temporal.NewApplicationError("No carrier goes there", "NoCarrier", details)
	}
	if err := workflow.Sleep(ctx, time.Duration(order.HoldDays)*24*time.Hour); err != nil {
		return nil, err
	}
	return &Shipment{Tracking: order.Country + "-" + order.ID}, nil
}

func main() {
	if len(os.Args) != 3 {
		log.Fatal("usage: worker ADDRESS NAMESPACE")
	}
	c, err := client.Dial(client.Options{HostPort: os.Args[1], Namespace: os.Args[2]})
	if err != nil {
		log.Fatal(err)
	}
	defer c.Close()

	w := worker.New(c, "go-q", worker.Options{})
	w.RegisterWorkflow(Ship)
	if err := w.Run(worker.InterruptCh()); err != nil {
		log.Fatal(err)
	}
}
