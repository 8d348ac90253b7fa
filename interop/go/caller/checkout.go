package main

import (
	"errors"
	"time"

	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/workflow"
	"google.golang.org/protobuf/types/known/timestamppb"
)

type Payment struct {
	Order string `json:"order"`
	Cents int    `json:"cents"`
}

// Checkout calls each operation of the payments service, and returns what it saw.
func Checkout(ctx workflow.Context, endpoint string) (map[string]any, error) {
	seen := map[string]any{}
	payments := workflow.NewNexusClient(endpoint, "payments")
	var options workflow.NexusOperationOptions

	// A synchronous operation and an asynchronous one are called alike.
	var quote struct{ Fee int }
	if err := payments.ExecuteOperation(ctx, "quote", Payment{"go-1", 2500}, options).Get(ctx, &quote); err != nil {
		return nil, err
	}
	var receipt struct{ ID string }
	if err := payments.ExecuteOperation(ctx, "charge", Payment{"go-1", 2500}, options).Get(ctx, &receipt); err != nil {
		return nil, err
	}
	seen["fee"], seen["receipt"] = quote.Fee, receipt.ID

	// A failure keeps its type and details.
	err := payments.ExecuteOperation(ctx, "charge", Payment{"go-2", 500_000}, options).Get(ctx, nil)
	if declined, ok := errors.AsType[*temporal.ApplicationError](err); ok {
		var details struct{ Limit int }
		if err := declined.Details(&details); err != nil {
			return nil, err
		}
		seen["failure"], seen["limit"] = declined.Type(), details.Limit
	}

	// Cancel, and wait for the work to end.
	holdCtx, cancel := workflow.WithCancel(ctx)
	hold := payments.ExecuteOperation(holdCtx, "hold", Payment{"go-3", 2500}, options)
	if err := hold.GetNexusOperationExecution().Get(ctx, nil); err != nil {
		return nil, err
	}
	cancel()
	seen["canceled"] = temporal.IsCanceledError(hold.Get(ctx, nil))

	// After a timeout, the gateway cancels the work.
	brief := workflow.NexusOperationOptions{StartToCloseTimeout: 2 * time.Second}
	err = payments.ExecuteOperation(ctx, "hold", Payment{"go-4", 2500}, brief).Get(ctx, nil)
	seen["timedOut"] = temporal.IsTimeoutError(err)

	// No input and no result, a header (see tenant.go), and a protobuf message.
	if err := payments.ExecuteOperation(ctx, "ping", nil, options).Get(ctx, nil); err != nil {
		return nil, err
	}
	var tenant string
	if err := payments.ExecuteOperation(ctx, "tenant", nil, options).Get(ctx, &tenant); err != nil {
		return nil, err
	}
	var settles *timestamppb.Timestamp
	paid := &timestamppb.Timestamp{Seconds: 1_700_000_000}
	if err := payments.ExecuteOperation(ctx, "settlement", paid, options).Get(ctx, &settles); err != nil {
		return nil, err
	}
	seen["tenant"], seen["settles"] = tenant, settles.Seconds
	return seen, nil
}
