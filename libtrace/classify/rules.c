/* SPDX-License-Identifier: MIT */
/* What vendors call things. To teach profkit a name, add a row here. */
#include "libtrace/classify/rules.h"

/* clang-format off */
#define HOST(kind, traits) .is = { kind, traits, { 0 }, 0 }
#define DEVICE(kind) HOST(kind, PK_ON_DEVICE)
#define KERNEL HOST(PK_KERNEL, PK_ON_DEVICE | PK_IS_KERNEL)
#define COLLECTIVE(library, traits) .is = { PK_COLLECTIVE, traits, { library }, PK_UNKNOWN_OPERATION }
#define ENQUEUER(library) .is = { PK_OTHER, PK_ENQUEUES, { library }, PK_UNKNOWN_OPERATION }
#define MARKER(kind) .is = { PK_STEP_MARKER, 0, { kind }, 0 }

#define XLA_COLLECTIVES "all-reduce*|all-gather*|reduce-scatter*|all-to-all*|collective-*|send*|recv*"

const struct pk_rule pk_rules[] = {
	/* XLA states what each operation is. A loop only encloses work. */
	{ "kernel|", NULL, DEVICE(PK_DEVICE_NOTE), "\"hlo_category\"", "while|conditional|call" },
	{ "kernel|", NULL, DEVICE(PK_COPY), "\"hlo_category\"", "copy-start|copy-done" },
	{ "kernel|", NULL, COLLECTIVE(PK_XLA, PK_ON_DEVICE | PK_IS_KERNEL), "\"hlo_category\"", XLA_COLLECTIVES },
	{ "kernel|", NULL, .is = { PK_KERNEL, PK_ON_DEVICE | PK_IS_KERNEL, { PK_XLA }, 0 }, "\"kernel_details\"" },

	/* Kineto's categories, today's and those of 2021, which profkit's own readers write too. */
	{ "kernel|mtia_ccp_events", NULL, KERNEL },
	{ "gpu_graph", NULL, DEVICE(PK_GRAPH) },
	{ "gpu_memcpy|memcpy|memory_copy", "*Pageable*", HOST(PK_COPY, PK_ON_DEVICE | PK_PAGEABLE) },
	{ "gpu_memcpy|", NULL, HOST(PK_COPY, PK_ON_DEVICE | PK_PAGEABLE), "\"memcpy_details\"", "*pageable*" },
	{ "gpu_memcpy|memcpy|memory_copy", NULL, DEVICE(PK_COPY) },
	{ "gpu_memset|memset", NULL, DEVICE(PK_FILL) },
	{ "hccl_task", "Notify_Wait", DEVICE(PK_DEVICE_WAIT) },
	{ "gpu_user_annotation|cuda_sync|gpu_op|npu_task|hccl_task", NULL, DEVICE(PK_DEVICE_NOTE) },
	{ "python_function", NULL, HOST(PK_PYTHON, PK_IS_FRAME) },
	{ "cpu_op|operator", NULL, HOST(PK_OPERATOR, 0) },
	{ "trace", "PyTorch Profiler*", HOST(PK_PROFILER_SPAN, 0) },
	{ "cpu_instant_event|host|", "[memory]|MemoryAllocation|MemoryDeallocation", HOST(PK_MEMORY_SAMPLE, 0) },
	{ "os_runtime", NULL, HOST(PK_OTHER, PK_IS_FRAMEWORK) },
	{ "marker*", NULL, HOST(PK_OTHER, 0) },
	{ "rccl*", NULL, ENQUEUER(PK_NCCL) },
	{ "*runtime*|*_driver|api|*_api*", NULL, HOST(PK_RUNTIME_CALL, 0) },
	{ "gc", NULL, HOST(PK_GC, 0) },
	{ NULL, NULL, MARKER(PK_MARKER_ARGUMENT), "\"step_num\"", "#" },

	/* Ascend's JSON. The tasks that are no kernels copy, wait and signal. Some releases call all "Other". */
	{ "", "MEMCPY*|MEMSET*|EVENT_*|NOTIFY_*|PROFIL*|STREAM_*|MODEL_*|LABEL_*|REDUCE_ASYNC*|*_SQE",
	  DEVICE(PK_DEVICE_NOTE), "\"Task Type\"", "Other" },
	{ "", NULL, KERNEL, "\"Task Type\"", "AI_*|AIV*|AIC*|MIX_AI*|DSA*|DVPP*|KERNEL_AI*|KERNEL_MIX*|FFTS_PLUS*|Other" },
	{ "", NULL, DEVICE(PK_DEVICE_NOTE), "\"Task Type\"" },
	{ "", "Notify_Wait", DEVICE(PK_DEVICE_WAIT), "\"dst rank\"" },
	{ "", "Computing", HOST(PK_STATED_COMPUTE, 0) },
	{ "", "Communication", HOST(PK_STATED_COMMUNICATION, 0) },
	{ "", "AscendCL@*|Runtime@*|Node@*", HOST(PK_RUNTIME_CALL, 0) },

	/* rocprof, which with --hip-trace names what is no kernel after its kind of command. */
	{ "", NULL, KERNEL, "\"KernelName\"" },
	{ "", "CopyHostTo*|CopyDeviceTo*|CopyBufferTo*|CopyImage*", DEVICE(PK_COPY), "\"dev-id\"" },
	{ "", "FillBuffer*|FillImage*", DEVICE(PK_FILL), "\"dev-id\"" },
	{ "", "Marker|InternalMarker|Barrier|<barrier packet>|Unknown command type|StreamWait|StreamWrite",
	  DEVICE(PK_DEVICE_NOTE), "\"dev-id\"" },
	{ "", NULL, KERNEL, "\"dev-id\"" },
	{ "", "hip*|__hip*", HOST(PK_RUNTIME_CALL, 0), "\"BeginNs\"" },

	/* JAX and TensorFlow. */
	{ "", NULL, DEVICE(PK_COPY), "\"memcpy_details\"" },
	{ "", NULL, DEVICE(PK_FILL), "\"memset_details\"" },
	{ "host|", "psum*|" XLA_COLLECTIVES, COLLECTIVE(PK_XLA, 0), "\"hlo_op\"" },
	{ "host|", NULL, HOST(PK_OPERATOR, 0), "\"hlo_op\"" },
	{ "host|", "$*", HOST(PK_PYTHON, PK_IS_FRAME) },
	{ 0 }
};

