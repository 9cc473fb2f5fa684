#include "io/hdf5/library.hpp"

#include <lzf.h>

#include "io/file.hpp"

namespace otdist::io::hdf5 {
namespace {

std::recursive_mutex& library_mutex() {
  static std::recursive_mutex mutex;
  return mutex;
}

/// The third parameter that h5py stores is the size of a chunk, though too small for strings.
std::size_t inflate_lzf(unsigned flags, std::size_t parameter_count, const unsigned* parameters,
                        std::size_t bytes, std::size_t* capacity, void** buffer) {
  constexpr std::size_t kMaxLzfRatio = 88;
  if ((flags & H5Z_FLAG_REVERSE) == 0) return 0;
  const std::size_t most = std::min<std::size_t>(bytes * kMaxLzfRatio, UINT32_MAX);
  const std::size_t likely = parameter_count >= 3 && parameters[2] > 0 ? parameters[2] : most;
  for (const std::size_t size : {std::min(likely, most), most}) {
    void* inflated = H5allocate_memory(size, false);
    if (inflated == nullptr) return 0;
    const unsigned count = lzf_decompress(*buffer, static_cast<unsigned>(bytes), inflated,
                                          static_cast<unsigned>(size));
    if (count != 0) {
      H5free_memory(std::exchange(*buffer, inflated));
      *capacity = size;
      return count;
    }
    H5free_memory(inflated);
  }
  return 0;
}

void register_lzf_once() {
  static const H5Z_class2_t lzf{H5Z_CLASS_T_VERS, kLzfFilter, 0,          1, "lzf",
                                nullptr,          nullptr,    inflate_lzf};
  // An h5py that shares this HDF5 has its own, which can also compress.
  [[maybe_unused]] static const bool ready =
      H5Zfilter_avail(kLzfFilter) > 0 || H5Zregister(&lzf) >= 0;
}

Handle open_attribute(hid_t file, const std::string& key, const char* name) {
  const char* object = key.empty() ? "/" : key.c_str();
  if (H5Aexists_by_name(file, object, name, H5P_DEFAULT) <= 0) return {};
  return Handle(H5Aopen_by_name(file, object, name, H5P_DEFAULT, H5P_DEFAULT));
}

}  // namespace

Lock::Lock() : lock_(library_mutex()) {
  // After a file failed to close, as on a full disk, HDF5 1.10 crashes in its own exit handler.
  [[maybe_unused]] static const herr_t status = H5dont_atexit();
  H5Eget_auto2(H5E_DEFAULT, &handler_, &handler_data_);
  H5Eset_auto2(H5E_DEFAULT, nullptr, nullptr);
}

Lock::~Lock() { H5Eset_auto2(H5E_DEFAULT, handler_, handler_data_); }

Handle::~Handle() {
  if (id_ < 0) return;
  const Lock lock;
  H5Idec_ref(id_);
}

std::string last_error() {
  std::string cause;
  const auto keep_first = [](unsigned depth, const H5E_error2_t* error, void* text) -> herr_t {
    if (depth == 0 && error->desc != nullptr) *static_cast<std::string*>(text) = error->desc;
    return 0;
  };
  H5Ewalk2(H5E_DEFAULT, H5E_WALK_UPWARD, keep_first, &cause);
  // A failed system call comes with times, addresses and offsets that no user needs.
  constexpr std::string_view kSystem = "error message = '";
  if (const std::size_t at = cause.find(kSystem); at != std::string::npos) {
    cause.erase(0, at + kSystem.size());
    return cause.substr(0, cause.find('\''));
  }
  std::erase(cause, '\n');
  return cause.empty() ? "no cause given" : cause;
}

Handle unlocked_access() {
  Handle access(H5Pcreate(H5P_FILE_ACCESS));
#if H5_VERSION_GE(1, 12, 1) || (H5_VERS_MINOR == 10 && H5_VERS_RELEASE >= 7)
  H5Pset_file_locking(*access, false, true);
#endif
  return access;
}

Handle open_for_reading(const std::string& path) {
  register_lzf_once();
  const Handle access = unlocked_access();
  Handle file(H5Fopen(path.c_str(), H5F_ACC_RDONLY, *access));
  if (!file) {
    refuse(path, "is truncated, damaged or still being written (HDF5: " + last_error() +
                     "); copy or write it again");
  }
  return file;
}

Extent extent_of(hid_t space) {
  Extent extent(static_cast<std::size_t>(std::max(H5Sget_simple_extent_ndims(space), 0)));
  H5Sget_simple_extent_dims(space, extent.data(), nullptr);
  return extent;
}

Handle box_in(hid_t dataset, const Extent& start, const Extent& count) {
  Handle space(H5Dget_space(dataset));
  H5Sselect_hyperslab(*space, H5S_SELECT_SET, start.data(), nullptr, count.data(), nullptr);
  return space;
}

std::size_t count_of(const Handle& attribute) {
  if (!attribute) return 0;
  const hssize_t count = H5Sget_simple_extent_npoints(*Handle(H5Aget_space(*attribute)));
  return static_cast<std::size_t>(std::max<hssize_t>(count, 0));
}

std::string text_attribute(hid_t file, const std::string& key, const char* name) {
  const Lock lock;
  const Handle attribute = open_attribute(file, key, name);
  if (count_of(attribute) != 1) return {};
  const Handle type(H5Aget_type(*attribute));
  std::string text;
  if (H5Tget_class(*type) == H5T_STRING) {
    read_strings(*type, 1, &text,
                 [&](hid_t as, void* out) { return H5Aread(*attribute, as, out); });
  }
  return text;
}

std::vector<std::size_t> integer_attribute(hid_t file, const std::string& key, const char* name) {
  const Lock lock;
  const Handle attribute = open_attribute(file, key, name);
  const std::size_t count = count_of(attribute);
  if (count == 0 || count > H5S_MAX_RANK) return {};
  std::vector<std::uint64_t> values(count);
  if (H5Aread(*attribute, H5T_NATIVE_UINT64, values.data()) < 0) return {};
  return {values.begin(), values.end()};
}

}  // namespace otdist::io::hdf5
