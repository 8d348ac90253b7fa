// Calls payments with the folder `api`, which @hey-api/openapi-ts has generated.

import * as api from "./api";
import { client } from "./api/client.gen";

client.setConfig({ baseUrl: process.argv[2] });

async function main() {
  const body = { order: "generated-ts-1", cents: 2500 };
  const quote = (await api.paymentsQuote({ body })).data as api.Quote;

  const outcomeOf = (token: string) =>
    api.getOperationResult({ path: { token }, query: { wait: "30s" } });
  const started = (await api.paymentsCharge({ body })).data as api.NexusOperationInfo;
  const receipt = (await outcomeOf(started.token)).data as api.Receipt;

  const declined = await api.paymentsCharge({
    body: { order: "generated-ts-2", cents: 500_000 },
    headers: { Prefer: "wait=30" },
  });

  const hold = await api.paymentsHold({ body: { order: "generated-ts-3", cents: 1 } });
  const { token } = hold.data as api.NexusOperationInfo;
  await api.paymentsHoldCancel({ headers: { "Nexus-Operation-Token": token } });
  const canceled = await outcomeOf(token);

  const [causes, state] = [declined.error?.details?.causes, canceled.error?.details?.state];
  console.log(JSON.stringify([quote.fee, receipt.id, causes, state]));
}

main();
