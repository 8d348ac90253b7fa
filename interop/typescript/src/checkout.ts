import { NexusOperationFailure } from '@temporalio/common';
import * as wf from '@temporalio/workflow';
import { Payments } from './payments';
import { Timestamp } from './protobufs';

/** Calls each operation of the payments service, and returns what it saw. */
export async function Checkout(endpoint: string) {
  const seen: Record<string, unknown> = {};
  const payments = wf.createNexusServiceClient({ service: Payments, endpoint });

  // A synchronous operation and an asynchronous one are called alike.
  seen.fee = (await payments.executeOperation('quote', { order: 'typescript-1', cents: 2500 })).fee;
  seen.receipt = (await payments.executeOperation('charge', { order: 'typescript-1', cents: 2500 })).id;

  // A failure keeps its type and details.
  try {
    await payments.executeOperation('charge', { order: 'typescript-2', cents: 500_000 });
  } catch (error) {
    if (!(error instanceof NexusOperationFailure && error.cause instanceof wf.ApplicationFailure)) throw error;
    seen.failure = error.cause.type;
    seen.limit = (error.cause.details?.[0] as { limit: number }).limit;
  }

  // Cancel, and wait for the work to end.
  const scope = new wf.CancellationScope();
  const hold = await scope.run(() => payments.startOperation('hold', { order: 'typescript-3', cents: 2500 }));
  scope.cancel();
  seen.canceled = await hold.result().catch(wf.isCancellation);

  // After a timeout, the gateway cancels the work.
  seen.timedOut = await payments
    .executeOperation('hold', { order: 'typescript-4', cents: 2500 }, { startToCloseTimeout: '2s' })
    .catch((error) => error.cause instanceof wf.TimeoutFailure);

  // No input and no result, a header (see `interceptors`), and a protobuf message.
  await payments.executeOperation('ping', undefined);
  seen.tenant = await payments.executeOperation('tenant', undefined);
  const paid = Timestamp.create({ seconds: 1_700_000_000 });
  seen.settles = Number((await payments.executeOperation('settlement', paid)).seconds);
  return seen;
}

/** Adds a header to each Nexus call. In this SDK only an interceptor can. */
export const interceptors: wf.WorkflowInterceptorsFactory = () => ({
  outbound: [
    { startNexusOperation: (input, next) => next({ ...input, headers: { ...input.headers, Tenant: 'acme' } }) },
  ],
});
