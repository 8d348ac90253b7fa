endpoints:
  - name: orders
    target:
      type: workflow
      operations:
        orders/ship:
          workflow: Ship
          task_queue: go-q
          id: "ship-{order_id}"
