#pragma once

#include <cstdint>
#include <filesystem>

// What becomes of Bankshot's children and scratch files when it is asked to stop.
namespace bankshot::toolchain {

// For main(), before any thread starts. From then on, a signal that would end Bankshot goes to the processes that it
// is waiting for. If there are none, it removes its scratch files and dies of the signal. A closed pipe is a failed
// write.
void handle_stop_requests();

// Ends every process that descends from this one, removes the scratch files and dies of the signal.
[[noreturn]] void die_of(int signal);

// Marks the time in which Bankshot waits for a child.
class Waiting {
 public:
  enum class For : std::uint8_t {
    tool,     // which is killed at once
    program,  // which gets the signal itself, and is killed by a second one
  };

  explicit Waiting(For child);
  Waiting(const Waiting&) = delete;
  Waiting& operator=(const Waiting&) = delete;
  ~Waiting();

  // The signal that has asked Bankshot to stop since this began, or 0.
  int stop_request() const;

 private:
  For child_;
  int earlier_requests_;
};

// Sends the signal to every process that descends from this one.
void signal_descendants(int signal);

// A file or folder that is removed when this object goes, or when a signal ends Bankshot.
class Scratch {
 public:
  explicit Scratch(std::filesystem::path path);
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;
  ~Scratch();

  const std::filesystem::path& path() const { return path_; }

 private:
  std::filesystem::path path_;
};

}  // namespace bankshot::toolchain
