#include "io/hdf5/types.hpp"

#include <array>
#include <bit>
#include <ranges>

#include "io/text.hpp"

namespace otdist::io::hdf5 {
namespace {

using Kind = ValueType::Kind;

std::string member_name(hid_t type, int index) {
  char* raw = H5Tget_member_name(type, static_cast<unsigned>(index));
  std::string name = raw == nullptr ? "" : raw;
  H5free_memory(raw);
  return name;
}

/// h5py stores booleans as this enumeration.
bool is_boolean(hid_t type) {
  return H5Tget_nmembers(type) == 2 && folded(member_name(type, 0)) == "false" &&
         folded(member_name(type, 1)) == "true";
}

/// h5py and MATLAB store complex numbers as these compounds.
bool is_complex(hid_t type) {
  if (H5Tget_class(type) != H5T_COMPOUND || H5Tget_nmembers(type) != 2) return false;
  const std::string names = member_name(type, 0) + " " + member_name(type, 1);
  return names == "r i" || names == "real imag";
}

bool is_ieee(hid_t type, std::size_t bytes) {
  std::array<std::size_t, 5> found{};
  H5Tget_fields(type, found.data(), &found[1], &found[2], &found[3], &found[4]);
  const std::size_t sign = 8 * bytes - 1;
  const auto exponent = static_cast<std::size_t>(3 * std::bit_width(bytes) - 1);  // 5, 8 or 11.
  const std::size_t mantissa = sign - exponent;
  return bytes > 1 && found == std::array{sign, mantissa, exponent, std::size_t{0}, mantissa} &&
         H5Tget_ebias(type) == (std::size_t{1} << (exponent - 1)) - 1;
}

void describe(hid_t type, Array& array) {
  const H5T_class_t kind = H5Tget_class(type);
  if (const std::optional<ValueType> packed = packed_type(type)) {
    array.type = *packed;
  } else if (kind == H5T_INTEGER) {
    array.type = {Kind::signed_integer, sizeof(std::int64_t)};
  } else if (kind == H5T_STRING || kind == H5T_ENUM) {
    array.type = {Kind::text, H5Tget_size(type)};
    if (array.type.bytes > kMaxTextBytes) array.problem = "holds text that is too long for labels";
  } else if (is_complex(type)) {
    array.problem = "is complex; save its real and imaginary parts as features of their own";
  } else if (kind != H5T_FLOAT) {
    array.problem = "holds neither numbers nor text, or rows of unequal length; save a plain array";
  }
}

struct Walk {
  const std::string& dataset;
  Extent extent;
  std::vector<Member> members;

  void visit(Handle type, const std::vector<std::string>& fields, Extent inner_axes) {
    const H5T_class_t kind = H5Tget_class(*type);
    if (kind == H5T_COMPOUND && inner_axes.empty() && !is_complex(*type)) {
      for (int k = 0; k < H5Tget_nmembers(*type); ++k) {
        std::vector<std::string> inner = fields;
        inner.push_back(member_name(*type, k));
        visit(Handle(H5Tget_member_type(*type, static_cast<unsigned>(k))), inner, {});
      }
    } else if (kind == H5T_ARRAY && inner_axes.empty()) {
      inner_axes.resize(static_cast<std::size_t>(H5Tget_array_ndims(*type)));
      H5Tget_array_dims2(*type, inner_axes.data());
      visit(Handle(H5Tget_super(*type)), fields, inner_axes);
    } else {
      Array array{.key = dataset, .shape = {extent.begin(), extent.end()}};
      for (const std::string& field : fields) array.key += "/" + field;
      if (!extent.empty())
        array.shape.insert(array.shape.end(), inner_axes.begin(), inner_axes.end());
      array.is_column = !fields.empty() && array.shape.size() == 1;
      describe(*type, array);
      members.push_back(
          {std::move(array), dataset, fields, std::move(type), std::move(inner_axes)});
    }
  }
};

}  // namespace

std::vector<Member> members_of(const std::string& key, hid_t dataset) {
  Walk walk{key, extent_of(*Handle(H5Dget_space(dataset)))};
  walk.visit(Handle(H5Dget_type(dataset)), {}, {});
  return std::move(walk.members);
}

std::optional<ValueType> packed_type(hid_t type) {
  const H5T_class_t kind = H5Tget_class(type);
  if (kind == H5T_ENUM && is_boolean(type)) return packed_type(*Handle(H5Tget_super(type)));
  if (kind != H5T_INTEGER && kind != H5T_FLOAT && kind != H5T_BITFIELD) return std::nullopt;
  const std::size_t bytes = H5Tget_size(type);
  const H5T_order_t order = H5Tget_order(type);
  if (!std::has_single_bit(bytes) || bytes > 8 || H5Tget_precision(type) != 8 * bytes ||
      (order != H5T_ORDER_LE && order != H5T_ORDER_BE)) {
    return std::nullopt;
  }
  const bool swapped =
      bytes > 1 && (order == H5T_ORDER_BE) != (std::endian::native == std::endian::big);
  if (kind == H5T_FLOAT) {
    return is_ieee(type, bytes) ? std::optional(ValueType{Kind::real, bytes, swapped})
                                : std::nullopt;
  }
  const bool has_sign = kind == H5T_INTEGER && H5Tget_sign(type) == H5T_SGN_2;
  return ValueType{has_sign ? Kind::signed_integer : Kind::unsigned_integer, bytes, swapped};
}

Handle memory_type(const Member& member, hid_t element) {
  const Extent& axes = member.inner_axes;
  Handle type(axes.empty()
                  ? H5Tcopy(element)
                  : H5Tarray_create2(element, static_cast<unsigned>(axes.size()), axes.data()));
  for (const std::string& field : std::views::reverse(member.fields)) {
    Handle outer(H5Tcreate(H5T_COMPOUND, H5Tget_size(*type)));
    H5Tinsert(*outer, field.c_str(), 0, *type);
    type = std::move(outer);
  }
  return type;
}

}  // namespace otdist::io::hdf5
