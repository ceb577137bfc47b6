"""Run by test_arrays.py under `bankshot run`, where managed memory is plain memory that NumPy can see."""

import ctypes

import numpy as np
import pytest
from bankshot import add, matmul, transpose

cudart = ctypes.CDLL("libcudart.so.13")
capsule_pointer = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)(
    ("PyCapsule_GetPointer", ctypes.pythonapi)
)
CUDA = 2


class DeviceArray(np.ndarray):
    allocations = 0

    def __dlpack_device__(self):
        return CUDA, 0

    def __dlpack__(self, stream=None):
        capsule = super().__dlpack__()
        ctypes.c_int.from_address(capsule_pointer(capsule, b"dltensor") + 8).value = CUDA  # DLTensor.device.device_type
        return capsule

    def __array_namespace__(self):
        return self

    @staticmethod
    def empty(shape, dtype, device=None):
        DeviceArray.allocations += 1
        address, size = ctypes.c_void_p(), ctypes.c_size_t(max(1, int(np.prod(shape))) * np.dtype(dtype).itemsize)
        assert cudart.cudaMallocManaged(ctypes.byref(address), size, 1) == 0
        return DeviceArray(shape, dtype, (ctypes.c_char * size.value).from_address(address.value))


def small_integers(*shape, dtype=np.float32, generator=np.random.default_rng(1)):  # noqa: B008
    array = DeviceArray.empty(shape, dtype)
    array[...] = generator.integers(-3, 4, shape)
    return array


a, b = small_integers(3, 20, 33), small_integers(50, 33)
assert np.array_equal(matmul(a, b.T), a @ b.T)
half = small_integers(64, 64, dtype=np.float16)
assert np.array_equal(matmul(half, half), half @ half)
assert np.array_equal(matmul(a[0, :1], b.T[:, :1]), a[0, :1] @ b.T[:, :1])
assert np.array_equal(add(a, a), a + a)
assert np.array_equal(add(b[:, :7], b[:, 7:14]), b[:, :7] + b[:, 7:14])
assert np.array_equal(add(b.T, b.T), 2 * b.T)
assert np.array_equal(transpose(a), a.swapaxes(1, 2))
assert np.array_equal(transpose(b.T), b)
assert np.array_equal(transpose(b[:, :1]), b[:, :1].T)
assert np.array_equal(transpose(b.T[:1]), b[:, :1])
assert np.array_equal(add(b.T[:1], b.T[1:2]), b.T[:1] + b.T[1:2])
odd = small_integers(9, 13, dtype=np.float16)  # unaligned, so it is packed into scratch
allocations = DeviceArray.allocations
assert np.array_equal(matmul(odd, odd.T), odd @ odd.T) and DeviceArray.allocations == allocations + 2
assert matmul(b[:0], b.T).shape == (0, 50)
twice = 2 * b
assert add(b, b, out=b) is b and np.array_equal(b, twice)

for error, message, call in [
    (ValueError, r"a has shape \(3, 20, 33\) but b has shape \(50, 33\)", lambda: matmul(a, b)),
    (ValueError, r"out has shape \(50, 33\)", lambda: matmul(b, b.T, out=b)),
    (ValueError, r"a has shape \(33,\); it must be a matrix", lambda: matmul(b[0], b.T)),
    (ValueError, r"x has strides \(33, 2\)", lambda: transpose(b[:, ::2])),
    (ValueError, "overlap", lambda: matmul(half, half, out=half)),
    (TypeError, "b has dtype float16 but a has float32", lambda: add(b, half)),
    (TypeError, "x has dtype int32", lambda: transpose(small_integers(2, 2, dtype=np.int32))),
]:
    with pytest.raises(error, match=message):
        call()
print("ok")