_Static_assert(PK_COUNT(pk_rules) <= PK_MAX_RULES, "a category's rules fit a mask");

const struct pk_name_rule pk_runtime_calls[] = {
	{ "*GraphLaunch*", HOST(PK_GRAPH_LAUNCH, 0) },
	{ "*LaunchKernel*|*LaunchCoop*|*KernelLaunch*|*Launch|launch|Node@launch", HOST(PK_LAUNCH, 0) },
	{ "*Memcpy*Async*", HOST(PK_RUNTIME_CALL, 0) },
	{ "*Synchronize*|*Memcpy*|urQueueFinish|urEventWait", HOST(PK_SYNC, 0) },
	{ "*Malloc*|*Alloc*|*Free*|*HostRegister*|*MemCreate*|*MemMap*|*MemUnmap*|*MemRelease*|*MemSetAccess*",
	  HOST(PK_ALLOCATION, 0) },
	{ 0 }
};

const struct pk_name_rule pk_frames[] = {
	{ "Python GC*|<built-in function collect>", HOST(PK_GC, PK_IS_FRAME) },
	{ "*dataloader.py(#): __next__", HOST(PK_DATA_LOADER, PK_IS_FRAME | PK_IS_FRAMEWORK) },
	{ "<*|torch/*|torch_npu/*|nn.Module: *|threading.py*|contextlib.py*|multiprocessing/*|runpy.py*|typing.py*|$builtins *",
	  HOST(PK_PYTHON, PK_IS_FRAME | PK_IS_FRAMEWORK) },
	{ "*/torch/*", HOST(PK_PYTHON, PK_IS_FRAME | PK_IS_FRAMEWORK) },
	{ 0 }
};

