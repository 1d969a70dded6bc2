# Temporal's dynamic configuration. Without the first three, each step of a turn waits in a queue.
history.transferProcessorMaxPollRPS: [{ value: 1000 }]
system.enableActivityEagerExecution: [{ value: true }]
system.enableEagerWorkflowStart: [{ value: true }]
# Shares a backlog between tenants.
matching.enableFairness: [{ value: true }]
