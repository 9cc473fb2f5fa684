#include "io/hdf5/netcdf.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "io/role.hpp"
#include "io/text.hpp"

namespace otdist::io::hdf5 {
namespace {

using Kind = ValueType::Kind;

/// An attribute. It has no values if it is absent or holds anything but numbers.
struct Numbers {
  bool present = false;
  bool real = false;
  std::size_t bytes = 0;
  std::vector<double> values;

  Numbers(hid_t dataset, const char* name) : present(H5Aexists(dataset, name) > 0) {
    if (!present) return;
    const Handle attribute(H5Aopen(dataset, name, H5P_DEFAULT));
    const Handle type(H5Aget_type(*attribute));
    real = H5Tget_class(*type) == H5T_FLOAT;
    bytes = H5Tget_size(*type);
    values.resize(count_of(attribute));
    if (H5Aread(*attribute, H5T_NATIVE_DOUBLE, values.data()) < 0) values.clear();
  }

  [[nodiscard]] bool is_one_number() const {
    return values.size() == 1 && std::isfinite(values[0]);
  }
};

/// netCDF leaves its default fill value out of the attributes, and has none for bytes.
std::optional<double> default_fill(hid_t dataset, ValueType stored) {
  const Handle creation(H5Dget_create_plist(dataset));
  H5D_fill_value_t status = H5D_FILL_VALUE_UNDEFINED;
  H5Pfill_value_defined(*creation, &status);
  double fill = 0;
  if (stored.bytes == 1 || status != H5D_FILL_VALUE_USER_DEFINED ||
      H5Pget_fill_value(*creation, H5T_NATIVE_DOUBLE, &fill) < 0) {
    return std::nullopt;
  }
  return fill;
}

/// An attribute's number as it reads once stored as `type`.
double as_stored(double number, ValueType type) {
  if (type.kind == Kind::real)
    return type.bytes == sizeof(float) ? static_cast<float>(number) : number;
  const bool wraps = type.kind == Kind::unsigned_integer && number < 0;
  return wraps ? number + std::ldexp(1.0, static_cast<int>(8 * type.bytes)) : number;
}

}  // namespace

bool is_coordinate(hid_t dataset, const Array& array) {
  if (text_attribute(dataset, ".", "CLASS") != "DIMENSION_SCALE") return false;
  if (text_attribute(dataset, ".", "NAME").starts_with("This is a netCDF dimension but not")) {
    return true;
  }
  // Labels and weights may well be attached to the rows as a scale.
  return folded(array.name()) == "y" || !(has_usual_name(Role::labels, array.name()) ||
                                          has_usual_name(Role::weights, array.name()));
}

std::optional<Encoding> Encoding::of(hid_t dataset, Array& stored, bool netcdf) {
  ValueType& type = stored.type;
  if (!type.is_number()) return std::nullopt;
  if (type.kind == Kind::signed_integer &&
      folded(text_attribute(dataset, ".", "_Unsigned")) == "true") {
    type.kind = Kind::unsigned_integer;
  }
  Encoding encoding;
  bool fits_float = type.fits_float();
  for (const auto& [name, term] :
       {std::pair("scale_factor", &encoding.scale_), std::pair("add_offset", &encoding.offset_)}) {
    const Numbers attribute(dataset, name);
    if (attribute.is_one_number()) {
      *term = attribute.values[0];
      fits_float = fits_float && attribute.real && attribute.bytes <= sizeof(float);
    } else if (attribute.present) {
      stored.problem = fmt::format("has an attribute {} that is not one number; correct it", name);
    }
  }
  encoding.type_ =
      encoding.scales() ? ValueType{Kind::real, fits_float ? sizeof(float) : sizeof(double)} : type;
  encoding.add_gaps(dataset, type, netcdf);
  if (!encoding.scales() && encoding.gaps_.empty()) return std::nullopt;
  return encoding;
}

void Encoding::add_gaps(hid_t dataset, ValueType stored, bool netcdf) {
  const auto add_marker = [&](double number, const char* name) {
    number = as_stored(number, stored);
    if (!std::isnan(number)) gaps_.push_back({{number, number}, name});  // NaN is always refused.
  };
  for (const char* name : {"_FillValue", "missing_value"}) {
    for (const double number : Numbers(dataset, name).values) add_marker(number, name);
  }
  if (const auto fill = netcdf ? default_fill(dataset, stored) : std::nullopt) {
    add_marker(*fill, "netCDF's default _FillValue");
  }
  // Limits apply to stored numbers. Reals on integers are in the values' units, against the rule.
  const auto add_beyond = [&](const char* name, std::size_t index, double far_end) {
    const Numbers limits(dataset, name);
    if (index >= limits.values.size() || (limits.real && stored.kind != Kind::real)) return;
    const double near_end = std::nextafter(as_stored(limits.values[index], stored), far_end);
    gaps_.push_back({{std::min(near_end, far_end), std::max(near_end, far_end)}, name});
  };
  add_beyond("valid_min", 0, -kInfinity);
  add_beyond("valid_max", 0, kInfinity);
  add_beyond("valid_range", 0, -kInfinity);
  add_beyond("valid_range", 1, kInfinity);
}

void Encoding::decode(File& file, const Array& array, std::size_t first_row,
                      std::span<double> numbers) const {
  for (std::size_t k = 0; k < numbers.size(); ++k) {
    for (const Gap& gap : gaps_) {
      const bool missing = numbers[k] >= gap.numbers.lower && numbers[k] <= gap.numbers.upper;
      if (!missing) continue;
      refuse(file.path(),
             fmt::format("{}: {} holds {:g}, a missing value by {}; fill it in or remove the row",
                         file.place(first_row + k / array.width()), shown(array.key), numbers[k],
                         gap.named_by));
    }
    numbers[k] = numbers[k] * scale_ + offset_;
  }
}

}  // namespace otdist::io::hdf5