/* These keep the kind and the traits that their category gave, unless the row has a kind. */
const struct pk_name_rule pk_host_slices[] = {
	{ "ProfilerStep\\##", MARKER(PK_MARKER_PYTORCH) },
	{ "Iteration #", MARKER(PK_MARKER_MSPROF) },
	{ "execute_*", MARKER(PK_MARKER_VLLM) },
	{ "step[*", MARKER(PK_MARKER_SGLANG) },

	{ "gloo:*", COLLECTIVE(PK_GLOO, 0) },
	{ "hcom_*", COLLECTIVE(PK_HCCL, 0) },
	{ "MPI_All*|MPI_Barrier*|MPI_Bcast*|MPI_Reduce*|MPI_Gather*|MPI_Scatter*|MPI_Send*|MPI_Ssend*|MPI_Recv*|MPI_Wait*",
	  COLLECTIVE(PK_MPI, 0) },
	/* These end when the work is queued. */
	{ "nccl:*|xccl:*|record_param_comms|ncclAll*|ncclReduce*|ncclBroadcast*|ncclSend*|ncclRecv*|ncclGroupEnd*",
	  ENQUEUER(PK_NCCL) },
	{ "_c#d_functional::wait*|c#d_functional::wait*|c#d::wait*", HOST(PK_SYNC, 0) },
	{ "c#d::*", ENQUEUER(PK_NO_LIBRARY) },

	{ "aten::*", HOST(PK_OPERATOR, 0) },
	{ "autograd::engine::evaluate_function*", HOST(PK_OPERATOR, PK_WRAPS) },
	{ "enumerate(DataLoader)*|*DataLoaderIter.__next__*|IteratorGetNext*", HOST(PK_DATA_LOADER, 0) },
	{ "Python GC*", HOST(PK_GC, 0) },
	{ "* (dynamo_timed)|XlaCompile*|backend_compile*", HOST(PK_COMPILE, 0) },
	{ "*, op_id = #*", HOST(PK_OPERATOR, 0) },
	/* MindSpore ends the name of every operator so. */
	{ "*AllReduce-op#*|*AllGather-op#*|*ReduceScatter-op#*|*Broadcast-op#*|*AllToAll*-op#*|*Send-op#*|*Receive-op#*",
	  COLLECTIVE(PK_HCCL, 0) },
	{ 0 }
};

const struct pk_word_rule pk_communicating_kernels[] = {
	/* Inductor names a kernel after all that it was fused from. */
	{ "tritonpoi|tritonred|tritonper|tritontem|tritonfor", .library = PK_NO_LIBRARY },
	{ "rcclmainkernel|mscclkernel", PK_NCCL, PK_ANY_OPERATION },
	{ "ncclkernel|nccldevkernel|ncclsym|rcclgenerickernel", PK_NCCL, PK_UNKNOWN_OPERATION },
	{ "hcom", PK_HCCL, PK_UNKNOWN_OPERATION },
	{ "oneccl", PK_CUSTOM_KERNEL, PK_ANY_OPERATION },
	{ "deepep*dispatch|deepep*combine|deepep*cachednotify|dpskep*dispatch|dpskep*combine|dpskep*cachednotify",
	  PK_CUSTOM_KERNEL, PK_ALL_TO_ALL },
	{ "allreduce|allgather|reducescatter|alltoall|crossdevicereduce", .library = PK_CUSTOM_KERNEL },
	{ 0 }
};

const struct pk_word_rule pk_operations[] = {
	{ "allreduce|crossdevicereduce|psum", .operation = PK_ALL_REDUCE },
	{ "allgather", .operation = PK_ALL_GATHER },
	{ "reducescatter", .operation = PK_REDUCE_SCATTER },
	{ "barrier", .operation = PK_BARRIER },
	{ "alltoall", .operation = PK_ALL_TO_ALL },
	{ "sendrecv|collectivepermute", .operation = PK_SEND_OR_RECEIVE },
	{ "send|ssend", .operation = PK_SEND },
	{ "recv|receive", .operation = PK_RECEIVE },
	{ "broadcast|bcast", .operation = PK_BROADCAST },
	/* oneCCL builds every operation from kernels that are named so. */
	{ "onecclreducebase", .operation = PK_ANY_OPERATION },
	{ "reduce", .operation = PK_REDUCE },
	{ "gather", .operation = PK_GATHER },
	{ "scatter", .operation = PK_SCATTER },
	{ "generic", .operation = PK_ANY_OPERATION },
	{ 0 }
};
/* clang-format on */
