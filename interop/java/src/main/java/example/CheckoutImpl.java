package example;

import com.google.protobuf.Timestamp;
import example.Payments.Declined;
import example.Payments.Payment;
import io.temporal.failure.ApplicationFailure;
import io.temporal.failure.CanceledFailure;
import io.temporal.failure.NexusOperationFailure;
import io.temporal.failure.TimeoutFailure;
import io.temporal.workflow.NexusOperationOptions;
import io.temporal.workflow.NexusServiceOptions;
import io.temporal.workflow.Workflow;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.Map;

public class CheckoutImpl implements Checkout {
  @Override
  public Map<String, Object> run(String endpoint) {
    var seen = new LinkedHashMap<String, Object>();
    var options = NexusServiceOptions.newBuilder().setEndpoint(endpoint);
    var payments = Workflow.newNexusServiceStub(Payments.class, options.build());

    // A synchronous operation and an asynchronous one are called alike.
    seen.put("fee", payments.quote(new Payment("java-1", 2500)).fee());
    seen.put("receipt", payments.charge(new Payment("java-1", 2500)).id());

    // A failure keeps its type and details.
    try {
      payments.charge(new Payment("java-2", 500_000));
    } catch (NexusOperationFailure error) {
      if (!(error.getCause() instanceof ApplicationFailure declined)) throw error;
      seen.put("failure", declined.getType());
      seen.put("limit", declined.getDetails().get(Declined.class).limit());
    }

    // Cancel, and wait for the work to end.
    try {
      Workflow.newCancellationScope(scope -> {
        var hold = Workflow.startNexusOperation(payments::hold, new Payment("java-3", 2500));
        hold.getExecution().get();
        scope.cancel();
        hold.getResult().get();
      }).run();
    } catch (NexusOperationFailure error) {
      seen.put("canceled", error.getCause() instanceof CanceledFailure);
    }

    // After a timeout, the gateway cancels the work.
    options.setOperationOptions(
        NexusOperationOptions.newBuilder().setStartToCloseTimeout(Duration.ofSeconds(2)).build());
    try {
      Workflow.newNexusServiceStub(Payments.class, options.build()).hold(new Payment("java-4", 2500));
    } catch (NexusOperationFailure error) {
      seen.put("timedOut", error.getCause() instanceof TimeoutFailure);
    }

    // No input and no result, a header (see Tenant.java), and a protobuf message.
    payments.ping();
    seen.put("tenant", payments.tenant());
    var paid = Timestamp.newBuilder().setSeconds(1_700_000_000).build();
    seen.put("settles", payments.settlement(paid).getSeconds());
    return seen;
  }
}
