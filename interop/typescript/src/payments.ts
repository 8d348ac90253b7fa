import * as nexus from 'nexus-rpc';

type Payment = { order: string; cents: number };

export const Payments = nexus.service('payments', {
  quote: nexus.operation<Payment, { fee: number }>(),
  charge: nexus.operation<Payment, { id: string }>(),
  hold: nexus.operation<Payment, void>(),
  ping: nexus.operation<void, void>(),
  tenant: nexus.operation<void, string>(),
  settlement: nexus.operation<object, { seconds: unknown }>(),
});
