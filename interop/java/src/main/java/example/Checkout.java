package example;

import io.temporal.workflow.WorkflowInterface;
import io.temporal.workflow.WorkflowMethod;
import java.util.Map;

@WorkflowInterface
public interface Checkout {
  /** Calls each operation of the payments service, and returns what it saw. */
  @WorkflowMethod
  Map<String, Object> run(String endpoint);
}
