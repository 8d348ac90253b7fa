package example;

import com.fasterxml.jackson.annotation.JsonIgnoreProperties;
import com.google.protobuf.Timestamp;
import io.nexusrpc.Operation;
import io.nexusrpc.Service;

@Service(name = "payments")
public interface Payments {
  record Payment(String order, int cents) {}

  @JsonIgnoreProperties(ignoreUnknown = true)
  record Quote(int fee) {}

  @JsonIgnoreProperties(ignoreUnknown = true)
  record Receipt(String id) {}

  @JsonIgnoreProperties(ignoreUnknown = true)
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
