"""NVIDIA Warp: arrays, gradients, a graph, tiles and the utilities."""

import numpy as np
import warp as wp


@wp.kernel
def advance(positions: wp.array(dtype=wp.vec3), velocities: wp.array(dtype=wp.vec3), step: float):
    i = wp.tid()
    positions[i] = positions[i] + velocities[i] * step


@wp.kernel
def energy(x: wp.array(dtype=float), total: wp.array(dtype=float)):
    wp.atomic_add(total, 0, x[wp.tid()] * x[wp.tid()])


@wp.kernel
def row_sums(table: wp.array2d(dtype=float), sums: wp.array(dtype=float)):
    row = wp.tid()
    wp.tile_store(sums, wp.tile_sum(wp.tile_load(table[row], shape=64)), offset=row)


@wp.kernel
def count_badly(total: wp.array(dtype=int)):
    total[0] = total[0] + wp.tid()  # finds: race


wp.config.log_level = wp.LOG_WARNING
positions, velocities = wp.zeros(100, dtype=wp.vec3), wp.full(100, wp.vec3(1.0, 2.0, 3.0))
assert positions.device.is_cuda
wp.launch(advance, 100, [positions, velocities, 0.5])
with wp.ScopedCapture() as capture:
    velocities.fill_(wp.vec3(2.0, 2.0, 2.0))
    wp.launch(advance, 100, [positions, velocities, 1.0])
wp.capture_launch(capture.graph)
wp.capture_launch(capture.graph)
assert (positions.numpy() == [4.5, 5, 5.5]).all()

x, total = wp.array(np.arange(8), dtype=float, requires_grad=True), wp.zeros(1, requires_grad=True)
with wp.Tape() as tape:
    wp.launch(energy, 8, [x], [total])
tape.backward(total)
assert (x.grad.numpy() == 2 * np.arange(8)).all()
assert wp.utils.array_sum(x) == 28 and wp.utils.array_inner(x, x) == 140
wp.utils.array_scan(x, running := wp.empty(8))
assert (running.numpy() == np.arange(8).cumsum()).all()
keys, values = wp.array([3, 1, 2, 0, 0, 0], dtype=int), wp.array(range(6), dtype=int)
wp.utils.radix_sort_pairs(keys, values, 3)
assert values.numpy()[:3].tolist() == [1, 2, 0]

table, sums = wp.ones((4, 64)), wp.empty(4)
table[:, 0].fill_(2.0)
assert (table[:, :2].contiguous().numpy() == [2, 1]).all()
wp.launch_tiled(row_sums, dim=[4], inputs=[table, sums], block_dim=256)
assert (sums.numpy() == 65).all()

wp.launch(count_badly, 64, [wp.zeros(1, dtype=int)])
print("ok")
