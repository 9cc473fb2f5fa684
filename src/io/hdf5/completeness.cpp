#include "io/hdf5/completeness.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>

#include "io/file.hpp"
#include "io/hdf5/chunks.hpp"
#include "io/text.hpp"

namespace otdist::io::hdf5 {
namespace {

constexpr int kMaxVirtualDepth = 8;

struct Subject {
  const std::string& path;
  const std::string& key;
  hid_t dataset;
  int depth;
  std::set<std::string>& files;

  [[noreturn]] void fail(const std::string& problem) const {
    refuse(path, shown(key) + " " + problem);
  }
};

void check(const Subject& subject);

std::size_t source_count(hid_t creation) {
  std::size_t count = 0;
  if (H5Pget_layout(creation) == H5D_VIRTUAL) H5Pget_virtual_count(creation, &count);
  return count;
}

template <class Get>
std::string name_from(const Get& get) {
  std::string name(static_cast<std::size_t>(std::max<ssize_t>(get(nullptr, 0), 0)), '\0');
  get(name.data(), name.size() + 1);
  return name;
}

/// In a source's names a per cent sign is written twice.
std::string unescaped(std::string name) {
  for (std::size_t at = 0; (at = name.find("%%", at)) != std::string::npos; ++at) name.erase(at, 1);
  return name;
}

/// Where HDF5 will find the source `name` of a dataset in the file `owner`; empty if nowhere.
std::string locate(const std::string& owner, std::string name) {
  if (name == ".") return owner;
  std::vector<std::string> places;
  if (name.starts_with('/')) {
    places.push_back(name);
    name.erase(0, name.rfind('/') + 1);
  }
  const std::string folder = owner.substr(0, owner.rfind('/') + 1);
  const char* prefixes = std::getenv("HDF5_VDS_PREFIX");  // NOLINT(concurrency-mt-unsafe)
  for (std::string prefix : pieces_of(prefixes == nullptr ? "" : prefixes, ":")) {
    constexpr std::string_view kOrigin = "${ORIGIN}";
    if (prefix.starts_with(kOrigin)) prefix.replace(0, kOrigin.size(), folder + ".");
    places.push_back(fmt::format("{}/{}", prefix, name));
  }
  places.push_back(folder + name);
  places.push_back(name);
  const auto found = std::ranges::find_if(
      places, [](const std::string& place) { return access(place.c_str(), R_OK) == 0; });
  return found == places.end() ? "" : *found;
}

/// Whether a dataset of `extent` has all that `selection` takes from it, which is `count` values.
bool holds(hid_t space, hid_t selection, hssize_t count) {
  if (H5Sget_select_type(selection) != H5S_SEL_HYPERSLABS) {
    return H5Sget_simple_extent_npoints(space) == count;
  }
  const Extent extent = extent_of(space);
  Extent first(H5S_MAX_RANK);
  Extent last(H5S_MAX_RANK);
  H5Sget_select_bounds(selection, first.data(), last.data());
  return std::equal(extent.begin(), extent.end(), last.begin(), std::greater());
}

void check_source(const Subject& subject, hid_t creation, std::size_t index, hssize_t count) {
  const std::string name = unescaped(name_from([&](char* out, std::size_t size) {
    return H5Pget_virtual_filename(creation, index, out, size);
  }));
  const std::string key = unescaped(name_from([&](char* out, std::size_t size) {
    return H5Pget_virtual_dsetname(creation, index, out, size);
  }));
  const std::string path = locate(file_of(subject.dataset), name);
  if (path.empty()) {
    subject.fail(fmt::format("is virtual, and its source {} is missing; put that beside this file",
                             shown(name.substr(name.rfind('/') + 1))));
  }
  const Handle file = open_for_reading(path);
  const Handle dataset(H5Dopen2(*file, key.c_str(), H5P_DEFAULT));
  if (!dataset || !holds(*Handle(H5Dget_space(*dataset)),
                         *Handle(H5Pget_virtual_srcspace(creation, index)), count)) {
    subject.fail(
        fmt::format("is virtual, and its source {} in {} is missing or of another size; "
                    "build the virtual dataset again",
                    shown(key), path));
  }
  check({path, key, *dataset, subject.depth + 1, subject.files});
}

void add_selection(hid_t covered, hid_t part) {
  Extent start(H5S_MAX_RANK);
  Extent stride(H5S_MAX_RANK, 1);
  Extent count(H5S_MAX_RANK, 1);
  Extent block(H5S_MAX_RANK);
  if (H5Sget_select_type(part) == H5S_SEL_ALL) {
    block = extent_of(covered);
  } else if (H5Sis_regular_hyperslab(part) > 0) {
    H5Sget_regular_hyperslab(part, start.data(), stride.data(), count.data(), block.data());
  } else {
    const std::size_t axes = extent_of(covered).size();
    const auto blocks =
        static_cast<hsize_t>(std::max<hssize_t>(H5Sget_select_hyper_nblocks(part), 0));
    Extent corners(2 * axes * blocks);
    H5Sget_select_hyper_blocklist(part, 0, blocks, corners.data());
    for (std::size_t at = 0; at < corners.size(); at += 2 * axes) {
      for (std::size_t k = 0; k < axes; ++k)
        block[k] = corners[at + axes + k] - corners[at + k] + 1;
      H5Sselect_hyperslab(covered, H5S_SELECT_OR, &corners[at], nullptr, count.data(),
                          block.data());
    }
    return;
  }
  H5Sselect_hyperslab(covered, H5S_SELECT_OR, start.data(), stride.data(), count.data(),
                      block.data());
}

void check_virtual(const Subject& subject, hid_t creation) {
  const std::string remedy = "; give its source files as shards instead";
  if (subject.depth > kMaxVirtualDepth) subject.fail("is virtual and its own source" + remedy);
  const Handle covered(H5Dget_space(subject.dataset));
  H5Sselect_none(*covered);
  for (std::size_t index = 0, count = source_count(creation); index < count; ++index) {
    const Handle part(H5Pget_virtual_vspace(creation, index));
    const hssize_t values = H5Sget_select_npoints(*part);
    if (values < 0) subject.fail("is virtual and of unlimited size" + remedy);
    if (values == 0) continue;
    check_source(subject, creation, index, values);
    add_selection(*covered, *part);
  }
  if (H5Sget_select_npoints(*covered) < H5Sget_simple_extent_npoints(*covered)) {
    subject.fail("is virtual, and its sources leave part of it unfilled" + remedy);
  }
}

bool all_written(hid_t dataset, hid_t creation, hid_t space) {
  const Extent chunk = chunk_extent(creation);
  if (chunk.empty()) return H5Dget_storage_size(dataset) > 0;
  const Extent extent = extent_of(space);
  std::vector<std::size_t> along;
  for (std::size_t axis = 0; axis < std::min(extent.size(), chunk.size()); ++axis) {
    along.push_back(divide_up(extent[axis], std::max<hsize_t>(chunk[axis], 1)));
  }
  hsize_t written = 0;
  return H5Dget_num_chunks(dataset, space, &written) >= 0 && written >= product_of(along);
}

void check_filters(const Subject& subject, hid_t creation) {
  for (int k = 0; k < H5Pget_nfilters(creation); ++k) {
    std::string name(64, '\0');
    const H5Z_filter_t filter = H5Pget_filter2(creation, static_cast<unsigned>(k), nullptr, nullptr,
                                               nullptr, name.size(), name.data(), nullptr);
    if (H5Zfilter_avail(filter) > 0) continue;
    subject.fail(
        fmt::format("needs HDF5 filter {} {}; point HDF5_PLUGIN_PATH at its plugin, or "
                    "save the data with gzip",
                    filter, shown(name.substr(0, name.find('\0')))));
  }
}

void check(const Subject& subject) {
  subject.files.insert(file_of(subject.dataset));
  const Handle space(H5Dget_space(subject.dataset));
  if (H5Sget_simple_extent_npoints(*space) == 0) return;
  const Handle creation(H5Dget_create_plist(subject.dataset));
  check_filters(subject, *creation);
  if (H5Pget_layout(*creation) == H5D_VIRTUAL) {
    check_virtual(subject, *creation);
  } else if (!all_written(subject.dataset, *creation, *space)) {
    subject.fail("has parts that were never written; finish writing it, or resize it to its rows");
  }
}

}  // namespace

std::string file_of(hid_t object) {
  return name_from([&](char* out, std::size_t size) { return H5Fget_name(object, out, size); });
}

std::set<std::string> check_complete(const std::string& path, const std::string& key,
                                     hid_t dataset) {
  std::set<std::string> files;
  check({path, key, dataset, 0, files});
  return files;
}

Extent virtual_source_rows(hid_t creation) {
  Extent rows;
  for (std::size_t index = 0, count = source_count(creation); index < count; ++index) {
    Extent first(H5S_MAX_RANK);
    Extent last(H5S_MAX_RANK);
    H5Sget_select_bounds(*Handle(H5Pget_virtual_vspace(creation, index)), first.data(),
                         last.data());
    rows.push_back(first.front());
  }
  std::ranges::sort(rows);
  return rows;
}

}  // namespace otdist::io::hdf5
