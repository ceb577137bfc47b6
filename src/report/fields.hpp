#pragma once

#include "model/finding.hpp"
#include "model/launch_record.hpp"
#include "model/run_options.hpp"

// The JSON key of every field of every record: one list serves for writing and for reading. A field may be a number, a
// string, a Dim3, an enumeration, another record, or an array, vector or optional of those. `field.internal` marks one
// that travels from the program to the command line but stays out of the JSON report.
namespace bankshot::report {

void fields(auto& field, SourceLocation& source) {
  field("file", source.file);
  field("line", source.line);
  field("column", source.column);
}

void fields(auto& field, RelatedPlace& place) {
  fields(field, place.source);
  field("message", place.message);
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
  fields(field, finding.source);
  field("message", finding.message);
  field("cause", finding.cause);
  field("advice", finding.advice);
  field("related", finding.related);
  field("cost", finding.cost);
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
}

void fields(auto& field, AccessPattern& pattern) {
  fields(field, pattern.source);
  field("kind", pattern.form.kind);
  field("width", pattern.form.width);
  field("atomic", pattern.form.atomic);
  field("cache", pattern.form.cache);
  field("vector_bytes", pattern.vector_bytes);
  field("strided", pattern.strided);
  field("lanes", pattern.lanes);
  field("offsets", pattern.offsets);
  field("copied_from", pattern.copied_from);
  field("bases", pattern.bases);
  field("times", pattern.times);
}

void fields(auto& field, ByteRange& range) {
  field("begin", range.begin);
  field("bytes", range.bytes);
}

void fields(auto& field, SharedUse& use) {
  field("symbol", use.array.symbol);
  field("name", use.array.name);
  field("address", use.array.address);
  field("bytes", use.array.bytes);
  field("dynamic", use.array.dynamic);
  field("patterns", use.patterns);
  field("spans", use.spans);
  field("bulk", use.bulk);
}

void fields(auto& field, BlockDemand& demand) {
  field("threads", demand.threads);
  field("registers", demand.registers);
  field("shared_bytes", demand.shared_bytes);
  field("shared_carveout", demand.shared_carveout);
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
  field("balance", launch.balance);
  field("memory", launch.memory);
  field("lines", launch.lines);
  field.internal("findings", launch.findings);
  field.internal("shared_uses", launch.shared_uses);
  field.internal("demand", launch.demand);
  field.internal("results_digest", launch.results_digest);
}

void fields(auto& field, RunOptions& options) {
  field("device", options.device);
  field("kernel_pattern", options.kernel_pattern);
  field("launch_limit", options.launch_limit);
  field("sample_blocks", options.sample_blocks);
  field("timeout_seconds", options.timeout_seconds);
  field("threads", options.threads);
  field("cache_model", options.cache_model);
  field("all_patterns", options.all_patterns);
  field("digest_results", options.digest_results);
  field("library_roots", options.library_roots);
  field("nvdisasm", options.nvdisasm);
  field("cache_directory", options.cache_directory);
}

}  // namespace bankshot::report
