package example;

import com.google.protobuf.Timestamp;
import io.nexusrpc.Operation;
import io.nexusrpc.Service;

@Service(name = "payments")
public interface Payments {
  record Payment(String order, int cents) {}

  record Quote(int fee) {}

  record Receipt(String id) {}

  record Declined(int limit) {}

  @Operation
  Quote quote(Payment payment);

  @Operation
  Receipt charge(Payment payment);

  @Operation
  Void hold(Payment payment);

  @Operation
  void ping();

  @Operation
  String tenant();

  @Operation
  Timestamp settlement(Timestamp paid);
}
