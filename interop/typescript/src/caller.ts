// Runs Checkout once and prints what it saw. Arguments: ADDRESS NAMESPACE ENDPOINT.
import { Client } from '@temporalio/client';
import { NativeConnection, Worker } from '@temporalio/worker';
import { Checkout } from './checkout';

async function main([address, namespace, endpoint]: string[]) {
  const name = 'checkout-typescript';
  const connection = await NativeConnection.connect({ address });
  const worker = await Worker.create({
    connection,
    namespace,
    taskQueue: name,
    workflowsPath: require.resolve('./checkout'),
    interceptors: { workflowModules: [require.resolve('./checkout')] },
    dataConverter: { payloadConverterPath: require.resolve('./protobufs') },
  });
  const client = new Client({ connection, namespace });
  const seen = await worker.runUntil(
    client.workflow.execute(Checkout, { workflowId: name, taskQueue: name, args: [endpoint] }),
  );
  console.log(JSON.stringify(seen));
  await connection.close();
}

void main(process.argv.slice(2));
