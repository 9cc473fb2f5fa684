#include "io/hdf5/writer.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cerrno>

#include "core/axes.hpp"
#include "io/hdf5/format.hpp"
#include "io/hdf5/library.hpp"
#include "otdist/error.hpp"

namespace otdist::io::hdf5 {
namespace {

template <class T>
Handle type_of() {
  if constexpr (std::is_same_v<T, std::string>) {
    Handle type(H5Tcopy(H5T_C_S1));
    H5Tset_size(*type, H5T_VARIABLE);
    H5Tset_cset(*type, H5T_CSET_UTF8);
    return type;
  } else if constexpr (std::is_same_v<T, char>) {
    return Handle(H5Tcopy(H5T_NATIVE_UCHAR));
  } else if constexpr (std::is_integral_v<T>) {
    return Handle(H5Tcopy(H5T_NATIVE_INT64));
  } else {
    return Handle(H5Tcopy(sizeof(T) == sizeof(float) ? H5T_NATIVE_FLOAT : H5T_NATIVE_DOUBLE));
  }
}

Handle space_of(const Extent& extent) {
  return Handle(H5Screate_simple(static_cast<int>(extent.size()), extent.data(), nullptr));
}

}  // namespace

Writer::Writer(const std::string& path, std::string name) : name_(std::move(name)) {
  const Lock lock;
  const Handle access = unlocked_access();
  H5Pset_fapl_sec2(*access);
  H5Pset_sieve_buf_size(*access, 0);  // A write then fails at once, and not on closing its array.
  file_ = std::make_unique<Handle>(H5Fcreate(path.c_str(), H5F_ACC_TRUNC, H5P_DEFAULT, *access));
  check(**file_);
  set_attribute(kProducerAttribute, kProducer);
  set_attribute(kVersionAttribute, H5T_NATIVE_INT, &kFormatVersion);
}

Writer::~Writer() {
  if (!*file_) return;
  // HDF5 crashes at exit after a file failed to close, as it would on a full disk. So the last
  // writes to an abandoned file go to memory.
  const Lock lock;
  if (const int sink = memfd_create("abandoned", MFD_CLOEXEC); sink >= 0) {
    dup2(sink, descriptor());
    ::close(sink);
  }
}

int Writer::descriptor() const {
  void* handle = nullptr;
  return H5Fget_vfd_handle(**file_, H5P_DEFAULT, &handle) < 0 ? -1 : *static_cast<int*>(handle);
}

void Writer::check(std::int64_t status) const {
  if (status >= 0) return;
  throw Error(
      fmt::format("{}: cannot be written; check the free space (HDF5: {})", name_, last_error()));
}

template <class T>
void Writer::create(const std::string& key, const std::vector<std::size_t>& shape) {
  const Lock lock;
  const Handle links(H5Pcreate(H5P_LINK_CREATE));
  H5Pset_create_intermediate_group(*links, 1);
  const Handle type = type_of<T>();
  const Handle space = space_of({shape.begin(), shape.end()});
  check(*Handle(H5Dcreate2(**file_, key.c_str(), *type, *space, *links, H5P_DEFAULT, H5P_DEFAULT)));
}

template <class T>
void Writer::write(const std::string& key, std::size_t first_row, std::span<const T> values) {
  if (values.empty()) return;
  const Lock lock;
  const Handle dataset(H5Dopen2(**file_, key.c_str(), H5P_DEFAULT));
  check(*dataset);
  Extent count = extent_of(*Handle(H5Dget_space(*dataset)));
  count.at(0) = values.size() / product_of(std::span(count).subspan(1));
  Extent start(count.size());
  start.at(0) = first_row;
  const Handle type = type_of<T>();
  const Handle memory = space_of(count);
  const Handle stored = box_in(*dataset, start, count);
  const void* data = values.data();
  std::vector<const char*> texts;
  if constexpr (std::is_same_v<T, std::string>) {
    for (const std::string& text : values) texts.push_back(text.c_str());
    data = static_cast<const void*>(texts.data());
  }
  check(H5Dwrite(*dataset, *type, *memory, *stored, H5P_DEFAULT, data));
}

void Writer::set_attribute(const char* name, const std::string& text) {
  const Lock lock;
  const char* value = text.c_str();
  set_attribute(name, *type_of<std::string>(), static_cast<const void*>(&value));
}

void Writer::set_attribute(const char* name, std::int64_t type, const void* value) {
  const Handle space(H5Screate(H5S_SCALAR));
  const Handle attribute(H5Acreate2(**file_, name, type, *space, H5P_DEFAULT, H5P_DEFAULT));
  check(*attribute);
  check(H5Awrite(*attribute, type, value));
}

void Writer::close() {
  const Lock lock;
  // Room for what HDF5 still holds back, so that closing does not run out of it.
  haddr_t size = 0;
  check(H5Fget_eoa(**file_, &size));
  if (fallocate(descriptor(), 0, 0, static_cast<off_t>(size)) != 0 &&
      (errno == ENOSPC || errno == EDQUOT)) {
    throw Error(name_ + ": cannot be written, as the disk or quota is full; free some space");
  }
  check(H5Fclose(file_->release()));
}

template void Writer::create<char>(const std::string&, const std::vector<std::size_t>&);
template void Writer::create<float>(const std::string&, const std::vector<std::size_t>&);
template void Writer::create<double>(const std::string&, const std::vector<std::size_t>&);
template void Writer::create<std::int64_t>(const std::string&, const std::vector<std::size_t>&);
template void Writer::create<std::string>(const std::string&, const std::vector<std::size_t>&);
template void Writer::write(const std::string&, std::size_t, std::span<const char>);
template void Writer::write(const std::string&, std::size_t, std::span<const float>);
template void Writer::write(const std::string&, std::size_t, std::span<const double>);
template void Writer::write(const std::string&, std::size_t, std::span<const std::int64_t>);
template void Writer::write(const std::string&, std::size_t, std::span<const std::string>);

}  // namespace otdist::io::hdf5
