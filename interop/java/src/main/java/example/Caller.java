package example;

import io.temporal.client.WorkflowClient;
import io.temporal.client.WorkflowClientOptions;
import io.temporal.client.WorkflowOptions;
import io.temporal.serviceclient.WorkflowServiceStubs;
import io.temporal.serviceclient.WorkflowServiceStubsOptions;
import io.temporal.worker.WorkerFactory;
import io.temporal.worker.WorkerFactoryOptions;

/** Runs Checkout once and prints what it saw. Arguments: ADDRESS NAMESPACE ENDPOINT. */
public class Caller {
  private static final String NAME = "checkout-java";

  public static void main(String[] args) {
    var service = WorkflowServiceStubs.newServiceStubs(
        WorkflowServiceStubsOptions.newBuilder().setTarget(args[0]).build());
    var client = WorkflowClient.newInstance(
        service, WorkflowClientOptions.newBuilder().setNamespace(args[1]).build());
    var workers = WorkerFactory.newInstance(
        client, WorkerFactoryOptions.newBuilder().setWorkerInterceptors(new Tenant()).build());
    workers.newWorker(NAME).registerWorkflowImplementationTypes(CheckoutImpl.class);
    workers.start();
    try {
      var options = WorkflowOptions.newBuilder().setWorkflowId(NAME).setTaskQueue(NAME).build();
      System.out.println(client.newWorkflowStub(Checkout.class, options).run(args[2]));
    } finally {
      workers.shutdownNow();
      service.shutdownNow();
    }
  }
}
