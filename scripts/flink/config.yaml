jobmanager.rpc.address: localhost
taskmanager.host: localhost

# A job goes on after a worker dies. The delay outlasts --environment_cache_millis, or else Beam
# would hand the work to the dead Python process again.
restart-strategy.type: fixed-delay
restart-strategy.fixed-delay.attempts: 3
restart-strategy.fixed-delay.delay: 12 s
heartbeat.interval: 2 s

# Only then does Beam keep a Python worker from one stage to the next.
classloader.resolve-order: parent-first

# Preprocessing has dozens of small exchanges open at once, and each would take 512 buffers.
taskmanager.network.sort-shuffle.min-buffers: 16

# Flink's shell scripts derive these from one total; started without them, it needs each.
taskmanager.numberOfTaskSlots: 1
taskmanager.cpu.cores: 1
taskmanager.memory.framework.heap.size: 128m
taskmanager.memory.framework.off-heap.size: 128m
taskmanager.memory.jvm-metaspace.size: 256m
taskmanager.memory.jvm-overhead.max: 192m
taskmanager.memory.jvm-overhead.min: 192m
taskmanager.memory.managed.size: 128m
taskmanager.memory.network.max: 128m
taskmanager.memory.network.min: 128m
taskmanager.memory.task.heap.size: 768m
taskmanager.memory.task.off-heap.size: 0m
