"""The functions of Warp's library that wrap the CUDA runtime, as its native/warp.h declares them."""

import ctypes
from typing import Any

from .stand_in import cuda

_CURRENT_STREAM = 2**64 - 1
_ANY_DIRECTION = 4  # cudaMemcpyDefault
_ATTACH_GLOBAL = _FREE_ON_LAUNCH = 1
_MOST_SHARED_BYTES = 97  # cudaDevAttrMaxSharedMemoryPerBlockOptin


def _answer(function: str, *arguments: int, at: int = 0) -> int:
    """What the function writes through the pointer that it takes in that position. 0 if it fails."""
    result = ctypes.c_uint64()
    cuda(function, *arguments[:at], ctypes.addressof(result), *arguments[at:])
    return result.value


class Runtime:
    def __init__(self, library: Any) -> None:
        self._library = library
        self._stream = 0
        self._captured_by_others: set[int] = set()

    def current_stream(self) -> int:
        return self._stream

    def _or_current(self, stream: int) -> int:
        return self._stream if stream == _CURRENT_STREAM else stream

    def wp_cuda_context_get_device_ordinal(self, context: int) -> int:
        return 0

    def wp_cuda_context_is_primary(self, context: int) -> bool:
        return bool(context == self._library.wp_cuda_device_get_primary_context(0))

    def wp_cuda_context_check(self, context: int) -> int:
        return cuda("cudaGetLastError" if self.wp_cuda_stream_is_capturing(self._stream) else "cudaDeviceSynchronize")

    def wp_cuda_context_get_stream(self, context: int) -> int | None:
        return self._stream or None

    def wp_cuda_context_set_stream(self, context: int, stream: int, follows_the_last: int) -> None:
        if follows_the_last and self._stream:
            event = _answer("cudaEventCreate")
            cuda("cudaEventRecord", event, self._stream)
            cuda("cudaStreamWaitEvent", stream, event, 0)
            cuda("cudaEventDestroy", event)
        self._stream = stream

    def wp_cuda_get_max_shared_memory(self, context: int) -> int:
        return _answer("cudaDeviceGetAttribute", _MOST_SHARED_BYTES, 0)

    def wp_cuda_load_module(self, context: int, path: bytes) -> int | None:
        text = ctypes.create_string_buffer(path)
        cuda("cuCtxPushCurrent_v2", context)
        module = _answer("cuModuleLoad", ctypes.addressof(text))
        _answer("cuCtxPopCurrent_v2")
        return module or None

    def wp_cuda_unload_module(self, context: int, module: int) -> None:
        """A graph may still hold its kernels."""

    def wp_alloc_pinned(self, size: int, tag: int) -> int:
        return _answer("cudaMallocHost", size)

    def wp_alloc_device_default(self, context: int, size: int, tag: int) -> int:
        return _answer("cudaMalloc", size)

    def wp_alloc_device_async(self, context: int, size: int, stream: int, tag: int) -> int:
        return _answer("cudaMallocAsync", size, self._or_current(stream))

    def wp_alloc_device_managed(self, context: int, size: int, tag: int) -> int:
        return _answer("cudaMallocManaged", size, _ATTACH_GLOBAL)

    def wp_free_pinned(self, address: int) -> None:
        if not self.wp_cuda_stream_is_capturing(self._stream):
            cuda("cudaFreeHost", address)

    def wp_free_device_default(self, context: int, address: int) -> None:
        if not self.wp_cuda_stream_is_capturing(self._stream):
            cuda("cudaFree", address)

    def wp_free_device_async(self, context: int, address: int, node: int) -> None:
        if not self.wp_cuda_stream_is_capturing(self._stream):
            cuda("cudaFreeAsync", address, 0)  # Warp uses the null stream, which waits for its own

    def wp_memcpy_d2d(self, context: int, target: int, source: int, size: int, stream: int) -> bool:
        return not cuda("cudaMemcpyAsync", target, source, size, _ANY_DIRECTION, self._or_current(stream))

    wp_memcpy_h2d = wp_memcpy_d2h = wp_memcpy_d2d

    def wp_memset_device(self, context: int, target: int, value: int, size: int, stream: int) -> bool:
        return not cuda("cudaMemsetAsync", target, value, size, self._or_current(stream))

    def wp_cuda_is_peer_access_supported(self, target: int, peer: int) -> bool:
        return True

    wp_cuda_is_peer_access_enabled = wp_cuda_is_mempool_access_enabled = wp_cuda_is_peer_access_supported

    def wp_cuda_device_set_mempool_release_threshold(self, device: int, size: int) -> bool:
        return True

    def wp_cuda_stream_destroy(self, context: int, stream: int) -> None:
        self.wp_cuda_stream_unregister(context, stream)
        cuda("cudaStreamDestroy", stream)

    def wp_cuda_stream_unregister(self, context: int, stream: int) -> None:
        if stream == self._stream:
            self._stream = 0

    def wp_cuda_stream_is_capturing(self, stream: int) -> bool:
        return _answer("cudaStreamIsCapturing", stream, at=1) != 0

    def wp_cuda_stream_is_blocking(self, stream: int) -> bool:
        return _answer("cudaStreamGetFlags", stream, at=1) == 0

    def wp_cuda_event_elapsed_time(self, start: int, end: int) -> float:
        milliseconds = ctypes.c_float()
        cuda("cudaEventElapsedTime", ctypes.addressof(milliseconds), start, end)
        return milliseconds.value

    def wp_cuda_graph_begin_capture(self, context: int, stream: int, has_begun: int, mode: int) -> bool:
        if has_begun:
            self._captured_by_others.add(stream)
            return self.wp_cuda_stream_is_capturing(stream)
        return not cuda("cudaStreamBeginCapture", stream, mode)

    def wp_cuda_graph_end_capture(self, context: int, stream: int, graph: int) -> bool:
        if stream in self._captured_by_others:
            self._captured_by_others.remove(stream)
            return True
        return not cuda("cudaStreamEndCapture", stream, graph)

    def wp_cuda_graph_create_exec(self, context: int, stream: int, graph: int, executable: int) -> bool:
        return not cuda("cudaGraphInstantiateWithFlags", executable, graph, _FREE_ON_LAUNCH)

    def wp_cuda_graph_launch(self, executable: int, stream: int) -> bool:
        return not cuda("cudaGraphLaunch", executable, stream)

    def wp_cuda_graph_destroy(self, context: int, graph: int) -> bool:
        return not cuda("cudaGraphDestroy", graph)

    def wp_cuda_graph_exec_destroy(self, context: int, executable: int) -> bool:
        return not cuda("cudaGraphExecDestroy", executable)
