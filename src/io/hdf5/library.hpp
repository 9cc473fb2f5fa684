#pragma once

#include <hdf5.h>

#include <cstddef>
#include <mutex>
#include <string>
#include <utility>
#include <vector>

namespace otdist::io::hdf5 {

/// The filter number under which h5py writes LZF.
inline constexpr H5Z_filter_t kLzfFilter = 32000;

/// Held around every HDF5 call. The library is not thread-safe, and unless told otherwise it
/// prints its errors. Locks nest.
class Lock {
 public:
  Lock();
  Lock(const Lock&) = delete;
  Lock& operator=(const Lock&) = delete;
  ~Lock();

 private:
  std::unique_lock<std::recursive_mutex> lock_;
  H5E_auto2_t handler_ = nullptr;
  void* handler_data_ = nullptr;
};

/// Owns an identifier of any kind. It is false if the call that made it failed.
class Handle {
 public:
  Handle() = default;
  explicit Handle(hid_t id) : id_(id) {}
  Handle(Handle&& other) noexcept : id_(other.release()) {}
  Handle& operator=(Handle&& other) noexcept {
    std::swap(id_, other.id_);
    return *this;
  }
  ~Handle();

  [[nodiscard]] hid_t operator*() const { return id_; }
  explicit operator bool() const { return id_ >= 0; }
  hid_t release() { return std::exchange(id_, H5I_INVALID_HID); }

 private:
  hid_t id_ = H5I_INVALID_HID;
};

using Extent = std::vector<hsize_t>;

/// The innermost cause of the call that just failed.
std::string last_error();

/// File access without locks, which cluster file systems often lack.
Handle unlocked_access();
/// Refuses a file that does not open.
Handle open_for_reading(const std::string& path);

Extent extent_of(hid_t space);
/// Selects the box of `count` items from `start` in the space of `dataset`.
Handle box_in(hid_t dataset, const Extent& start, const Extent& count);

/// The `count` strings that `read(memory_type, memory)` delivers from a value of `string_type`.
template <class Read>
bool read_strings(hid_t string_type, std::size_t count, std::string* out, const Read& read) {
  const Handle type(H5Tcopy(string_type));
  if (H5Tis_variable_str(*type) > 0) {
    std::vector<char*> texts(count);
    if (read(*type, static_cast<void*>(texts.data())) < 0) return false;
    for (char* text : texts) {
      *out++ = text == nullptr ? "" : text;
      H5free_memory(text);
    }
    return true;
  }
  const std::size_t length = H5Tget_size(*type) + 1;
  H5Tset_size(*type, length);
  H5Tset_strpad(*type, H5T_STR_NULLTERM);
  std::string texts(count * length, '\0');
  if (read(*type, texts.data()) < 0) return false;
  for (std::size_t k = 0; k < count; ++k) out[k] = &texts[k * length];
  return true;
}

/// The number of its values, which is 0 if it did not open.
std::size_t count_of(const Handle& attribute);

/// An attribute of the object at `key`. Empty if it is absent or of another kind.
std::string text_attribute(hid_t file, const std::string& key, const char* name);
std::vector<std::size_t> integer_attribute(hid_t file, const std::string& key, const char* name);

}  // namespace otdist::io::hdf5
