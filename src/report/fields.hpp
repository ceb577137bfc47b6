#pragma once

#include "model/finding.hpp"
#include "model/launch_record.hpp"

// The JSON key of each field of each record: one list serves for writing and for reading. A field may be a number, a
// string, a Dim3, an enumeration, another record, or an array, vector or optional of those. `field.internal` marks one
// that only the HTML page gets.
namespace bankshot::report {

void fields(auto& field, SourceLocation& source) {
  field("file", source.file);
  field("line", source.line);
  field("column", source.column);
}

void fields(auto& field, Frame& frame) {
  fields(field, frame.source);
  field("function", frame.function);
  field("library", frame.library);
  field("leads", frame.leads);
  field("guessed", frame.guessed);
}

void fields(auto& field, RelatedPlace& place) {
  fields(field, place.source);
  field("message", place.message);
  field("stack", place.stack);
}

void fields(auto& field, BankPicture& picture) {
  field("layout", picture.layout);
  field("kind", picture.kind);
  field("width", picture.width);
  field("phases", picture.phases);
  field("address", picture.address);
  field("elements", picture.elements);
}

void fields(auto& field, Finding& finding) {
  field("kind", finding.kind);
  field("severity", finding.severity);
  fields(field, finding.source);
  field("stack", finding.stack);
  field("message", finding.message);
  field("cause", finding.cause);
  field("advice", finding.advice);
  field("related", finding.related);
  field("cost", finding.cost);
  field("saves_microseconds", finding.saves_microseconds);
  field("accepted", finding.accepted);
  field.internal("pictures", finding.pictures);
}

void fields(auto& field, SharedCounts& counts) {
  field("wavefronts", counts.wavefronts);
  field("conflicts", counts.conflicts);
}

void fields(auto& field, GlobalCounts& counts) {
  field("load_requests", counts.load_requests);
  field("load_sectors", counts.load_sectors);
  field("store_requests", counts.store_requests);
  field("store_sectors", counts.store_sectors);
}

void fields(auto& field, OccupancyRecord& occupancy) {
  field("registers", occupancy.registers);
  field("percent", occupancy.percent);
  field("limiter", occupancy.limiter);
  field("resident_blocks", occupancy.resident_blocks);
  field("next_step", occupancy.next_step);
}

void fields(auto& field, BalanceRecord& balance) {
  field("least_block_work", balance.least_block_work);
  field("mean_block_work", balance.mean_block_work);
  field("most_block_work", balance.most_block_work);
  field("waves", balance.waves);
  field("idle_multiprocessors", balance.idle_multiprocessors);
  field.internal("multiprocessor_work", balance.multiprocessor_work);
}

void fields(auto& field, Spills& spills) {
  field("store_bytes", spills.store_bytes);
  field("load_bytes", spills.load_bytes);
}

void fields(auto& field, CacheRecord& cache) {
  field("l1_hit_percent", cache.l1_hit_percent);
  field("l2_bytes", cache.l2_bytes);
  field("dram_read_bytes", cache.dram_read_bytes);
  field("dram_write_bytes", cache.dram_write_bytes);
  field("flops_per_dram_byte", cache.flops_per_dram_byte);
  field("ridge_flops_per_byte", cache.ridge_flops_per_byte);
  field("bound", cache.bound);
}

void fields(auto& field, MemoryRecord& memory) {
  field("shared_bytes", memory.shared_bytes);
  field("l1_bytes", memory.l1_bytes);
  field("bulk_bytes", memory.bulk_bytes);
  field("local_bytes", memory.local_bytes);
  field("spills", memory.spills);
  field("flops", memory.flops);
  field("tensor_flops", memory.tensor_flops);
  field("cache_estimate", memory.cache_estimate);
}

void fields(auto& field, LineRecord& line) {
  field("file", line.file);
  field("line", line.line);
  field("shared_wavefronts", line.shared_wavefronts);
  field("shared_conflicts", line.shared_conflicts);
  field("global_sectors", line.global_sectors);
  field("accuracy", line.accuracy);
  field.internal("doubts", line.doubts);
}

void fields(auto& field, UnitLoad& load) {
  field("unit", load.unit);
  field("percent", load.percent);
}

void fields(auto& field, LineShare& share) {
  field("file", share.file);
  field("line", share.line);
  field("percent", share.percent);
  field("percent_in_calls", share.percent_in_calls);
}

void fields(auto& field, TimeRecord& time) {
  field("microseconds", time.microseconds);
  field("bound", time.bound);
  field("caveat", time.caveat);
  field("machine_instructions", time.machine_instructions);
  field("units", time.units);
  field("lines", time.lines);
}

void fields(auto& field, LaunchRecord& launch) {
  field("kernel", launch.kernel);
  field("symbol", launch.symbol);
  fields(field, launch.source);
  field("grid", launch.grid);
  field("block", launch.block);
  field("analysed", launch.analysed);
  field("completed", launch.completed);
  field("blocks_run", launch.blocks_run);
  field("seconds", launch.seconds);
  field("warp_instructions", launch.warp_instructions);
  field("lanes_per_instruction", launch.lanes_per_instruction);
  field("shared", launch.shared);
  field("global", launch.global);
  field("occupancy", launch.occupancy);
  field("time", launch.time);
  field("balance", launch.balance);
  field("memory", launch.memory);
  field("lines", launch.lines);
  field("calls", launch.calls);
}

}  // namespace bankshot::report
